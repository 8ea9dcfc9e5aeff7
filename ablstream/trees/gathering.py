"""Copy evidence out of the trees, one phrase length at a time."""

from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.privacy import PUBLIC_UTTERANCES
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Evidence
from ablstream.trees.nodes import ROOT
from ablstream.trees.priority_sampling import draw_sample
from ablstream.trees.public_nodes import are_public, find_witnesses
from ablstream.trees.suffix_tree import Branches, SuffixTree

LONGEST_PHRASE = 8
PHRASES_A_LENGTH = 300_000


def gather_evidence(
    corpus: Corpus, suffixes: SuffixTree, prefixes: SuffixTree, helper: Executor, rare: bool
) -> Callable[[], Evidence]:
    """Read the trees now. The function returned does the rest, and the trees may grow meanwhile.

    With `rare`, phrases that are not public fill what room the public ones leave.
    """
    vocabulary = len(corpus.words)
    phrases = np.arange(vocabulary, dtype=np.int32)[:, None]
    found = suffixes.locate(phrases)
    prefix, last, nodes = [np.full(vocabulary, ABSENT, np.int32)], [phrases[:, 0]], [found]
    lefts, rights = [], []
    first_row = 0
    for length in range(1, LONGEST_PHRASE + 1):
        lefts.append(helper.submit(_neighbours, prefixes, phrases[:, ::-1]))
        rights.append(branches := suffixes.branches(_unless_boundary(phrases, found), length))
        if length == LONGEST_PHRASE:
            break
        chosen = _choose(corpus, suffixes, branches, rare)
        rows, words = branches.rows[chosen], branches.words[chosen]
        order = np.argsort(rows * vocabulary + words)
        rows, words, found = rows[order], words[order], branches.nodes[chosen[order]]
        prefix.append((first_row + rows).astype(np.int32))
        last.append(words)
        nodes.append(found)
        first_row += len(phrases)
        phrases = np.column_stack([phrases[rows], words])

    found = np.concatenate(nodes)
    public = are_public(corpus, suffixes, found)
    public[BOUNDARY] = True
    records, witnesses = suffixes.nodes[found], find_witnesses(corpus, suffixes, found, public)
    sentences, all_hashes = corpus.freeze(), corpus.hashes[: corpus.distinct]
    left_levels = [future.result() for future in lefts]

    def finish() -> Evidence:
        sample, hashes, threshold = draw_sample(sentences, all_hashes)
        return Evidence(
            phrases=PhraseTable(np.concatenate(prefix), np.concatenate(last)),
            counts=records["count"].copy(),
            utterances=records["utterances"].astype(np.int64),
            public=public,
            right=_stack(rights, vocabulary),
            left=_stack(left_levels, vocabulary),
            witnesses=witnesses,
            sample=sample,
            sample_hashes=hashes,
            sample_threshold=threshold,
        )

    return finish


def _unless_boundary(phrases: Int32s, found: Int32s) -> Int32s:
    return np.where(phrases[:, 0] == BOUNDARY, np.int32(ROOT), found)


def _neighbours(tree: SuffixTree, phrases: Int32s) -> Branches:
    return tree.branches(_unless_boundary(phrases, tree.locate(phrases)), phrases.shape[1])


def _choose(corpus: Corpus, tree: SuffixTree, branches: Branches, rare: bool) -> Int64s:
    """The branches that become phrases."""
    chosen = np.flatnonzero(branches.words != BOUNDARY)
    public = are_public(corpus, tree, branches.nodes[chosen])
    if not rare:
        chosen, public = chosen[public], public[public]
    return chosen[commonest(branches.utterances[chosen], public)]


def commonest(utterances: NDArray[Any], public: Bools) -> Int64s | slice:
    """Which phrases of one length there is room for: public ones first, the widespread first."""
    if len(public) <= PHRASES_A_LENGTH:
        return slice(None)
    rank = np.maximum(utterances, PUBLIC_UTTERANCES * public)
    return np.argsort(-rank, kind="stable")[:PHRASES_A_LENGTH]


def _stack(levels: list[Branches], vocabulary: int) -> csr_array:
    sizes = np.concatenate([[0], *(np.diff(level.offsets) for level in levels)])
    words = np.concatenate([level.words for level in levels])
    utterances = np.concatenate([level.utterances for level in levels])
    shape = (len(sizes) - 1, vocabulary)
    matrix = csr_array((utterances, words, np.cumsum(sizes, dtype=np.int32)), shape=shape)
    matrix.sort_indices()
    return matrix
