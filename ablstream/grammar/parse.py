"""Analyse utterances with a snapshot's grammar and its bracket model."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from ablstream.brackets.context import ContextModel
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.bracket_labels import label_brackets, label_of
from ablstream.grammar.json_lines import Parses, json_lines
from ablstream.grammar.model import Grammar
from ablstream.grammar.offsets import in_characters
from ablstream.grammar.segment import Segmenter
from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.spans import TypedSpans
from ablstream.text.tokenizer import Tokenizer


class Parser:
    """Gives one analysis for each text, in order. Threads may share a parser."""

    def __init__(self, tokenizer: Tokenizer, grammar: Grammar, context: ContextModel) -> None:
        self._tokenizer, self._context = tokenizer, context
        self.segmenter = Segmenter(grammar)
        self.slot_names = {label: c.name for label, c in grammar.classes.items() if c.slot}
        self.label_of = cache(label_of)
        size = max(int(label[1:]) for label in self.segmenter.labels) + 1
        self._types = 2 * np.arange(size, dtype=np.int32) + 1
        self._is_slot = np.zeros(size, bool)
        self._is_slot[[int(label[1:]) for label in self.slot_names]] = True

    def parse(self, texts: Iterable[str]) -> list[Analysis]:
        if isinstance(texts, str):
            raise TypeError("parse takes a list of utterances, not one string")
        return self.parse_batch(Batch(list(texts)))

    def parse_batch(self, batch: Batch) -> list[Analysis]:
        return list(map(Analysis.from_json, json_lines(self.parse_to_arrays(batch))))

    def parse_to_arrays(self, batch: Batch) -> Parses:
        sentences, rejections = admit(batch, self._tokenizer)
        found, spans = self.segmenter.segment(sentences), self._context.brackets(sentences)
        phrases = TypedSpans(sentences, *found[:3], self._types[found.classes])
        return Parses(
            batch.texts,
            label_brackets(sentences, spans, found, self._types, self._is_slot),
            phrases,
            in_characters(phrases.keep(self._is_slot[found.classes]), batch.texts, self._tokenizer),
            self.segmenter.accepts(sentences),
            {record: f"{reason}: {detail}" for record, reason, detail in rejections},
            self.label_of,
            self.slot_names,
        )
