"""What the trees know about one phrase right now, in bounded time."""

from collections import Counter
from collections.abc import Iterator
from typing import TypedDict

import numpy as np

from ablstream.align.index import Index
from ablstream.align.nodes import ROOT
from ablstream.align.privacy import are_public
from ablstream.align.suffix_tree import SuffixTree
from ablstream.arrays import Int32s
from ablstream.text.sentences import BOUNDARY
from ablstream.text.tokenizer import holds

SUBSTITUTES = 10
_LONGEST_SUBSTITUTE = 3
_CONTEXTS_A_SIDE = 2
_BEAM = 60
_NEIGHBOURS = 4_000  # of the phrase itself that are read
_BRANCHES = 600  # that are read at each step of a search


class Branching(TypedDict):
    distinct: int  # different neighbours; a sentence's edge is one
    entropy: float  # in bits


class Substitute(TypedDict):
    phrase: str
    count: int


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
    phrase = np.array([corpus.numbers.get(word, -1) for word in words], np.int32)
    forwards, backwards = suffixes.locate(phrase[None]), prefixes.locate(phrase[None, ::-1])
    if not are_public(corpus, suffixes, forwards)[0]:
        forwards[0] = backwards[0] = ROOT
    return PhraseReport(
        phrase=" ".join(words),
        count=int(suffixes.nodes["count"][forwards[0]]),
        utterances=int(suffixes.nodes["utterances"][forwards[0]]),
        left=_branching(prefixes, backwards, len(words)),
        right=_branching(suffixes, forwards, len(words)),
        substitutes=_substitutes(index, phrase) if forwards[0] != ROOT else [],
    )


def _branching(tree: SuffixTree, found: Int32s, length: int) -> Branching:
    entropy = round(float(tree.entropy(found, length)[0]), 3)
    return Branching(distinct=int(tree.fan_out(found, length)[0]), entropy=entropy)


def _substitutes(index: Index, phrase: Int32s) -> list[Substitute]:
    """Public phrases in the same contexts. Those that are common anywhere count for less."""
    corpus, suffixes, prefixes = index.corpus, index.suffixes, index.prefixes
    own_utterances = suffixes.nodes["utterances"][suffixes.locate(phrase[None])[0]]
    overlap: Counter[tuple[int, ...]] = Counter()
    for tree, mirror, step in ((suffixes, prefixes, 1), (prefixes, suffixes, -1)):
        for fillers, shared in _fillers(tree, mirror, phrase[::step]):
            found = tree.locate(fillers)
            # Each context adds little, so that a phrase found in several comes first.
            shares = np.log1p(shared / (1 + tree.nodes["utterances"][found] / own_utterances))
            public = are_public(corpus, tree, found)
            keys = map(tuple, fillers[public, ::step].tolist())
            overlap.update(dict(zip(keys, shares[public].tolist(), strict=True)))
    own = " ".join(corpus.words[word] for word in phrase)
    substitutes: list[Substitute] = []
    for filler, _ in overlap.most_common():
        text = " ".join(corpus.words[word] for word in filler)
        if not (holds(text, own) or holds(own, text)):
            count = suffixes.nodes["count"][suffixes.locate(np.array([filler]))[0]]
            substitutes.append(Substitute(phrase=text, count=int(count)))
        if len(substitutes) == SUBSTITUTES:
            break
    return substitutes


def _fillers(
    tree: SuffixTree, mirror: SuffixTree, phrase: Int32s
) -> Iterator[tuple[Int32s, np.ndarray]]:
    """Phrases between the phrase's commonest neighbours, and in how many utterances each is."""
    for before in _extend(mirror, phrase[None, ::-1], _CONTEXTS_A_SIDE, _NEIGHBOURS)[:, ::-1]:
        # A second word of context narrows the search, where the first is followed by too many.
        if tree.fan_out(tree.locate(before[None, :1]), 1)[0] > _BRANCHES:
            before = next(iter(_extend(mirror, before[None, ::-1], 1)), before[::-1])[::-1]
        lead = len(before) - len(phrase)
        following = tree.branches(tree.locate(before[None]), len(before), _BRANCHES)
        after = following.words[following.utterances.argmax()]
        paths = before[None, :lead]
        for _ in range(_LONGEST_SUBSTITUTE):
            paths = _extend(tree, paths, _BEAM)
            closed = tree.locate(np.column_stack([paths, np.full(len(paths), after)]))
            shared = tree.nodes["utterances"][closed].clip(0, following.utterances.max())
            yield paths[closed != ROOT, lead:], shared[closed != ROOT].astype(float)


def _extend(tree: SuffixTree, paths: Int32s, count: int, most: int = _BRANCHES) -> Int32s:
    """The commonest ways to add one word to the paths, which come commonest first."""
    found, length = tree.locate(paths), paths.shape[1]
    affordable = np.cumsum(tree.fan_out(found, length).clip(0, most)) <= most
    branches = tree.branches(found[affordable], length, most)
    inside = np.flatnonzero(branches.words != BOUNDARY)
    best = inside[np.argsort(-branches.utterances[inside])[:count]]
    return np.column_stack([paths[branches.rows[best]], branches.words[best]])
