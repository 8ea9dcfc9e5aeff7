"""The privacy rule, read from a tree: which phrases may leave the daemon."""

import numpy as np

from ablstream.arrays import Bools, Int32s
from ablstream.text.privacy import PUBLIC_UTTERANCES, is_public
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Witnesses
from ablstream.trees.suffix_tree import SuffixTree

# A node names its first and its newest utterance, which are all of them below this number.
assert PUBLIC_UTTERANCES <= 3


def are_public(corpus: Corpus, tree: SuffixTree, found: Int32s) -> Bools:
    nodes = tree.nodes[found]
    utterances = nodes["utterances"]
    public = is_public(utterances, nodes["count"])  # no utterance is commoner than its phrase
    unsure = np.flatnonzero(public & ~is_public(utterances))
    first, newest = corpus.sentence_at(nodes["start"][unsure]), nodes["newest"][unsure]
    repeats = np.maximum(corpus.weights[first], corpus.weights[newest])
    public[unsure] = is_public(utterances[unsure], repeats)
    return public


def find_witnesses(corpus: Corpus, tree: SuffixTree, found: Int32s, public: Bools) -> Witnesses:
    rows = np.flatnonzero(~public).astype(np.int32)
    nodes = tree.nodes[found[rows]]
    once, twice = nodes["utterances"] >= 1, nodes["utterances"] == 2
    sentences = np.concatenate([nodes["newest"][once], corpus.sentence_at(nodes["start"][twice])])
    rows = np.concatenate([rows[once], rows[twice]])
    return Witnesses(rows, corpus.hashes[sentences], corpus.weights[sentences])
