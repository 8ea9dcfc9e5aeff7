"""Every tuned constant of the slot tagger."""

DROPOUT = 0.5  # without it a word would explain its own label, and its classes learn nothing
RATE = 0.25
INTENT_RATE = 1.0  # an intent is one feature among forty, and rules out most labels
NEGLIGIBLE = 0.02  # a word's total error below which it is not worth a step
ONE_EPOCH = 800_000  # words of answers that need no more; a quarter as many get twice the epochs
FURTHER_EPOCHS = 2  # of a few answers alone. More would unsettle the others
BOLDNESS = 1.0  # nats for each slot: the likeliest marking misses more slots than it invents
RARITY = 0.25  # before any answer, a word's doubt falls with this power of its uses
SMALLEST_WEIGHT = 2  # in WEIGHT_UNIT; smaller ones are most of the weights, and decide nothing
