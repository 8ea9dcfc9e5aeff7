"""What a snapshot's models say about sentences."""

from typing import NamedTuple

from ablstream.arrays import Bools, Float32s, Int32s
from ablstream.grammar.segmentation import Segmentation

NO_INTENT = -1


class Understanding(NamedTuple):
    """Arrays with an entry for each sentence, and two lists of spans that count its words."""

    phrases: Segmentation
    intents: Int32s  # an index into the grammar's intents, or NO_INTENT
    confidence: Float32s
    scores: Float32s
    accepted: Bools
    taught: Segmentation  # the taught slots alone; their `classes` index the tagger's `names`
    recalled: Bools  # the sentence itself was taught with its slots, so it has no others
