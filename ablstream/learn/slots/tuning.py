"""Every tuned constant of the slot tagger."""

DROPOUT = 0.5  # without it a word would explain its own label, and its classes learn nothing
RATE = 0.25
INTENT_RATE = 1.0  # an intent is one feature among forty, and rules out most labels
NEGLIGIBLE = 0.02  # a word's total error below which it is not worth a step
MOST_EPOCHS, FEWEST_EPOCHS = 20, 3
WORDS_VISITED = 80_000  # over all epochs, or in choosing questions
BOLDNESS = 1.0  # nats for each slot: the likeliest marking misses more slots than it invents
SMALLEST_WEIGHT = 2  # in WEIGHT_UNIT; smaller ones are most of the weights, and decide nothing
LONG = 20  # words; a longer utterance takes a person longer, and is not worth more for that
RARITY = 0.25  # before any answer, a word's doubt falls with this power of its uses
PRIVATE_DOUBT = 0.3  # and that of a private word is this
