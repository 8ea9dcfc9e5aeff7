"""Which sentences a class graph accepts: a breadth-first walk over every path at once."""

from collections import defaultdict
from functools import cached_property
from itertools import count, repeat
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, group_starts, kernel
from ablstream.grammar.classes.member_table import MemberTable
from ablstream.grammar.model import Grammar
from ablstream.grammar.sequences.spelling import Keep
from ablstream.text.sentences import Sentences

UNKNOWN = -1  # in a text, a word that is in no member


class Automaton(NamedTuple):
    """Arcs are grouped by `state * classes + class`, and members by their row in a phrase table."""

    start: int
    classes: int
    first_arc: Int32s
    targets: Int32s
    final: Bools
    open_classes: Int32s
    first_member: Int32s
    member_classes: Int32s


class GraphWalker:
    """It stands in for the sequence model that a snapshot of format 1 lacks."""

    def __init__(self, grammar: Grammar) -> None:
        self._grammar = grammar

    def correct(self, sentences: Sentences, keep: Keep = None) -> Sentences:
        return sentences

    def score(self, sentences: Sentences) -> Float32s:
        return self.accepts(sentences).astype(np.float32)

    def accepts(self, sentences: Sentences) -> Bools:
        """True where a path reads the whole sentence and at least one word is known."""
        members = self._members
        numbers = map(members.numbers.get, sentences.words, repeat(UNKNOWN))
        text = np.fromiter(numbers, np.int32, len(sentences.words))[sentences.text]
        spans = members.table.find_spans(text, len(members.table.levels))
        shape = (spans.shape[1] + 1, len(self._automaton.final))
        ring = (np.zeros(shape, np.int32), np.zeros(shape[0], np.int64), np.zeros(shape, np.int64))
        accepted = np.zeros(len(sentences), bool)
        _walk(*self._automaton, sentences.starts, text, spans, *ring, accepted)
        return accepted

    @cached_property
    def _members(self) -> MemberTable:
        return MemberTable.from_grammar(self._grammar)

    @cached_property
    def _automaton(self) -> Automaton:
        graph, classes, members = self._grammar.graph, self._grammar.classes, self._members
        number, size = {label: n for n, label in enumerate(classes, 1)}, len(classes) + 1
        states = defaultdict(count(1).__next__, {graph.start: 0})
        rows = [(states[s] * size + number[label], states[t]) for s, label, t, _ in graph.arcs]
        cells, targets = np.array(rows, np.int64).reshape(-1, 2).T
        order, finals = np.argsort(cells), {state for state, _ in graph.finals}
        return Automaton(
            0,
            size,
            group_starts(cells[order], len(states) * size),
            targets[order].astype(np.int32),
            np.array([state in finals for state in states]),
            np.array([number[label] for label in classes if classes[label].open], np.int32),
            group_starts(members.rows, len(members.table)),
            members.classes,
        )


@kernel
def _walk(
    start: int,
    classes: int,
    first_arc: Int32s,
    targets: Int32s,
    final: Bools,
    open_classes: Int32s,
    first_member: Int32s,
    member_classes: Int32s,
    starts: Int64s,
    text: Int32s,
    spans: Int32s,
    reached: Int32s,
    sizes: Int64s,
    stamps: Int64s,
    accepted: Bools,
) -> None:
    """`reached` is a ring: the states at each of the last few positions."""
    ring = len(sizes)
    for sentence in range(len(accepted)):
        base, stop = starts[sentence], starts[sentence + 1] - 1
        here, known = 0, False
        reached[0, 0], sizes[0] = start, 1
        for end in range(base + 1, stop + 1):
            before, here = here, here + 1 if here + 1 < ring else 0
            size, unknown = 0, text[end - 1] == UNKNOWN
            known |= not unknown
            if unknown and end - 1 > base and text[end - 2] == UNKNOWN:
                # Each state there was reached by a run of unknown words, which may go on.
                size = sizes[before]
                for index in range(size):
                    reached[here, index] = reached[before, index]
                    stamps[here, reached[before, index]] = end
            for length in range(1, 2 if unknown else min(ring, end - base + 1)):
                row, there = spans[end - length, length - 1], here - length
                if unknown:
                    labels, first, last = open_classes, 0, len(open_classes)
                elif row >= 0:
                    labels, first, last = member_classes, first_member[row], first_member[row + 1]
                else:
                    continue
                for index in range(sizes[there]):
                    state = reached[there, index]
                    for member in range(first, last):
                        cell = state * classes + labels[member]
                        for arc in range(first_arc[cell], first_arc[cell + 1]):
                            if stamps[here, targets[arc]] != end:
                                stamps[here, targets[arc]] = end
                                reached[here, size] = targets[arc]
                                size += 1
            sizes[here] = size
        for index in range(sizes[here] if known else 0):
            accepted[sentence] |= final[reached[here, index]]
