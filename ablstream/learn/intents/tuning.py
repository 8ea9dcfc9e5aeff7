"""Every tuned constant of the intent learner."""

from ablstream.learn.regression import Schedule

COLUMN_WEIGHTS = (0.5, 1.0, 0.4, 0.7)  # of a word, a stem, a pair and a class
HALF_TRUST = 3  # a feature in this many utterances counts half, as rare ones are mostly names

NEIGHBOURS = 14  # of an utterance, itself included
ENTRIES_READ = 1500  # of the inverted index, to find them
SMOOTHING_STEPS = 7  # of averaging over neighbours

INTENTS_A_ROOT = 0.92  # at most, for each square root of the different utterances
MOST_INTENTS = 1000
FEW_NEW = 0.04  # the share of the sample that may join its neighbours before all is clustered again
STRANGERS = 0.5  # an utterance is of a new topic if this share of its neighbours is new too
LOYALTY = 0.1  # the cosine that an utterance must gain to leave its published intent
INERTIA = (0.25, 0.55)  # and the nats,
SETTLED = (4_000, 12_000)  # in samples of these sizes
PASSES = 4  # of the mixture over the sample
PRIOR = 0.015  # what each feature weighs in each intent before any utterance is counted

ENTANGLED = 0.2  # the links between two intents, over those within them, at which they are one
SAME_WORDING = 0.9  # the cosine at which two intents differ only in their values
OWN_SHARE = 0.002  # of the traffic, for what is unlike the rest of its intent to get its own
UNLIKE = 0.15  # the cosine with the rest, below which it is unlike
RIVAL_SHARE = 0.15  # of an intent's utterances, for a word to get an intent of its own
RIVALS_SHARE = 0.8  # that it and the words that stand in its place must have together

SCHEDULE = Schedule(epochs=6, rate=2.5, dropout=0.3)  # of the classifier
