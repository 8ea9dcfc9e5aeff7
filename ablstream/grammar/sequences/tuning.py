"""The chosen numbers of the sequence model, for learning it and for scoring with it."""

# The n-grams.
ORDER = 4
MOST_NGRAMS = 100_000  # of each length; it bounds a snapshot's size
MOST_LISTED = 0.95  # of a history's weight, so that a flood leaves room for other words
PAIRED_WORDS = 3_000  # the commonest, whose pairs are predicted from their classes
LEAST_GAIN = 0.015  # in expected uses; a pair that classes favour less is not worth listing
CROWD = 8  # pairs of two classes that are not public, among which a favoured one hides

# The score, in nats.
UNKNOWN_COST = 6.0  # of a word that is not public
UNKNOWN_BY_RARITY = 2.5  # or this many times its rarity, if that is less
STRAY_COST = 4.0  # of reading on as if one word were not there
TOPIC_GAIN = 2.0  # a word, for a sentence that lies wholly along one intent
INTENTS_A_WORD = 24  # that it has a weight for: a word of more tells little, and would slow scoring
SLOPE = 1.5  # of the score's logit, for each nat a word

# The threshold.
HELD_OUT = 0.1  # of the sample
REFUSED = 0.15  # the share of those that it is set to refuse
# Below the first, nonsense would pass. Above the second, a stream of fixed commands would refuse
# some of its own.
CUTS = (0.0, 1.8)
SIGNIFICANCE = 0.05  # the share of short strings of random words that may pass
DRAWS = 1000  # of those strings

# Spelling.
SHORTEST, LONGEST = 4, 30  # letters of a word that may be meant
# The log odds of one given slip against a rare word of that spelling. They grow with each letter
# past the shortest, as a long word is seldom near a known one by chance.
SLIP_ODDS, ODDS_A_LETTER = 2.3, 1.4
