"""A sentence's slots: those that were taught, and the phrases of slot classes beside them."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.grammar.understanding import Understanding

NO_SLOT = -1


class Slots(NamedTuple):
    """Sentence i has the rows `offsets[i] : offsets[i + 1]`, in order. They never overlap."""

    offsets: Int64s
    starts: Int32s
    ends: Int32s
    classes: Int32s  # the number in the id of the class that has most of the slot's words
    names: Int32s  # an index into the parser's `slot_names`


def merge_slots(found: Understanding, name_of_class: Int32s) -> Slots:
    """A taught slot replaces the phrases that it overlaps. Wording has the name NO_SLOT."""
    phrases, taught = found.phrases, found.taught
    offsets = np.zeros(len(phrases.offsets), np.int64)
    rows = np.empty((4, len(phrases.starts) + len(taught.starts)), np.int32)
    count = _merge(*phrases, *taught, found.recalled, name_of_class, offsets, rows)
    return Slots(offsets, rows[0, :count], rows[1, :count], rows[2, :count], rows[3, :count])


@kernel
def _merge(
    phrase_offsets: Int64s,
    starts: Int32s,
    ends: Int32s,
    classes: Int32s,
    taught_offsets: Int64s,
    taught_starts: Int32s,
    taught_ends: Int32s,
    taught_names: Int32s,
    recalled: Bools,
    name_of_class: Int32s,
    offsets: Int64s,
    rows: Int32s,
) -> int:
    row = 0
    for sentence in range(len(offsets) - 1):
        slot, most_shared = taught_offsets[sentence], 0
        for phrase in range(phrase_offsets[sentence], phrase_offsets[sentence + 1]):
            start, end, name = starts[phrase], ends[phrase], name_of_class[classes[phrase]]
            while slot < taught_offsets[sentence + 1] and taught_starts[slot] < end:
                name = NO_SLOT
                shared = min(end, taught_ends[slot]) - max(start, taught_starts[slot])
                if shared > most_shared:
                    rows[2, row], most_shared = classes[phrase], shared
                if taught_ends[slot] > end:
                    break
                rows[0, row], rows[1, row] = taught_starts[slot], taught_ends[slot]
                rows[3, row] = taught_names[slot]
                slot, row, most_shared = slot + 1, row + 1, 0
            if name != NO_SLOT and not recalled[sentence]:
                rows[0, row], rows[1, row] = start, end
                rows[2, row], rows[3, row] = classes[phrase], name
                row += 1
        offsets[sentence + 1] = row
    return row
