"""Analyse utterances with a snapshot's grammar and its models."""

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
from ablstream.grammar.segmentation import Segmentation
from ablstream.grammar.slots import NO_SLOT, merge_slots
from ablstream.grammar.understanding import (
    NO_INTENT,
    Classifier,
    SequenceModel,
    Tagger,
    Understanding,
)
from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans
from ablstream.text.tokenizer import Tokenizer


class Parser:
    """Gives one analysis for each text, in order. Threads may share a parser."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        grammar: Grammar,
        context: ContextModel,
        sequences: SequenceModel | None = None,
        classifier: Classifier | None = None,
        tagger: Tagger | None = None,
    ) -> None:
        self._tokenizer, self._context = tokenizer, context
        self._sequences, self._classifier, self._tagger = sequences, classifier, tagger
        self.segmenter = Segmenter(grammar)
        self.label_of = cache(label_of)
        self._intents = [(label, intent.name) for label, intent in grammar.intents.items()]
        size = max((int(label[1:]) for label in grammar.classes), default=0) + 1
        self._types = 2 * np.arange(size, dtype=np.int32) + 1
        self._name_of_class = np.full(size, NO_SLOT, np.int32)
        self.slot_names: list[str | None] = list(tagger.names) if tagger else []
        for label, phrase_class in grammar.classes.items():
            if phrase_class.slot or phrase_class.name:
                self._name_of_class[int(label[1:])] = len(self.slot_names)
                self.slot_names.append(phrase_class.name)
        self._is_slot = self._name_of_class != NO_SLOT

    def parse(self, texts: Iterable[str]) -> list[Analysis]:
        if isinstance(texts, str):
            raise TypeError("parse takes a list of utterances, not one string")
        return self.parse_batch(Batch(list(texts)))

    def parse_batch(self, batch: Batch) -> list[Analysis]:
        return list(map(Analysis.from_json, json_lines(self.parse_to_arrays(batch))))

    def json_lines(self, batch: Batch) -> bytes:
        """What `parse --format json` prints: a line for each text."""
        return "\n".join([*json_lines(self.parse_to_arrays(batch)), ""]).encode()

    def understand(self, sentences: Sentences) -> Understanding:
        """All but the brackets, as arrays."""
        count, phrases = len(sentences), self.segmenter.segment(sentences)
        if self._classifier:
            intents, confidence = self._classifier.classify(sentences, phrases)
        else:
            intents, confidence = np.full(count, NO_INTENT, np.int32), np.zeros(count, np.float32)
        if self._sequences:
            scores = self._sequences.score(sentences, phrases)
            accepted = (scores >= self._sequences.threshold) & (sentences.lengths > 0)
        else:
            accepted = self.segmenter.accepts(sentences)
            scores = accepted.astype(np.float32)
        if self._tagger:
            taught = self._tagger.tag(sentences, phrases, intents)
        else:
            none = np.empty(0, np.int32)
            taught = Segmentation(np.zeros(count + 1, np.int64), none, none, none)
        return Understanding(phrases, intents, confidence, scores, accepted, taught)

    def parse_to_arrays(self, batch: Batch) -> Parses:
        sentences, rejections = admit(batch, self._tokenizer)
        understanding, spans = self.understand(sentences), self._context.brackets(sentences)
        found = understanding.phrases
        slots = merge_slots(found, understanding.taught, self._name_of_class)
        typed_slots = TypedSpans(sentences, *slots[:3], self._types[slots.classes])
        return Parses(
            batch.texts,
            label_brackets(sentences, spans, found, self._types, self._is_slot),
            TypedSpans(sentences, *found[:3], self._types[found.classes]),
            in_characters(typed_slots, batch.texts, self._tokenizer),
            slots.names,
            understanding,
            {record: f"{reason}: {detail}" for record, reason, detail in rejections},
            self.label_of,
            self.slot_names,
            self._intents,
        )
