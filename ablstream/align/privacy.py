"""The privacy rule, read from a tree: which phrases may leave the daemon."""

import numpy as np

from ablstream.align.corpus import Corpus
from ablstream.align.evidence import Witnesses
from ablstream.align.suffix_tree import SuffixTree
from ablstream.arrays import Bools, Int32s
from ablstream.limits import PUBLIC_REPEATS, PUBLIC_UTTERANCES

# A node names its first and its newest utterance, which are all of them below this number.
assert PUBLIC_UTTERANCES <= 3


def are_public(corpus: Corpus, tree: SuffixTree, found: Int32s) -> Bools:
    nodes = tree.nodes[found]
    public = nodes["utterances"] >= PUBLIC_UTTERANCES
    unsure = np.flatnonzero(~public & (nodes["count"] >= PUBLIC_REPEATS))
    first, newest = corpus.sentence_at(nodes["start"][unsure]), nodes["newest"][unsure]
    public[unsure] = np.maximum(corpus.weights[first], corpus.weights[newest]) >= PUBLIC_REPEATS
    return public


def find_witnesses(corpus: Corpus, tree: SuffixTree, found: Int32s, public: Bools) -> Witnesses:
    rows = np.flatnonzero(~public).astype(np.int32)
    nodes = tree.nodes[found[rows]]
    once, twice = nodes["utterances"] >= 1, nodes["utterances"] == 2
    sentences = np.concatenate([nodes["newest"][once], corpus.sentence_at(nodes["start"][twice])])
    rows = np.concatenate([rows[once], rows[twice]])
    return Witnesses(rows, corpus.hashes[sentences], corpus.weights[sentences])
