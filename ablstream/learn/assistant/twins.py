"""Words that stand in the place of an answered one, such as "on" for "off".

Without an answer nothing tells an opposite from a synonym, so such an utterance is in doubt.
"""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s, grouped, tally
from ablstream.text.privacy import PUBLIC_UTTERANCES


def find_twins(words: Int32s, starts: Int64s, names: Int32s, answered: csr_array) -> csr_array:
    """[sentence, twin]: how much the name rests on the word that the sentence replaces.

    In `words`, wording is positive, the boundary 0 and any other word -1. `names` has each
    sentence's, or -1, and `answered` is true for each [name, word] of an answer.
    """
    size, width = len(names), answered.shape[1] + 1
    owners = np.arange(size).repeat(np.diff(starts))
    places = np.flatnonzero((words > 0) & (names[owners] >= 0))
    owners, word = owners[places], words[places].astype(np.int64)
    name = names[owners].astype(np.int64)
    cells, cell_of = grouped(name * width + word)
    uses, sizes = tally(cell_of, None, len(cells)), np.bincount(name)
    is_answered: Bools = np.isin(cells, answered.tocoo().row * width + answered.tocoo().col)
    # How much likelier the name's utterances are to hold the word than the others are.
    own = uses / np.bincount(names[names >= 0])[cells // width]
    telling = (own - np.bincount(word)[cells % width] / size).clip(0) * is_answered

    # Alignment: what stands between the same two neighbours, within one name.
    sides = (words[places - 1] + 1) * np.int64(width) + words[places + 1] + 1
    frames, frame_of = grouped(grouped(sides)[1] * len(sizes) + name)
    order = np.lexsort((telling[cell_of], frame_of))
    rivals = np.zeros(len(frames), np.int64)
    rivals[frame_of[order]] = cell_of[order]
    rival = rivals[frame_of]
    replaces = ~is_answered[cell_of] & (telling[rival] > 0)
    replaces &= ~np.isin(owners * len(cells) + rival, owners * len(cells) + cell_of)
    replaces &= tally(cell_of, replaces, len(cells))[cell_of] >= PUBLIC_UTTERANCES
    twins, twin_of = grouped(cell_of[replaces])
    found = csr_array((telling[rival[replaces]], (owners[replaces], twin_of)), (size, len(twins)))
    return found.astype(np.float32)
