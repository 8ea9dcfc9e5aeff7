"""The strongest hypotheses, kept in order while the trees grow."""

from concurrent.futures import Future
from typing import TypedDict

import numpy as np
from sortedcontainers import SortedList

from ablstream.arrays import Float64s, Int32s, Records
from ablstream.text.privacy import PUBLIC_UTTERANCES
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.trees.growing_tree import MOST_BEHIND
from ablstream.trees.index import Index
from ablstream.trees.public_nodes import are_public
from ablstream.trees.suffix_tree import SuffixTree

_LENGTHS = range(2, 7)
LISTED = 100  # in a snapshot
_KEPT = 2 * LISTED  # since a phrase that drops out waits for its next rise
_MOST_WAITING = 5_000


class Hypothesis(TypedDict):
    phrase: str
    count: int
    strength: float


def strength_of(utterances: Records, left: Float64s, right: Float64s) -> Float64s:
    """log2(utterances) times the entropy of each phrase's less varied side."""
    support = np.log2(utterances.clip(1))
    return support * np.min([left, right, support], axis=0)


class Ranking:
    """The phrases of the live trees, by strength.

    A fork is scored when its support has risen by about a quarter, and the ranked ones again at
    each reading. Scoring waits until it is worth a pass, so intake pays nothing for each word.
    """

    def __init__(self, index: Index) -> None:
        self.index = index
        self._ranked: SortedList = SortedList()  # of (-strength, fork)
        self._waiting: list[Future[Int32s]] = []
        self._waiting_count = 0

    def add(self, sentences: Sentences) -> None:
        """Extend the index."""
        floor = -self._ranked[-1][0] if len(self._ranked) == _KEPT else 0
        # No entropy exceeds log2(utterances), which rules most forks out unread.
        risen = self.index.add(sentences, max(int(2**floor**0.5), PUBLIC_UTTERANCES))
        self._waiting.append(risen)
        if len(self._waiting) > MOST_BEHIND:  # the tree may still be at work on the last ones
            self._waiting_count += len(self._waiting[-1 - MOST_BEHIND].result()) + 20
        if self._waiting_count > _MOST_WAITING:
            self._score()

    def strongest(self, count: int) -> list[Hypothesis]:
        if self._waiting:
            self._score()
        tree, words = self.index.suffixes, self.index.corpus.vocabulary.words
        strongest = []
        for weakness, fork in self._ranked.islice(stop=count):
            node = tree.nodes[fork]
            text = tree.text[node["start"] :][: tree.forks["depth"][fork]]
            phrase = " ".join(words[word] for word in text)
            strength = round(-weakness, 2)
            strongest.append(Hypothesis(phrase=phrase, count=int(node["count"]), strength=strength))
        return strongest

    def _score(self) -> None:
        corpus, suffixes, prefixes = self.index.corpus, self.index.suffixes, self.index.prefixes
        risen = np.concatenate([each.result() for each in self._waiting])
        forks = np.union1d(risen, np.array([fork for _, fork in self._ranked], np.int32))
        self._waiting, self._waiting_count = [], 0
        self._ranked.clear()
        for length in _LENGTHS:
            chosen = forks[suffixes.forks["depth"][forks] == length]
            phrases = suffixes.text[suffixes.nodes["start"][chosen, None] + np.arange(length)]
            sides = _freedom(prefixes, phrases[:, ::-1]), _freedom(suffixes, phrases)
            strength = strength_of(suffixes.utterances(chosen), *sides)
            codes = corpus.vocabulary.hold_codes(phrases)
            strong = (strength > 0) & are_public(corpus, suffixes, chosen, codes)
            self._ranked.update(
                zip((-strength[strong]).tolist(), chosen[strong].tolist(), strict=True)
            )
        del self._ranked[_KEPT:]


def _freedom(tree: SuffixTree, phrases: Int32s) -> Float64s:
    """The entropy of what follows, where each sentence end is a context of its own."""
    found = tree.locate(phrases)
    ended = tree.locate(np.column_stack([phrases, np.full(len(phrases), BOUNDARY)]))
    endings = tree.nodes["count"][ended].clip(1)
    spread = endings * np.log2(endings) / tree.nodes["count"][found]
    return tree.entropy(found, phrases.shape[1]) + spread
