"""The segmenter's statistics, and their stored form: `Grammar.reading`."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from ablstream.grammar.classes.class_bigrams import EDGE, PLACES, ClassBigrams, Counts
from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import Uses
from ablstream.stored_arrays import reading
from ablstream.text.word_shapes import WORD_CLASSES

_WordClass = Annotated[int, msgspec.Meta(ge=0, lt=WORD_CLASSES)]


class Statistics(NamedTuple):
    labels: list[str]  # the ids of the classes in `bigrams`; "" is the edge
    bigrams: ClassBigrams
    words: dict[str, list[int]]  # a word's class, and its uses
    shapes: dict[str, int]  # the word class of the rare words of each shape
    utterances: dict[str, int]  # a member's uses without repeats, where that differs
    pinned: list[str]  # members that are read whole, whatever their context

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "follows": _store_counts(self.bigrams.follows),
            "spelled": _store_counts(self.bigrams.spelled),
            "novelty": self.bigrams.novelty.round(6).tolist(),
            "kind_uses": self.bigrams.word_class_uses.tolist(),
            "words": self.words,
            "shapes": self.shapes,
            "utterances": self.utterances,
            "pinned": self.pinned,
        }


def edit_statistics(
    stored: dict[str, Any], blocked_among: Callable[[Iterable[str]], set[str]], pinned: set[str]
) -> dict[str, Any]:
    if not stored:
        return stored
    pinned = pinned.union(stored.get("pinned", ()))
    edited = stored | {"pinned": sorted(pinned - blocked_among(pinned))}
    for key in ("words", "utterances"):
        if blocked := blocked_among(stored[key]):
            edited[key] = {text: n for text, n in stored[key].items() if text not in blocked}
    return edited


def load_statistics(grammar: Grammar) -> Statistics:
    """Without any, every class may follow every other, and open ones take what is unknown."""
    novelty = [0, *(0.3 if entry.open else 1e-4 for entry in grammar.classes.values())]
    blank = {"follows": [[]] * 3, "spelled": [[]] * 4, "kind_uses": [0] * WORD_CLASSES}
    blank |= {"labels": ["", *grammar.classes], "novelty": novelty}
    with reading("the segmenter's model"):
        return _load(grammar.reading or blank | {"words": {}, "shapes": {}, "utterances": {}})


def _load(stored: dict[str, Any]) -> Statistics:
    size = len(stored["labels"])
    novelty = np.array(stored["novelty"], float).reshape(size).clip(0, 1)
    novelty[EDGE] = 0
    bigrams = ClassBigrams(
        _load_counts(stored["follows"], (size, size)),
        _load_counts(stored["spelled"], (WORD_CLASSES, PLACES, size)),
        novelty,
        np.array(stored["kind_uses"], float).reshape(WORD_CLASSES).clip(0),
    )
    return Statistics(
        msgspec.convert(stored["labels"], list[str]),
        bigrams,
        msgspec.convert(stored["words"], dict[str, tuple[_WordClass, Uses]]),
        msgspec.convert(stored["shapes"], dict[str, _WordClass]),
        msgspec.convert(stored["utterances"], dict[str, Uses]),
        msgspec.convert(stored.get("pinned", []), list[str]),
    )


def _store_counts(counts: Counts) -> list[list[int]]:
    """A list for each axis, and one of values in hundredths."""
    return [*counts.cells.tolist(), (counts.values * 100).round().astype(int).tolist()]


def _load_counts(stored: list[list[int]], shape: tuple[int, ...]) -> Counts:
    table = np.array(stored, np.int64)
    np.ravel_multi_index(tuple(table[:-1]), shape)  # raises unless they are in range
    return Counts(table[:-1], table[-1].clip(0) / 100)
