"""What a snapshot's models say about sentences."""

from typing import NamedTuple

from ablstream.arrays import Bools, Float32s, Int32s
from ablstream.grammar.classes.segmentation import Segmentation

NO_INTENT = -1
THRESHOLD = 0.5  # of a named intent's confidence, or an unnamed one's score, for it to be accepted
CUE_WORDS = 2  # at most, that lead to a value and say nothing else: "to", "on the"
GUESSES = 4  # a name, and its alternatives


class Verdicts(NamedTuple):
    """An entry for each sentence. An intent is an index into the grammar's, or NO_INTENT."""

    intents: Int32s
    confidence: Float32s
    accepted: Bools
    settled: Bools  # its intent is unnamed, or else more likely than not
    named: Int32s  # the likeliest that has a name
    alternatives: Int32s  # [sentence, place]: other named intents, then NO_INTENT at least once
    chances: Float32s  # their confidence


class Understanding(NamedTuple):
    """Arrays with an entry for each sentence, and two lists of spans that count its words."""

    phrases: Segmentation
    verdicts: Verdicts
    scores: Float32s
    taught: Segmentation  # the taught slots alone; their `classes` index the tagger's `names`
    recalled: Bools  # the sentence itself was taught with its slots, so it has no others
