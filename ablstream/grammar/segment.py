"""Read sentences with a grammar: whether it accepts them, and which phrases they are made of."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, repeat

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, group_starts, tally
from ablstream.grammar import graph_walk, semi_markov
from ablstream.grammar.member_table import MemberTable
from ablstream.grammar.model import UNCLASSED, Grammar, Graph
from ablstream.grammar.segmentation import Segmentation
from ablstream.grammar.segmenter_format import Reading, load_reading
from ablstream.grammar.word_shapes import SHAPELESS, shape_of
from ablstream.text.sentences import BOUNDARY, Sentences

_BLOCK_CELLS = 1 << 21  # spans looked up at a time
_UNLEARNED = (SHAPELESS, 10.0)  # the kind and surprise of a word that only a person put there
_PINNED = 25.0  # nats in favour of reading a pinned phrase whole, whatever its context


class Segmenter:
    """Safe to share between threads. Each half is prepared when it is first used."""

    def __init__(self, grammar: Grammar) -> None:
        self.labels = [UNCLASSED, *grammar.classes]
        self._ids = np.array([int(label[1:]) for label in self.labels], np.int32)
        self._grammar = grammar
        self._lexicon = MemberTable.from_grammar(grammar)
        self.known_words = self._lexicon.numbers.keys()

    def accepts(self, sentences: Sentences) -> Bools:
        """True where a path through the graph reads the sentence, and some word is known."""
        text = self._number(sentences)[sentences.text]
        verdicts = [
            graph_walk.accepts(self._automaton, starts, text[block], spans)
            for block, starts, spans in self._blocks(sentences, text)
        ]
        return np.concatenate([np.zeros(0, bool), *verdicts])

    def segment(self, sentences: Sentences) -> Segmentation:
        """The likeliest phrases, accepted or not. A phrase may be new to its class."""
        numbers = self._number(sentences)
        kinds, shapes = self._kinds[numbers], self._reading.shapes
        unknown = np.flatnonzero(numbers == graph_walk.UNKNOWN).tolist()
        kinds[unknown] = [shapes.get(shape_of(sentences.words[i]), SHAPELESS) for i in unknown]
        text = numbers[sentences.text]
        classes = np.empty(len(text), np.int32)
        for block, starts, spans in self._blocks(sentences, text):
            classes[block] = semi_markov.read(
                self._weights, starts, kinds[sentences.text[block]], spans
            )

        boundaries = sentences.text == BOUNDARY
        cuts = np.flatnonzero((classes != semi_markov.NO_PHRASE) | boundaries)
        inner = np.flatnonzero(~boundaries[cuts])
        starts, ends = cuts[inner], cuts[inner + 1]
        offsets = np.searchsorted(starts, sentences.starts)
        bases = np.repeat(sentences.starts[:-1], np.diff(offsets))
        return Segmentation(
            offsets,
            (starts - bases).astype(np.int32),
            (ends - bases).astype(np.int32),
            self._ids[classes[starts]],
        )

    def _number(self, sentences: Sentences) -> Int32s:
        numbers = map(self._lexicon.numbers.get, sentences.words, repeat(graph_walk.UNKNOWN))
        return np.fromiter(numbers, np.int32, len(sentences.words))

    def _blocks(self, sentences: Sentences, text: Int32s) -> Iterator[tuple[slice, Int64s, Int32s]]:
        """Whole sentences: their place in the text, their starts within it, and their spans."""
        table, starts = self._lexicon.table, sentences.starts
        longest = len(table.levels)
        firsts = np.searchsorted(starts, np.arange(0, len(text), _BLOCK_CELLS // longest))
        for first, last in pairwise([*firsts.tolist(), len(sentences)]):
            block = slice(starts[first], starts[last])
            spans = table.find_spans(text[block], longest)
            yield block, starts[first : last + 1] - starts[first], spans

    @cached_property
    def _reading(self) -> Reading:
        return load_reading(self._grammar)

    @cached_property
    def _traits(self) -> np.ndarray:
        words = map(self._reading.words.get, self._lexicon.numbers, repeat(_UNLEARNED))
        return np.array(list(words)).T

    @cached_property
    def _kinds(self) -> Int32s:
        return self._traits[0].astype(np.int32)

    @cached_property
    def _weights(self) -> semi_markov.Weights:
        lexicon, (bigrams, _, _, utterances, pinned) = self._lexicon, self._reading
        owners = np.repeat(np.arange(len(lexicon.rows)), lexicon.lengths)
        surprise = tally(owners, self._traits[1][lexicon.text], len(lexicon.rows))
        surprise += _PINNED * np.fromiter(map(pinned.__contains__, lexicon.phrases), bool)
        uses = np.fromiter(map(utterances.get, lexicon.phrases, lexicon.uses.tolist()), float)
        return bigrams.weights(
            lexicon.rows, lexicon.classes, uses.clip(0.2), surprise, len(lexicon.table)
        )

    @cached_property
    def _automaton(self) -> graph_walk.Automaton:
        graph, lexicon, size = self._grammar.graph, self._lexicon, len(self.labels)
        number = {label: index for index, label in enumerate(self.labels)}
        sources, labels, targets, finals = _columns(graph)
        states, numbered = np.unique(
            np.concatenate([[graph.start], sources, targets, finals]), return_inverse=True
        )
        start, sources, targets, finals = np.split(numbered, 1 + len(labels) * np.arange(3))
        cells = sources * size + np.fromiter(map(number.__getitem__, labels), np.int64)
        order = np.argsort(cells)
        classes = self._grammar.classes
        return graph_walk.Automaton(
            int(start[0]),
            size,
            group_starts(cells[order], len(states) * size),
            targets[order].astype(np.int32),
            np.bincount(finals, minlength=len(states)) > 0,
            np.array([number[label] for label in classes if classes[label].open], np.int32),
            group_starts(lexicon.rows, len(lexicon.table)),
            lexicon.classes,
        )


def _columns(graph: Graph) -> tuple[Int64s, tuple[str, ...], Int64s, Int64s]:
    """The arcs' sources, labels and targets, and the final states."""
    sources, labels, targets, _ = zip(*graph.arcs, strict=True) if graph.arcs else [()] * 4
    finals = [state for state, _ in graph.finals]
    return (
        np.array(sources, np.int64),
        labels,
        np.array(targets, np.int64),
        np.array(finals, np.int64),
    )
