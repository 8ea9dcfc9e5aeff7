"""Every tuned constant of the intent learner. docs/intents.md gives what each step is worth."""

COLUMN_WEIGHTS = (0.5, 1.0, 0.3, 0.5)  # of a word, a stem, a pair and a class

NEIGHBOURS = 16  # of an utterance, itself included
CANDIDATES = 32  # for those, whose cosines are computed in full
ENTRIES_READ = 1000  # of the inverted index, to find them

DIMENSIONS = 96
SMOOTHING_STEPS = 5

INTENTS_A_ROOT = 1.0  # intents for each square root of the different utterances
MOST_INTENTS = 1000
LOYALTY = 0.1  # the cosine that an utterance must gain to leave its published intent
ALIKE = 0.8  # the cosine at which two intents are one

PRIOR = 0.01  # what each feature weighs in each intent before any utterance is counted
PEER_PRESSURE = 0.5  # nats for belonging to the same intent as all one's neighbours
INERTIA = 0.5  # nats for staying in the published intent

INTENTS_A_FEATURE = 24  # that it has a weight for
EPOCHS = 3
LEARNING_RATE = 3.0

WALK_STEPS = 10  # over which an answer spreads
