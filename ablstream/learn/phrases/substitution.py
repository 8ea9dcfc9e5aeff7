"""Pairs of words that stand where single values do, as "st. louis" stands where "boston" does."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int32s
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.word_shapes import KINDS
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import entropies, merge_pairs, root_shares
from ablstream.trees.evidence import Evidence

_BOUND = 0.5  # one of the words has the other beside it this often
_COMMON = 1e-2  # neither has more of the stream than this
_FEW = 6  # unless it has fewer uses than this
_ALIKE = 0.75  # Bhattacharyya coefficient of the neighbours, on the less alike side
_VARIED = 1.9  # a kind of values has more than this many, counting by perplexity


def substitutable_pairs(evidence: Evidence, kinds: WordClasses) -> tuple[Int32s, Int32s]:
    """The first and the second unit of each."""
    table, uses = evidence.phrases, kinds.uses
    rows = np.flatnonzero((table.lengths == 2) & evidence.public)
    first, second = kinds.unit_of[table.prefix[rows]], kinds.unit_of[table.last[rows]]
    bound = evidence.utterances[rows] > _BOUND * np.minimum(uses[first], uses[second])
    bound &= np.maximum(uses[first], uses[second]) < max(_COMMON * uses.sum(), _FEW)
    rows, first, second = rows[bound], first[bound], second[bound]

    follows = merge_pairs(kinds.pairs, kinds.kind, KINDS).toarray()
    # Any short utterance stands where "yes" and "stop" do, which proves nothing.
    alone = np.minimum(follows[EDGE], follows[:, EDGE]) > kinds.kind_uses / 2
    values = np.flatnonzero((entropies(kinds.kind, uses, KINDS) > np.log(_VARIED)) & ~alone)
    kind_of = kinds.kind[kinds.unit_of]
    left = root_shares(_by_kind(evidence.left[rows], kind_of)) @ root_shares(follows.T[values]).T
    right = root_shares(_by_kind(evidence.right[rows], kind_of)) @ root_shares(follows[values]).T
    alike = np.minimum(left, right).max(axis=1, initial=0) > _ALIKE
    return first[alike], second[alike]


def _by_kind(neighbours: csr_array, kind_of: Int32s) -> Float32s:
    cells = (neighbours.data.astype(np.float32), kind_of[neighbours.indices], neighbours.indptr)
    return csr_array(cells, shape=(neighbours.shape[0], KINDS)).toarray()
