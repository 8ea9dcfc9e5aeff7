"""Copy evidence out of the trees, one phrase length at a time."""

from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.privacy import PUBLIC_VOICES
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Evidence
from ablstream.trees.nodes import ROOT
from ablstream.trees.priority_sampling import draw_sample
from ablstream.trees.public_nodes import are_public, find_witnesses, sentence_voices
from ablstream.trees.suffix_tree import Branches, SuffixTree
from ablstream.trees.vocabulary import public_first

LONGEST_PHRASE = 8
PHRASES_A_LENGTH = 300_000


def gather_evidence(
    corpus: Corpus, suffixes: SuffixTree, prefixes: SuffixTree, helper: Executor, rare: bool
) -> Callable[[], Evidence]:
    """Read the trees now. The function returned does the rest, and the trees may grow meanwhile.

    With `rare`, phrases that are not public fill what room the public ones leave.
    """
    sentences, codes = corpus.freeze(), corpus.vocabulary.codes
    vocabulary = len(sentences.words)
    found = suffixes.locate(np.arange(vocabulary, dtype=np.int32)[:, None])
    shown = are_public(corpus, suffixes, found, codes[:vocabulary])
    shown[BOUNDARY] = True
    order = public_first(sentences.words, shown)
    renumbered = np.empty(vocabulary, np.int32)
    renumbered[order] = np.arange(vocabulary)

    phrases, found, holds_code = order[:, None], found[order], codes[order]
    prefix, last = [np.full(vocabulary, ABSENT, np.int32)], [renumbered[order]]
    nodes, publics, lefts, rights, first_row = [found], [shown[order]], [], [], 0
    for length in range(1, LONGEST_PHRASE + 1):
        lefts.append(helper.submit(_neighbours, prefixes, phrases[:, ::-1]))
        branches = suffixes.branches(_unless_boundary(phrases, found), length)
        rights.append(branches._replace(nodes=branches.nodes[:0].copy()))
        if length == LONGEST_PHRASE:
            break
        rows, words = branches.rows, branches.words
        holds_code = holds_code[rows] | codes[words]
        shown = are_public(corpus, suffixes, branches.nodes, holds_code)
        chosen = np.flatnonzero((words != BOUNDARY) & (shown | rare))
        chosen = chosen[np.argsort(rows[chosen] * vocabulary + renumbered[words[chosen]])]
        chosen = chosen[commonest(branches.utterances[chosen], shown[chosen])]
        rows, words, holds_code = rows[chosen], words[chosen], holds_code[chosen]
        prefix.append((first_row + rows).astype(np.int32))
        last.append(renumbered[words])
        nodes.append(found := branches.nodes[chosen])
        publics.append(shown[chosen])
        first_row += len(phrases)
        phrases = np.column_stack([phrases[rows], words])

    found, public = np.concatenate(nodes), np.concatenate(publics)
    records, witnesses = suffixes.nodes[found], find_witnesses(corpus, suffixes, found, public)
    sentences, hashes = replace(sentences, voices=sentence_voices(corpus)), corpus.hashes
    left_levels = [future.result() for future in lefts]

    def finish() -> Evidence:
        drawn, threshold = draw_sample(
            sentences.weights, hashes[: len(sentences)], sentences.lengths
        )
        sample, words = sentences.take(drawn), [sentences.words[n] for n in order.tolist()]
        return Evidence(
            phrases=PhraseTable(np.concatenate(prefix), np.concatenate(last)),
            counts=records["count"].copy(),
            utterances=records["utterances"].astype(np.int64),
            public=public,
            right=_stack(rights, renumbered),
            left=_stack(left_levels, renumbered),
            witnesses=witnesses,
            sample=replace(sample, words=words, text=renumbered[sample.text]),
            sample_hashes=hashes[drawn],
            sample_threshold=threshold,
        )

    return finish


def _unless_boundary(phrases: Int32s, found: Int32s) -> Int32s:
    return np.where(phrases[:, 0] == BOUNDARY, np.int32(ROOT), found)


def _neighbours(tree: SuffixTree, phrases: Int32s) -> Branches:
    return tree.branches(_unless_boundary(phrases, tree.locate(phrases)), phrases.shape[1])


def commonest(utterances: NDArray[Any], public: Bools) -> Int64s | slice:
    """Which phrases of one length there is room for: public ones first, the widespread first."""
    if len(public) <= PHRASES_A_LENGTH:
        return slice(None)
    rank = np.maximum(utterances, PUBLIC_VOICES * public)
    return np.sort(np.argsort(-rank, kind="stable")[:PHRASES_A_LENGTH])


def _stack(levels: list[Branches], renumbered: Int32s) -> csr_array:
    sizes = np.concatenate([[0], *(np.diff(level.offsets) for level in levels)])
    words = np.concatenate([renumbered[level.words] for level in levels])
    utterances = np.concatenate([level.utterances for level in levels])
    shape = (len(sizes) - 1, len(renumbered))
    matrix = csr_array((utterances, words, np.cumsum(sizes, dtype=np.int32)), shape=shape)
    matrix.sort_indices()
    return matrix
