"""Which sentences a class graph accepts: a breadth-first walk over every path at once."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel

UNKNOWN = -1  # in a text, a word that is in no member


class Automaton(NamedTuple):
    """Arcs are grouped by `state * classes + class`, and members by their row in a phrase table."""

    start: int
    classes: int
    first_arc: Int32s
    targets: Int32s
    final: Bools
    open_classes: Int32s
    first_member: Int32s
    member_classes: Int32s


def accepts(automaton: Automaton, starts: Int64s, text: Int32s, spans: Int32s) -> Bools:
    """True where a path reads the whole sentence and at least one word is known."""
    accepted = np.zeros(len(starts) - 1, bool)
    shape = (spans.shape[1] + 1, len(automaton.final))
    reached, stamps = np.zeros(shape, np.int32), np.zeros(shape, np.int64)
    sizes = np.zeros(shape[0], np.int64)
    _walk(*automaton, starts, text, spans, reached, sizes, stamps, accepted)
    return accepted


@kernel
def _walk(
    start: int,
    classes: int,
    first_arc: Int32s,
    targets: Int32s,
    final: Bools,
    open_classes: Int32s,
    first_member: Int32s,
    member_classes: Int32s,
    starts: Int64s,
    text: Int32s,
    spans: Int32s,
    reached: Int32s,
    sizes: Int64s,
    stamps: Int64s,
    accepted: Bools,
) -> None:
    """`reached` is a ring: the states at each of the last few positions."""
    ring = len(sizes)
    for sentence in range(len(accepted)):
        base, stop = starts[sentence], starts[sentence + 1] - 1
        here, known = 0, False
        reached[0, 0], sizes[0] = start, 1
        for end in range(base + 1, stop + 1):
            before, here = here, here + 1 if here + 1 < ring else 0
            size, unknown = 0, text[end - 1] == UNKNOWN
            known |= not unknown
            if unknown and end - 1 > base and text[end - 2] == UNKNOWN:
                # Each state there was reached by a run of unknown words, which may go on.
                size = sizes[before]
                for index in range(size):
                    reached[here, index] = reached[before, index]
                    stamps[here, reached[before, index]] = end
            for length in range(1, 2 if unknown else min(ring, end - base + 1)):
                row, there = spans[end - length, length - 1], here - length
                if unknown:
                    labels, first, last = open_classes, 0, len(open_classes)
                elif row >= 0:
                    labels, first, last = member_classes, first_member[row], first_member[row + 1]
                else:
                    continue
                for index in range(sizes[there]):
                    state = reached[there, index]
                    for member in range(first, last):
                        cell = state * classes + labels[member]
                        for arc in range(first_arc[cell], first_arc[cell + 1]):
                            if stamps[here, targets[arc]] != end:
                                stamps[here, targets[arc]] = end
                                reached[here, size] = targets[arc]
                                size += 1
            sizes[here] = size
        for index in range(sizes[here] if known else 0):
            accepted[sentence] |= final[reached[here, index]]
