"""The stored form of the segmenter's statistics: `Grammar.reading`."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

from ablstream.arrays import Float64s
from ablstream.errors import SnapshotError
from ablstream.grammar.class_bigrams import PLACES, ClassBigrams, word_surprise
from ablstream.grammar.model import Grammar
from ablstream.grammar.word_shapes import KINDS


class Reading(NamedTuple):
    """Classes are numbered from 1 in the grammar's order."""

    bigrams: ClassBigrams
    words: dict[str, tuple[int, float]]  # a word's kind, and its surprise within that kind
    shapes: dict[str, int]
    utterances: dict[str, int]  # a member's uses without repeats, where that differs
    pinned: frozenset[str] = frozenset()  # members that are, or hold, a pinned phrase


def store_reading(
    labels: list[str],
    bigrams: ClassBigrams,
    words: dict[str, list[int]],
    shapes: dict[str, int],
    utterances: dict[str, int],
) -> dict[str, Any]:
    """`labels` names the classes of `bigrams`, "" the edge. A word has its kind and uses."""
    return {
        "labels": labels,
        "follows": _sparse(bigrams.follows),
        "spelled": _sparse(bigrams.spelled),
        "novelty": bigrams.novelty.round(6).tolist(),
        "kind_uses": bigrams.kind_uses.tolist(),
        "words": words,
        "shapes": shapes,
        "utterances": utterances,
    }


def edited_reading(
    stored: dict[str, Any], blocked_among: Callable[[Iterable[str]], set[str]], pinned: set[str]
) -> dict[str, Any]:
    edited = stored | {"pinned": sorted(pinned)} if stored and pinned else dict(stored)
    for key in ("words", "utterances") if stored else ():
        if blocked := blocked_among(stored[key]):
            edited[key] = {
                text: entry for text, entry in stored[key].items() if text not in blocked
            }
    return edited


def load_reading(grammar: Grammar) -> Reading:
    """What the grammar stores, or else what its graph implies."""
    if not grammar.reading:
        return Reading(_bigrams_of_graph(grammar), {}, {}, {})
    try:
        return _load(grammar.reading, ["", *grammar.classes])
    except (AttributeError, IndexError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise SnapshotError(
            "The snapshot is damaged: its reading statistics are unsound."
        ) from error


def _load(stored: dict[str, Any], labels: list[str]) -> Reading:
    number = {label: index for index, label in enumerate(stored["labels"])}
    # A class that is not stored takes an empty place at the end.
    order, size = [number.get(label, len(number)) for label in labels], len(number) + 1
    kind_uses = np.array(stored["kind_uses"], float).reshape(KINDS)
    follows = _dense(stored["follows"], (size, size))
    bigrams = ClassBigrams(
        follows[np.ix_(order, order)],
        _dense(stored["spelled"], (KINDS, PLACES, size))[:, :, order],
        np.array([*stored["novelty"], 0], float)[order],
        kind_uses,
    )
    kinds, uses = np.array(list(stored["words"].values()), np.int64).reshape(-1, 2).T
    shapes = {shape: int(kind) for shape, kind in stored["shapes"].items()}
    np.ravel_multi_index([np.append(kinds, list(shapes.values())).astype(int)], [KINDS])  # in range
    surprise = word_surprise(kinds, uses.astype(float), kind_uses)
    words = zip(stored["words"], zip(kinds.tolist(), surprise.tolist(), strict=True), strict=True)
    utterances = {phrase: int(count) for phrase, count in stored["utterances"].items()}
    return Reading(bigrams, dict(words), shapes, utterances, frozenset(stored.get("pinned", ())))


def _sparse(table: Float64s) -> list[list[Any]]:
    """A list for each axis, and one of values in hundredths."""
    cells = np.nonzero(table)
    return [*(axis.tolist() for axis in cells), (table[cells] * 100).round().astype(int).tolist()]


def _dense(stored: list[list[Any]], shape: tuple[int, ...]) -> Float64s:
    table = np.zeros(shape)
    table[tuple(np.array(axis, np.int64) for axis in stored[:-1])] = np.array(stored[-1]) / 100
    return table.clip(0)


def _bigrams_of_graph(grammar: Grammar) -> ClassBigrams:
    number = {label: index for index, label in enumerate(grammar.classes, 1)}
    graph, size = grammar.graph, len(number) + 1
    entering = [(0, graph.start, 1.0)] + [(number[a.label], a.target, 1.0) for a in graph.arcs]
    leaving = [(0, state, weight) for state, weight in graph.finals]
    leaving += [(number[arc.label], arc.source, arc.weight) for arc in graph.arcs]
    states = {state: 0 for _, state, _ in entering + leaving}
    states = {state: index for index, state in enumerate(states)}

    def table(entries: list[tuple[int, int, float]]) -> Any:
        cells = ([label for label, _, _ in entries], [states[state] for _, state, _ in entries])
        return coo_array(([weight for _, _, weight in entries], cells), (size, len(states))).tocsr()

    follows = 100 * (table(entering) @ table(leaving).T).toarray()
    novelty = np.array([0, *(0.3 if entry.open else 1e-4 for entry in grammar.classes.values())])
    return ClassBigrams(follows, np.zeros((KINDS, PLACES, size)), novelty, np.zeros(KINDS))
