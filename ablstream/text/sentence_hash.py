"""The one hash of a run of numbers: the words of a sentence, or of a part of one.

Snapshots and evidence store these without the text, so a change makes a new stored format.
"""

import numpy as np

from ablstream.arrays import Hashes, Int64s, Records, kernel, wrapping_product

MULTIPLIER = 0x1E3779B97F4A7C15  # the golden ratio's first 64 bits, without the sign


def hash_spans(text: Records, starts: Int64s, lengths: Int64s) -> Int64s:
    """In signed arithmetic, as snapshots store them."""
    hashes = np.empty(len(starts), np.int64)
    _hash_each(text, starts, lengths, MULTIPLIER, -1, hashes)
    return hashes


def hash_unsigned(text: Int64s, starts: Int64s, lengths: Int64s) -> Hashes:
    """The same in unsigned arithmetic, which fills all 64 bits, as evidence stores them."""
    hashes = np.empty(len(starts), np.int64)
    _hash_each(text, starts, lengths, MULTIPLIER - 2**63, 2**64 - 1 >> 29, hashes)
    return hashes.view(np.uint64)


@kernel
def _hash_each(
    text: Records, starts: Int64s, lengths: Int64s, multiplier: int, shifted: int, hashes: Int64s
) -> None:
    for span in range(len(hashes)):
        digest = int(lengths[span])
        for position in range(starts[span], starts[span] + lengths[span]):
            digest = wrapping_product(digest ^ text[position], multiplier)
            digest ^= digest >> 29 & shifted
        hashes[span] = digest
