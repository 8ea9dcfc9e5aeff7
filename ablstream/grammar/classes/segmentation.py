"""Sentences cut into phrases, as flat arrays."""

from typing import NamedTuple

from ablstream.arrays import Int32s, Int64s

# Offsets, starts, ends and labels. Plain tuples are far quicker to pass to a kernel.
Columns = tuple[Int64s, Int32s, Int32s, Int32s]


class Segmentation(NamedTuple):
    """The phrases of sentence i are rows `offsets[i] : offsets[i + 1]`. They tile the sentence."""

    offsets: Int64s
    starts: Int32s  # in words, within the sentence
    ends: Int32s
    classes: Int32s  # the numbers in their ids, such as 17 for "x17"
