"""The chosen numbers of the bracket statistics. The scorer's weights were fitted with them."""

MAX_PHRASES = 80_000  # single words included
WORD_CLASSES = 48

# Rare words are told apart by their endings only if they are this many, and this share of the text.
INFLECTED_WORDS, INFLECTED_SHARE = 2_000, 0.2

PRIOR = 3.0  # occurrences that a word or a phrase borrows from its like
RATIO_FLOOR = 0.03  # added to a chance, or a ratio to chance, before its logarithm is taken
