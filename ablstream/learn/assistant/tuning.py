"""Every tuned constant of the assistant. Those of its confidence are fitted: see `calibration`."""

from ablstream.learn.regression import Schedule

EXAMPLES = 40  # typical utterances that naming an intent stores
EXAMPLE_WEIGHT = 0.25  # of one of them, against an answer's

KIND_WEIGHTS = (1.0, 0.45, 0.6)  # of a word, a letter group and a pair
ANSWER_LESSONS = 4  # of an answer in an epoch, where a sampled utterance has 1
OF_ANSWERS = Schedule(epochs=5, rate=5.0, dropout=0.0)
OF_STREAM = Schedule(epochs=4, rate=2.5, dropout=0.3)
OF_VETO = Schedule(epochs=5, rate=0.5, dropout=0.3)

MOST_SEEDS = 3000  # answers that are looked for in the sample
MOST_CELLS = 4_000_000  # sampled utterances times names, in self-training
WALK_STEPS = 7
RESTART = 0.1  # the share of a walk that starts anew at each step
UNREACHED = 1e-3  # mass that counts as none
# What each counts for in an utterance's label: the answers' logit, the log of the mass that their
# walks bring, and the fit of its words to the other utterances of that name.
EXPERTS = (0.5, 0.4, 3.25)
ENCODER_WEIGHT = 20.0  # and its cosine with their mean, as an encoder sees them
ROUNDS = 4
BACKGROUND = 0.3  # the share of any name's words that are drawn as the whole stream's are
PRIOR = 3  # ordinary utterances that each name starts with

MOST_ODDS = 3.0  # of the stream against the answers, where it agrees with them all
DISTRUST = 6  # the power of the share that it agrees with

CANDIDATES = 2000  # for a question
SERVED = 5000  # utterances that stand for the stream
SHARPNESS = 6  # the power of the cosine between two of them, once smoothed
SURE_WORTH = 0.1  # what it is worth to ask where the name is certain
TWIN_WORTH = 0.5
SLOT_WORTH = 0.5
