"""The sample's words grouped by how they are used, so that an answer speaks for like words.

The classes outlive the text that they were learned from.
"""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count
from typing import Any, Self

import numpy as np

from ablstream.arrays import Bools, Int32s, Records
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.slots.features import GRAINS, UNKNOWN
from ablstream.learn.classes import tuning
from ablstream.learn.counts import count_pairs
from ablstream.learn.exchange import exchange
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import BOUNDARY
from ablstream.text.spelling import fold
from ablstream.text.word_shapes import SHAPELESS, shape_of


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Holds only words that were once public. Any other word has the classes of its shape."""

    words: list[str]
    shapes: list[str]
    classes: Int32s  # [word, then shape; grain], counting from 2

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        classes = np.frombuffer(stored["classes"], "<i4").reshape(-1, len(GRAINS))
        return cls(stored["words"], stored["shapes"], classes)

    def to_dict(self) -> dict[str, Any]:
        classes = self.classes.astype("<i4").tobytes()
        return {"words": self.words, "shapes": self.shapes, "classes": classes}

    @cached_property
    def rows(self) -> dict[str, int]:
        """By folded word."""
        return dict(zip(map(fold, self.words), count()))

    @cached_property
    def unused_class(self) -> int:
        return int(self.classes.max(initial=UNKNOWN)) + 1

    def classes_of(self, words: Iterable[str], shapes: Iterable[str] = ()) -> Int32s:
        """[folded word, then shape; grain]"""
        known, shaped = self.rows, dict(zip(self.shapes, count(len(self.words))))
        rows = [known[w] if w in known else shaped.get(shape_of(w), -1) for w in words]
        rows += [shaped.get(shape, -1) for shape in shapes]
        return np.vstack([self.classes, np.full(len(GRAINS), UNKNOWN, np.int32)])[rows]

    def without(self, erased: Callable[[str], bool]) -> Self:
        return self._only(~np.fromiter(map(erased, self.words), bool))

    def or_else(self, kept: "Lexicon", labelled: Collection[tuple[str, str]]) -> "Lexicon":
        """This lexicon or the kept one, whichever better predicts the labels of these words.

        If this one wins, the labelled words that it lacks stay, with the others of their classes.
        """
        if labelled and kept._likelihood(labelled) > self._likelihood(labelled):
            return kept
        lost = kept._only(np.array([fold(word) not in self.rows for word in kept.words], bool))
        needed = lost.classes_of(word for word, _ in labelled if word in lost.rows)
        lost = lost._only(np.isin(lost.classes[: len(lost.words), -1], needed[:, -1]))
        old = lost.classes[: len(lost.words)]
        apart = np.searchsorted(np.unique(old), old) + self.unused_class
        classes = np.vstack([apart, self.classes], dtype=np.int32)
        return Lexicon(lost.words + self.words, self.shapes, classes)

    def _only(self, chosen: Bools) -> Self:
        rows = np.append(chosen, np.ones(len(self.shapes), bool))
        return type(self)(list(compress(self.words, chosen)), self.shapes, self.classes[rows])

    def _likelihood(self, labelled: Collection[tuple[str, str]]) -> float:
        """Leave one out: the log chance of each word's label, given the others in its class."""
        words, labels = zip(*labelled, strict=True)
        label = np.unique(labels, return_inverse=True)[1]
        word = np.unique(words, return_inverse=True)[1]
        prior, total = _sizes(label) / len(label), 0.0
        for grain in self.classes_of(words).T:
            agreeing = _sizes(grain * (label.max() + 1) + label) - 1
            total += np.log((agreeing + prior) / (_sizes(grain) - _sizes(word) + 1)).sum()
        return total


def read_lexicon(utterances: Utterances, reading: dict[str, Any]) -> tuple[Lexicon, Int32s]:
    """The sample's lexicon, and its text as rows of that.

    A word has the segmenter's word class, a cluster, and the phrase class that it is most often in.
    """
    sentences, public = utterances.sentences, utterances.public_words
    used = np.bincount(sentences.text, minlength=len(sentences.words)) > 0
    known = np.union1d([BOUNDARY], np.flatnonzero(used & public))
    rare = np.setdiff1d(np.flatnonzero(used), known)
    words = [sentences.words[word] for word in known.tolist()]
    # The classes' learner lists only the shapes that so many words share as to give none away.
    word_kinds, shape_kinds = reading.get("words", {}), reading.get("shapes", {})
    shaped = [shape_of(sentences.words[word]) for word in rare.tolist()]
    shaped = [shape if shape in shape_kinds else "" for shape in shaped]
    shapes = {shape: row for row, shape in enumerate(sorted(set(shaped)), len(words))}
    rows = np.zeros(len(used), np.int32)
    rows[known], rows[rare] = np.arange(len(known)), [shapes[each] for each in shaped]
    text, size = rows[sentences.text], len(words) + len(shapes)
    classes = np.zeros((size, len(GRAINS)), np.int32)
    if len(text):
        kinds = [word_kinds.get(word, [SHAPELESS])[0] for word in words]
        kinds += [shape_kinds.get(shape, SHAPELESS) for shape in shapes]
        classes.T[:] = kinds, _cluster(text, size), _usual_classes(text, size, utterances.phrases)
    return Lexicon(words, list(shapes), classes + 2), text


def _usual_classes(text: Int32s, size: int, phrases: Segmentation) -> Int32s:
    classes = np.repeat(phrases.classes, phrases.ends - phrases.starts)
    pairs = count_pairs(text[text != BOUNDARY], classes, (size, classes.max(initial=0) + 1))
    cells, usual = pairs.tocoo(), np.zeros(size, np.int32)
    commonest = cells.data == pairs.max(axis=1).toarray()[cells.row]
    np.maximum.at(usual, cells.row[commonest], cells.col[commonest])
    return np.unique(usual, return_inverse=True)[1].astype(np.int32)


def _cluster(text: Int32s, size: int) -> Int32s:
    """Coarser than the word classes, and by the two words on each side."""
    following = np.roll(text, -1)
    within = following != BOUNDARY
    first, second = np.append(text, text[within]), np.append(following, np.roll(text, -2)[within])
    return exchange(count_pairs(first, second, (size, size)), tuning.TAGGER_CLUSTERS)


def _sizes(groups: Records) -> Records:
    """For each item, the size of its group."""
    return np.bincount(groups)[groups]
