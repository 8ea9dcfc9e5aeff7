"""Every chosen number of the intent learner."""

from ablstream.learn.regression import Schedule

COLUMN_WEIGHTS = (0.5, 1.0, 0.5, 0.5)  # of a word, a stem, a pair and a class
HALF_TRUST = 3  # classifiers halve a feature in this many utterances, as rare ones are mostly names

NEIGHBOURS = 14  # of an utterance, itself included
ENTRIES_READ = 1500  # of the inverted index, to find them
DIMENSIONS = 96  # of the random projection
SMOOTHING_STEPS = 7  # of averaging over neighbours

SEEDS_A_ROOT = 3  # of k-means, for each square root of the different utterances
MOST_INTENTS = 1000
PASSES = 3  # of k-means and of the mixture
POINTS_A_CENTRE = 20  # that k-means is fitted to
COUNTS = 10  # that a vector of length 1 is scaled by, for the mixture's whole counts
HERDING = 5.0  # the weight of a cluster's log size, beside those counts
MOST_REPEATS = 30  # that a frequent utterance counts for, or each variant would be an intent
SAME_INTENT = 9  # the linkage at which two clusters are one intent
TOPIC_COSINE = 0.27  # above the mean, at which words alone give two intents the links of chance

SWITCHING_COST = 0.15  # the cosine that a point must gain to leave its published cluster

RIVAL_SHARE = 0.15  # of an intent's utterances, below which a word is too rare to decide a split
RIVALS = 3  # that replace each other, and may be opposites. More than these are values
SAME_CONTEXT = 0.7  # the cosine at which two phrases replace each other

SCHEDULE = Schedule(epochs=6, rate=2.5, dropout=0.3)  # of the classifier
KEYWORDS = 8  # of an intent

AT_ONCE = 512  # rows, so that their products fit the processor's cache
MOST_CELLS = 4_000_000  # in a dense table, such as of features by clusters or utterances by names
