"""The shape of the small network that turns the statistics around a span into its score.

Words are condensed, each gap between words is described by the words and links near it, and a
span joins its own statistics with the gap that opens it, the one that closes it and the strongest
inside. A link is a word together with the one before it.
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int64s
from ablstream.brackets.statistics import PAIR_WIDTH, PHRASE_WIDTH, WORD_WIDTH

MAX_WORDS = 100  # scored together; a longer sentence is cut into pieces
LONGEST_PHRASE = 8  # longer spans are not looked up
REACH = 2  # words seen on each side of a gap
WINDOW = 2 * REACH
PAIRS = 4  # of classes at a span's edges: before-after, before-last, first-after and first-last

# The widths of the inputs: of a link, and of a span, which ends with two flags for whether it
# starts and ends its sentence.
LINK_WIDTH = PHRASE_WIDTH + PAIR_WIDTH
SIZE_WIDTH = 3
SPAN_WIDTH = PHRASE_WIDTH + PAIRS * PAIR_WIDTH + SIZE_WIDTH + 2

WORD_UNITS, GAP_UNITS, SPAN_UNITS, HIDDEN_UNITS = 16, 24, 24, 16
ROLES = 3  # a gap opens a span, closes it or lies inside it


class Weights(NamedTuple):
    """Matrices of [input, output]. The last row of each is its bias."""

    word: Float32s
    gap: Float32s
    roles: Float32s
    span: Float32s
    hidden: Float32s
    score: Float32s


SHAPES = {
    "word": (WORD_WIDTH + 1, WORD_UNITS),
    "gap": (WINDOW * (WORD_UNITS + LINK_WIDTH) + 1, GAP_UNITS),
    "roles": (GAP_UNITS + 1, ROLES * SPAN_UNITS),
    "span": (SPAN_WIDTH + 1, SPAN_UNITS),
    "hidden": (SPAN_UNITS + 1, HIDDEN_UNITS),
    "score": (HIDDEN_UNITS + 1, 1),
}


def size_features(sizes: Int64s) -> Float32s:
    """A row for each length of a span."""
    columns = (sizes == 2, 4 / sizes - 1, sizes / (sizes + 12) * 4 - 1.5)
    return np.stack(columns, axis=1).astype(np.float32)
