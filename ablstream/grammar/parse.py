"""Analyse utterances with a snapshot's grammar and its bracket model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise
from typing import TypeVar

import numpy as np

from ablstream.align.hypotheses import Hypotheses
from ablstream.arrays import Bools, Int64s
from ablstream.grammar.analysis import Analysis, LabelledSpan, Slot
from ablstream.grammar.bracket_labels import label_brackets, label_of, type_of
from ablstream.grammar.model import Grammar
from ablstream.grammar.offsets import in_characters
from ablstream.grammar.segment import Segmenter
from ablstream.select.context import ContextModel
from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer

Row = TypeVar("Row")


@dataclass(frozen=True, eq=False)
class Parses:
    """A batch's analyses as flat arrays, with no object for a single one."""

    texts: list[str]
    brackets: Hypotheses
    phrases: Hypotheses
    slots: Hypotheses  # these count characters
    accepted: Bools
    errors: dict[int, str]  # by place in `texts`

    def slot_texts(self) -> list[str]:
        columns = (
            self.slots.for_each_row(np.arange(len(self.texts))),
            self.slots.starts,
            self.slots.ends,
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [self.texts[place][start:end] for place, start, end in rows]


class Parser:
    """Gives one analysis for each text, in order. Threads may share a parser."""

    def __init__(self, tokenizer: Tokenizer, grammar: Grammar, context: ContextModel) -> None:
        self._tokenizer, self._context = tokenizer, context
        self.segmenter = Segmenter(grammar)
        self.slot_names = {label: c.name for label, c in grammar.classes.items() if c.slot}
        self.label_of = cache(label_of)
        self._types = np.array([type_of(label) for label in self.segmenter.labels], np.int32)
        self._is_slot = np.array([label in self.slot_names for label in self.segmenter.labels])

    def parse(self, texts: Iterable[str]) -> list[Analysis]:
        if isinstance(texts, str):
            raise TypeError("parse takes a list of utterances, not one string")
        return self.parse_batch(Batch(list(texts)))

    def parse_batch(self, batch: Batch) -> list[Analysis]:
        return list(self.analyses(self.parse_to_arrays(batch)))

    def parse_to_arrays(self, batch: Batch) -> Parses:
        sentences, rejections = admit(batch, self._tokenizer)
        found, spans = self.segmenter.segment(sentences), self._context.brackets(sentences)
        phrases = Hypotheses(sentences, *found[:3], self._types[found.classes])
        return Parses(
            batch.texts,
            label_brackets(sentences, spans, found, self._types, self._is_slot),
            phrases,
            in_characters(phrases.keep(self._is_slot[found.classes]), batch.texts, self._tokenizer),
            self.segmenter.accepts(sentences),
            {record: f"{reason}: {detail}" for record, reason, detail in rejections},
        )

    def analyses(self, parses: Parses) -> Iterator[Analysis]:
        values = zip(self._labelled(parses.slots), parses.slot_texts(), strict=True)
        slots = (Slot(label, self.slot_names[label], text, i, j) for (i, j, label), text in values)
        return map(
            Analysis,
            parses.phrases.sentences,
            _by_sentence(self._labelled(parses.brackets), parses.brackets.offsets),
            _by_sentence(self._labelled(parses.phrases), parses.phrases.offsets),
            parses.accepted.tolist(),
            _by_sentence(slots, parses.slots.offsets),
            map(parses.errors.get, range(len(parses.texts))),
        )

    def _labelled(self, spans: Hypotheses) -> Iterator[LabelledSpan]:
        labels = map(self.label_of, spans.types.tolist())
        return zip(spans.starts.tolist(), spans.ends.tolist(), labels, strict=True)


def _by_sentence(rows: Iterator[Row], offsets: Int64s) -> Iterator[list[Row]]:
    return (list(islice(rows, stop - first)) for first, stop in pairwise(offsets.tolist()))
