"""Words that stand in the place of an answered one, such as "on" for "off".

Without an answer nothing tells an opposite from a synonym, so such an utterance is in doubt.
"""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Int32s, Int64s, are_among, grouped, tally
from ablstream.learn.assistant.lessons import Lessons
from ablstream.text.privacy import PUBLIC_UTTERANCES


def find_twins(
    words: Int32s, starts: Int64s, names: Int32s, lessons: Lessons, held: csr_array
) -> csr_array:
    """[sentence, twin]: how much its name rests on the word that the sentence replaces.

    In `words`, wording is positive, the boundary 0 and any other word -1. `names` has each
    sentence's, or -1, and `held` is true for each [lesson, word].
    """
    size, width = len(names), np.int64(held.shape[1] + 1)
    owners = np.arange(size).repeat(np.diff(starts))
    places = np.flatnonzero((words > 0) & (names[owners] >= 0))
    owners, name = owners[places], names[owners[places]]
    cells, cell_of = grouped(name * width + words[places])  # each is a word within a name
    taught = held.tocoo()
    keys = lessons.labels[taught.row] * width + taught.col
    known = are_among(keys, cells)
    entries = np.searchsorted(cells, keys[known]), taught.row[known]
    answers = csr_array((np.ones(known.sum()), entries), (len(cells), len(lessons)))
    answered = answers.sum(axis=1)

    # How much likelier an answered word is within its name than anywhere.
    within = tally(cell_of, None, len(cells)) / np.bincount(names + 1)[cells // width + 1]
    telling = (within - np.bincount(words[places])[cells % width] / size).clip(0) * (answered > 0)

    # Alignment: the most telling word between the same two neighbours, within the same name.
    sides = grouped((words[places - 1] + 1) * width + words[places + 1] + 1)[1]
    frames, frame_of = grouped(sides * len(lessons.names) + name)
    order, rivals = np.argsort(telling[cell_of], kind="stable"), np.zeros(len(frames), np.int64)
    rivals[frame_of[order]] = cell_of[order]
    rival, said = rivals[frame_of], owners * len(cells)
    rows = np.flatnonzero((telling[rival] > 0) & ~are_among(said + rival, np.sort(said + cell_of)))

    # An answer settles the matter only if it has the word without its rival.
    pairs, pair_of = grouped(cell_of[rows] * len(cells) + rival[rows])
    own, other = np.divmod(pairs, max(len(cells), 1))
    rows = rows[(answers[own].multiply(answers[other]).sum(axis=1) == answered[own])[pair_of]]
    rows = rows[tally(cell_of[rows], None, len(cells))[cell_of[rows]] >= PUBLIC_UTTERANCES]
    twins, twin_of = grouped(cell_of[rows])
    weights = telling[rival[rows]].astype(np.float32)
    return csr_array((weights, (owners[rows], twin_of)), (size, len(twins)))
