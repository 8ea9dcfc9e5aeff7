"""Copy evidence out of the trees, one phrase length at a time."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.privacy import PUBLIC_VOICES
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.contribution_bounds import within_quota
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Evidence
from ablstream.trees.nodes import ROOT, utterances_of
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

    copying = helper.submit(prefixes.copy_of, "support")
    could_be_public = suffixes.copy_of("count") >= (0 if rare else PUBLIC_VOICES)
    supports, mirrored_supports = suffixes.copy_of("support"), copying.result()
    phrases, found, holds_code = order[:, None], found[order], codes[order]
    prefix, last = [np.full(vocabulary, ABSENT, np.int32)], [renumbered[order]]
    nodes, publics, mirrored, rights, first_row = [found], [shown[order]], [], [], 0
    for length in range(1, LONGEST_PHRASE + 1):
        mirrored.append(helper.submit(_preceding, prefixes, phrases))
        rights.append(branches := _following(suffixes, phrases, found))
        if length == LONGEST_PHRASE:
            break
        chosen = np.flatnonzero(could_be_public.take(branches.nodes) & (branches.words != BOUNDARY))
        rows, words, found = branches.rows[chosen], branches.words[chosen], branches.nodes[chosen]
        holds_code = holds_code[rows] | codes[words]
        shown = are_public(corpus, suffixes, found, holds_code)
        chosen = np.flatnonzero(shown | rare)
        chosen = chosen[np.argsort(rows[chosen] * vocabulary + renumbered[words[chosen]])]
        chosen = chosen[commonest(utterances_of(supports[found[chosen]]), shown[chosen])]
        rows, words, holds_code = rows[chosen], words[chosen], holds_code[chosen]
        prefix.append((first_row + rows).astype(np.int32))
        last.append(renumbered[words])
        nodes.append(found := found[chosen])
        publics.append(shown[chosen])
        first_row += len(phrases)
        phrases = np.column_stack([phrases[rows], words])

    found, public = np.concatenate(nodes), np.concatenate(publics)
    counts = suffixes.nodes["count"][found]
    witnesses = find_witnesses(corpus, suffixes, found, public)
    sentences, hashes = replace(sentences, voices=sentence_voices(corpus)), corpus.hashes
    said = corpus.by_speaker.records.copy() if corpus.by_speaker else None
    lefts = [level.result() for level in mirrored]

    def finish() -> Evidence:
        words = [sentences.words[number] for number in order.tolist()]
        with ThreadPoolExecutor(1, "stacking") as other:  # `helper` is back at the prefix tree
            left = other.submit(_as_matrix, lefts, mirrored_supports, renumbered)
            right = _as_matrix(rights, supports, renumbered)
        whole = Evidence(
            phrases=PhraseTable(np.concatenate(prefix), np.concatenate(last)),
            counts=counts,
            utterances=utterances_of(supports[found]).astype(np.int64),
            public=public,
            right=right,
            left=left.result(),
            witnesses=witnesses,
            sample=replace(sentences, words=words, text=renumbered[sentences.text]),
            sample_hashes=hashes[: len(sentences)],
            sample_threshold=0.0,
        )
        return (whole if said is None else within_quota(whole, said)).sampled()

    return finish


def _following(tree: SuffixTree, phrases: Int32s, found: Int32s) -> Branches:
    """Nothing follows the boundary."""
    found = np.where(phrases[:, 0] == BOUNDARY, np.int32(ROOT), found)
    return tree.branches(found, phrases.shape[1])


def _preceding(prefixes: SuffixTree, phrases: Int32s) -> Branches:
    return _following(prefixes, phrases, prefixes.locate(phrases[:, ::-1]))


def commonest(utterances: NDArray[Any], public: Bools) -> Int64s | slice:
    """Which phrases of one length there is room for: public ones first, the widespread first."""
    if len(public) <= PHRASES_A_LENGTH:
        return slice(None)
    rank = np.maximum(utterances, PUBLIC_VOICES * public)
    return np.sort(np.argsort(-rank, kind="stable")[:PHRASES_A_LENGTH])


def _as_matrix(levels: list[Branches], supports: Int32s, renumbered: Int32s) -> csr_array:
    """Empties `levels`, as they take as much memory again."""
    sizes = np.concatenate([[0], *(np.diff(level.offsets) for level in levels)])
    words = np.concatenate([renumbered.take(level.words) for level in levels])
    utterances = np.concatenate([utterances_of(supports.take(level.nodes)) for level in levels])
    levels.clear()
    entries = utterances, words, np.cumsum(sizes, dtype=np.int32)
    matrix = csr_array(entries, shape=(len(sizes) - 1, len(renumbered)))
    matrix.sort_indices()
    return matrix
