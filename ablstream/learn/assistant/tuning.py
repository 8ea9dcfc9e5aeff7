"""Every tuned constant of the assistant. Those of its confidence are fitted: see `calibration`."""

from ablstream.learn.intents.tuning import SCHEDULE

EXAMPLES = 40  # typical utterances that naming an intent stores
EXAMPLE_WEIGHT = 0.25  # of one of them, against an answer's
USUAL = 0.1  # the share of a name's lessons that hold a word of its usual wording

KIND_WEIGHTS = (1.0, 0.5, 0.5)  # of a word, a letter group and a pair
ANSWER_LESSONS = 4  # of an answer in an epoch, where a sampled utterance has 1
SURPRISE = 30  # times as many at most, for an answer that the stream contradicts
OF_NAMES = SCHEDULE._replace(epochs=4)
OF_SUPPORT = OF_NAMES._replace(rate=5.0, dropout=0.0)
OF_VETO = OF_NAMES._replace(rate=1.0)

SUBSAMPLE = 3000  # utterances that stand for all the answers, or for the stream
MOST_COMPARED = 200  # answers of a name, with each utterance
FOLDS = 5  # a forecast holds out one in so many of the utterances that were said once
WALK_STEPS = 2
UNREACHED = 1e-3  # mass that counts as none
ROUNDS = 2  # of self-training
BACKGROUND = 0.3  # the share of any name's words that are drawn as the whole stream's are
OFF_TOPIC = 0.2  # the chance of its name, under which an utterance is an example of none
COMMON_TWIN = 0.1  # its share of a name's utterances, times how telling its rival is

# What each expert counts for in an utterance's label.
BY_ANSWERS, BY_CLUSTERS, BY_WORDS, BY_CORRECTIONS, BY_ENCODER = 0.5, 3, 4.5, 24, 15

MOST_ODDS = 3.0  # of the stream against the answers, where it bears all of them out
SURE_ENOUGH_FOR_RULES = 0.6
PLENTY = 50  # answers of a name, past which confidence was not fitted

SURE_WORTH = 0.1  # what it is worth to ask where the name is certain; 1 more where there is none
OWN_DOUBT = 0.3  # the power with which that counts in a question's worth
