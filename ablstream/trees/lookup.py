"""What the trees know about one phrase right now, in bounded time."""

from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from ablstream.arrays import Bools, Int32s
from ablstream.text.sentences import BOUNDARY
from ablstream.trees.index import Index
from ablstream.trees.nodes import ROOT
from ablstream.trees.public_nodes import are_public
from ablstream.trees.substitutes import CONTEXTS_A_SIDE, Fillers, Substitute, rank_substitutes
from ablstream.trees.suffix_tree import SuffixTree

_LONGEST_SUBSTITUTE = 3
_BEAM = 60
_NEIGHBOURS = 4_000  # of the phrase itself that are read
_BRANCHES = 600  # that are read at each step of a search


class Branching(TypedDict):
    distinct: int  # different neighbours; a sentence's edge is one
    entropy: float  # in bits


class PhraseReport(TypedDict):
    phrase: str
    count: int
    utterances: int
    left: Branching
    right: Branching
    substitutes: list[Substitute]


def look_up(index: Index, words: list[str]) -> PhraseReport:
    """A phrase that is not public is reported exactly like one that was never seen."""
    corpus, suffixes, prefixes = index.corpus, index.suffixes, index.prefixes
    phrase = corpus.vocabulary.find(words)
    forwards, backwards = suffixes.locate(phrase[None]), prefixes.locate(phrase[None, ::-1])
    if not _are_public(index, phrase[None])[0]:
        forwards[0] = backwards[0] = ROOT
    return PhraseReport(
        phrase=" ".join(words),
        count=int(suffixes.nodes["count"][forwards[0]]),
        utterances=int(suffixes.utterances(forwards)[0]),
        left=_branching(prefixes, backwards, len(words)),
        right=_branching(suffixes, forwards, len(words)),
        substitutes=_substitutes(index, phrase) if forwards[0] != ROOT else [],
    )


def has_withdrawn(before: Index, after: Index, phrase: str) -> bool:
    """Whether sentences that held the phrase have gone, and those left do not make it public."""
    rows = [index.corpus.vocabulary.find(phrase.split(" "))[None] for index in (before, after)]
    old, new = (
        index.suffixes.nodes["count"][index.suffixes.locate(row)[0]]
        for index, row in zip((before, after), rows, strict=True)
    )
    return bool(new < old and not is_public_phrase(after, phrase))


def is_public_phrase(index: Index, phrase: str) -> bool:
    return bool(_are_public(index, index.corpus.vocabulary.find(phrase.split(" "))[None])[0])


def _are_public(index: Index, phrases: Int32s) -> Bools:
    codes = index.corpus.vocabulary.hold_codes(phrases)
    return are_public(index.corpus, index.suffixes, index.suffixes.locate(phrases), codes)


def _branching(tree: SuffixTree, found: Int32s, length: int) -> Branching:
    entropy = round(float(tree.entropy(found, length)[0]), 3)
    return Branching(distinct=int(tree.fan_out(found, length)[0]), entropy=entropy)


def _substitutes(index: Index, phrase: Int32s) -> list[Substitute]:
    words, suffixes, prefixes = index.corpus.vocabulary.words, index.suffixes, index.prefixes
    contexts = []
    for tree, mirror, step in ((suffixes, prefixes, 1), (prefixes, suffixes, -1)):
        for fillers, shared in _fillers(tree, mirror, phrase[::step]):
            found = tree.locate(fillers)
            public = _are_public(index, fillers[:, ::step])
            found, keys = found[public], list(map(tuple, fillers[public, ::step].tolist()))
            counts = tree.nodes["count"][found]
            contexts.append(Fillers(keys, shared[public], tree.utterances(found), counts))
    own = " ".join(words[word] for word in phrase)
    utterances = suffixes.utterances(suffixes.locate(phrase[None]))[0]
    return rank_substitutes(own, utterances, contexts, words)


def _fillers(
    tree: SuffixTree, mirror: SuffixTree, phrase: Int32s
) -> Iterator[tuple[Int32s, np.ndarray]]:
    """Phrases between the phrase's commonest neighbours, and in how many utterances each is."""
    for before in _extend(mirror, phrase[None, ::-1], CONTEXTS_A_SIDE, _NEIGHBOURS)[:, ::-1]:
        # A second word of context narrows the search, where the first is followed by too many.
        if tree.fan_out(tree.locate(before[None, :1]), 1)[0] > _BRANCHES:
            before = next(iter(_extend(mirror, before[None, ::-1], 1)), before[::-1])[::-1]
        lead = len(before) - len(phrase)
        following = tree.branches(tree.locate(before[None]), len(before), _BRANCHES)
        utterances = tree.utterances(following.nodes)
        after = following.words[utterances.argmax()]
        paths = before[None, :lead]
        for _ in range(_LONGEST_SUBSTITUTE):
            paths = _extend(tree, paths, _BEAM)
            closed = tree.locate(np.column_stack([paths, np.full(len(paths), after)]))
            shared = tree.utterances(closed).clip(0, utterances.max())
            yield paths[closed != ROOT, lead:], shared[closed != ROOT].astype(float)


def _extend(tree: SuffixTree, paths: Int32s, count: int, most: int = _BRANCHES) -> Int32s:
    """The commonest ways to add one word to the paths, which come commonest first."""
    found, length = tree.locate(paths), paths.shape[1]
    affordable = np.cumsum(tree.fan_out(found, length).clip(0, most)) <= most
    branches = tree.branches(found[affordable], length, most)
    inside = np.flatnonzero(branches.words != BOUNDARY)
    best = inside[np.argsort(-tree.utterances(branches.nodes[inside]))[:count]]
    return np.column_stack([paths[branches.rows[best]], branches.words[best]])
