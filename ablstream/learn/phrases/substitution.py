"""The trees' hypotheses that stand where single values do, as "st. louis" does where "boston" does.

This is Harris's test of a constituent, on which Alignment-Based Learning rests. The suffix tree
counts what follows each phrase and the prefix tree what precedes it, over the whole stream.
"""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int64s
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs, entropies, root_shares
from ablstream.learn.phrases.phrase_boundaries import PhraseBoundaries
from ablstream.text.word_shapes import WORD_CLASSES
from ablstream.trees.evidence import Evidence

_BLOCK = 1 << 14  # phrases compared at a time


def substitutability(
    evidence: Evidence, words: WordClasses, boundaries: PhraseBoundaries
) -> Float32s:
    """[row]: above 1 if its neighbours on both sides are those of some word class of values."""
    rows = _hypotheses(evidence, words, boundaries)
    pairs = words.pairs.tocoo()
    first, second = words.class_of[pairs.row], words.class_of[pairs.col]
    follows = count_pairs(first, second, (WORD_CLASSES, WORD_CLASSES), pairs.data).toarray()
    # Any short utterance stands where "yes" and "stop" do, which proves nothing.
    alone = np.minimum(follows[EDGE], follows[:, EDGE]) > words.class_uses / 2
    varied = entropies(words.class_of, words.uses, WORD_CLASSES) > np.log(tuning.VARIED)
    before, after = (root_shares(side[varied & ~alone]).T for side in (follows.T, follows))

    overlap = np.zeros(len(evidence.phrases), np.float32)
    for block in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
        left, right = (
            _roots(side, evidence.utterances[block]) for side in boundaries.neighbours(block)
        )
        overlap[block] = np.minimum(left @ before, right @ after).max(axis=1, initial=0)
    return overlap / np.float32(tuning.SUBSTITUTE)


def _hypotheses(evidence: Evidence, words: WordClasses, boundaries: PhraseBoundaries) -> Int64s:
    """Public phrases that begin and end with a content word, and that the trees set apart.

    Either their context branches, or one of their words hardly occurs outside them.
    """
    lengths = evidence.phrases.lengths
    rows = np.flatnonzero((lengths > 1) & (lengths <= tuning.LONGEST_SUBSTITUTE) & evidence.public)
    ends = np.array([boundaries.first_units[rows], boundaries.last_units[rows]])
    uses, commoner = words.uses[ends], words.shares[ends].max(axis=0)
    branching = _branches(evidence.left, rows) | _branches(evidence.right, rows)
    bound = (evidence.utterances[rows] > tuning.BOUND * uses.min(axis=0)) & (lengths[rows] == 2)
    bound &= (commoner < tuning.COMMON) | (uses.max(axis=0) < tuning.SELDOM)
    return rows[bound | (branching & (commoner < tuning.CONTENT))]


def _branches(neighbours: csr_array, rows: Int64s) -> Bools:
    return np.diff(neighbours.indptr)[rows] > 1


def _roots(counts: csr_array, totals: Int64s) -> csr_array:
    shares = counts.data / np.repeat(np.maximum(totals, counts.sum(axis=1)), np.diff(counts.indptr))
    return csr_array(
        (np.sqrt(shares, dtype=np.float32), counts.indices, counts.indptr), counts.shape
    )
