"""Copy evidence out of the trees, one phrase length at a time."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.privacy import PUBLIC_VOICES
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.contribution_bounds import over_quota, within_quota
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Evidence
from ablstream.trees.nodes import ROOT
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
    nodes, publics, mirrored, rights, first_row = [found], [shown[order]], [], [], 0
    for length in range(1, LONGEST_PHRASE + 1):
        mirrored.append(helper.submit(_neighbours, prefixes, phrases[:, ::-1], renumbered))
        branches = suffixes.branches(_unless_boundary(phrases, found), length)
        rights.append(_as_matrix(branches, renumbered))
        if length == LONGEST_PHRASE:
            break
        could_be_public = branches.counts >= (0 if rare else PUBLIC_VOICES)
        chosen = np.flatnonzero(could_be_public & (branches.words != BOUNDARY))
        rows, words, found = branches.rows[chosen], branches.words[chosen], branches.nodes[chosen]
        holds_code, utterances = holds_code[rows] | codes[words], branches.utterances[chosen]
        shown = are_public(corpus, suffixes, found, holds_code)
        chosen = np.flatnonzero(shown | rare)
        chosen = chosen[np.argsort(rows[chosen] * vocabulary + renumbered[words[chosen]])]
        chosen = chosen[commonest(utterances[chosen], shown[chosen])]
        rows, words, holds_code = rows[chosen], words[chosen], holds_code[chosen]
        prefix.append((first_row + rows).astype(np.int32))
        last.append(renumbered[words])
        nodes.append(found := found[chosen])
        publics.append(shown[chosen])
        first_row += len(phrases)
        phrases = np.column_stack([phrases[rows], words])

    found, public = np.concatenate(nodes), np.concatenate(publics)
    counts, utterances = suffixes.nodes["count"][found], suffixes.utterances(found)
    witnesses = find_witnesses(corpus, suffixes, found, public)
    sentences, hashes = replace(sentences, voices=sentence_voices(corpus)), corpus.hashes
    heavy, quota = over_quota(corpus.by_speaker.records) if corpus.by_speaker else ([], 0)
    lefts = [level.result() for level in mirrored]

    def finish() -> Evidence:
        words = [sentences.words[number] for number in order.tolist()]
        with ThreadPoolExecutor(1, "stacking") as other:  # `helper` is back at the prefix tree
            left, right = other.submit(_stack, lefts), _stack(rights)
        whole = Evidence(
            phrases=PhraseTable(np.concatenate(prefix), np.concatenate(last)),
            counts=counts,
            utterances=utterances.astype(np.int64),
            public=public,
            right=right,
            left=left.result(),
            witnesses=witnesses,
            sample=replace(sentences, words=words, text=renumbered[sentences.text]),
            sample_hashes=hashes[: len(sentences)],
            sample_threshold=0.0,
        )
        return (within_quota(whole, heavy, quota) if heavy else whole).sampled()

    return finish


def _unless_boundary(phrases: Int32s, found: Int32s) -> Int32s:
    return np.where(phrases[:, 0] == BOUNDARY, np.int32(ROOT), found)


def _neighbours(tree: SuffixTree, phrases: Int32s, renumbered: Int32s) -> csr_array:
    found = _unless_boundary(phrases, tree.locate(phrases))
    return _as_matrix(tree.branches(found, phrases.shape[1]), renumbered)


def commonest(utterances: NDArray[Any], public: Bools) -> Int64s | slice:
    """Which phrases of one length there is room for: public ones first, the widespread first."""
    if len(public) <= PHRASES_A_LENGTH:
        return slice(None)
    rank = np.maximum(utterances, PUBLIC_VOICES * public)
    return np.sort(np.argsort(-rank, kind="stable")[:PHRASES_A_LENGTH])


def _as_matrix(branches: Branches, renumbered: Int32s) -> csr_array:
    entries = (branches.utterances, renumbered[branches.words], branches.offsets.astype(np.int32))
    return csr_array(entries, shape=(len(branches.offsets) - 1, len(renumbered)))


def _stack(levels: list[csr_array]) -> csr_array:
    """Empties `levels`, as they take as much memory again."""
    matrix = vstack(levels, format="csr")
    levels.clear()
    matrix.sort_indices()
    return matrix
