"""From each span's probability to a list of spans."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, fast_kernel, kernel

# A little under a half, as the network is too sure of itself on new kinds of text.
_SHARE_OF_F1 = 0.4


class Spans(NamedTuple):
    """Sorted by sentence, start and falling end. None is a single word or a whole sentence."""

    sentence: Int32s
    start: Int32s
    end: Int32s
    probability: Float32s


def gains_in_f1(lengths: Int64s, chances: Float32s) -> Float64s:
    """A bracket raises a sentence's expected F1 if its probability is over half of that F1.

    That F1 is estimated as the share of brackets that two trees drawn from the chart would share.
    """
    gains = np.empty(len(chances))
    _gains_in_f1(lengths, chances, gains)
    return gains


def list_spans(lengths: Int64s, chances: Float32s, chosen: Bools) -> Spans:
    size = int(np.count_nonzero(chosen))
    rows, probability = np.empty((3, size), np.int32), np.empty(size, np.float32)
    size = _list_spans(lengths, chances, chosen, rows, probability)
    return Spans(rows[0, :size], rows[1, :size], rows[2, :size], probability[:size])


@fast_kernel
def _gains_in_f1(lengths: Int64s, chances: Float32s, gains: Float64s) -> None:
    first = 0
    for length in lengths:
        stop, shared, total = first + length * (length - 1) // 2, 0.0, 1e-9
        whole = np.uint64(first + length - 2)  # which is a bracket in any case
        for cell in range(np.uint64(first), np.uint64(stop)):
            chance = chances[cell] * (cell != whole)
            shared, total = shared + chance * chance, total + chance
        least = _SHARE_OF_F1 * shared / total
        for cell in range(np.uint64(first), np.uint64(stop)):
            gains[cell] = chances[cell] - least
        first = stop


@kernel
def _list_spans(
    lengths: Int64s, chances: Float32s, chosen: Bools, rows: Int32s, probability: Float32s
) -> int:
    first = found = 0
    for sentence in range(len(lengths)):
        length = lengths[sentence]
        for start in range(length - 1):
            for end in range(length - (start == 0), start + 1, -1):
                cell = np.uint64(first + end - start - 2)
                if chosen[cell]:
                    rows[0, found], rows[1, found], rows[2, found] = sentence, start, end
                    probability[found] = chances[cell]
                    found += 1
            first += length - start - 1
    return found
