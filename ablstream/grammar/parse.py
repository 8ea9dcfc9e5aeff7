"""Analyse utterances with a snapshot's grammar and its models."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from copy import copy
from datetime import datetime
from itertools import chain, count
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ablstream.arrays import Int32s
from ablstream.errors import InputError
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.hashing import NO_HASHES, hash_utterances
from ablstream.grammar.intents.assistant import NONE_BARRED
from ablstream.grammar.intents.reader import IntentReader
from ablstream.grammar.output.brackets import bracket_lines, label_brackets
from ablstream.grammar.output.json_lines import JsonWriter, with_errors
from ablstream.grammar.output.writing import Bytes, repeat_lines
from ablstream.grammar.slots.features import Text
from ablstream.grammar.slots.merging import NO_SLOT, in_characters, merge_slots
from ablstream.grammar.understanding import Understanding
from ablstream.grammar.values.model import NO_VALUES
from ablstream.grammar.values.reader import ValueReader
from ablstream.grammar.values.replies import Question
from ablstream.grammar.values.typed import read_now
from ablstream.text.admission import admit
from ablstream.text.batch import Batch, Rejection, several
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans

if TYPE_CHECKING:
    from ablstream.grammar.snapshot import Snapshot

_TEXTS_AT_ONCE = 20_000  # so that working arrays stay small


class Written(NamedTuple):
    batch: Batch
    lines: bytes  # one for each record
    rejections: list[Rejection]


class Parser:
    """Gives one analysis for each text, in order. Threads may share a parser."""

    def __init__(self, snapshot: "Snapshot", segmenter: Segmenter) -> None:
        grammar, tagger, values = snapshot.grammar, snapshot.tagger, snapshot.values or NO_VALUES
        self._context, self._sequences = snapshot.context, snapshot.sequences
        self._classifier, self._tagger, self.segmenter = snapshot.classifier, tagger, segmenter
        known = chain(segmenter.known_words, snapshot.sequences.ngrams.words)
        self.tokenizer = snapshot.tokenizer.knowing(known)
        self._is_taught = bool(tagger or snapshot.recall)
        intents = {label: intent.name for label, intent in grammar.intents.items()}
        self._intents = IntentReader(intents, self._classifier, snapshot.assistant, snapshot.recall)
        size = max((int(label[1:]) for label in grammar.classes), default=0) + 1
        self._name_of_class = np.full(size, NO_SLOT, np.int32)
        self._is_slot = np.zeros(size, bool)
        names: list[str | None] = list(tagger.names) if tagger else []
        for label, phrase_class in grammar.classes.items():
            self._is_slot[int(label[1:])] = phrase_class.slot or bool(phrase_class.name)
            if phrase_class.name or (phrase_class.slot and not tagger):
                self._name_of_class[int(label[1:])] = len(names)
                names.append(phrase_class.name)
        names += [slot for slot in values.slots if slot not in names]
        self._json, self._names = JsonWriter(names, intents), names
        self._values = ValueReader(values, names, tagger)
        self._kept = self._values.knows if tagger or values.slots else None
        self._barred = NONE_BARRED
        self._question: Question | None = None
        self._now: datetime | None = None

    def given(
        self,
        intents: str | Collection[str] | None = None,
        expect: str | None = None,
        now: str | datetime | None = None,
    ) -> "Parser":
        """For one turn of a dialog: the intents allowed, the slot asked for, and the time."""
        if not (intents or expect or now):
            return self
        parser = copy(self)
        parser._now = read_now(now) if now else None
        if intents:
            if isinstance(intents, str):
                intents = list(filter(None, map(str.strip, intents.split(","))))
            parser._barred = self._intents.barring(intents)
        if expect:
            if expect not in self._names:
                named = ", ".join(sorted(set(filter(None, self._names)))) or "none"
                raise InputError(f"No slot is named {expect!r}. The names: {named:.500}.")
            parser._question = Question(self._names.index(expect), self._values, parser._now)
        return parser

    def parse(self, texts: Iterable[str]) -> list[Analysis]:
        texts, analyses = list(several(texts)), list[Analysis]()
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            lines = self.write_json(Batch(texts[first : first + _TEXTS_AT_ONCE])).lines
            analyses += map(Analysis.from_json, lines.splitlines())
        return analyses

    def understand(self, sentences: Sentences) -> Understanding:
        """All but the brackets and the values, as arrays."""
        return self._understand(sentences, self._values.find(sentences))[0]

    def _understand(
        self, sentences: Sentences, matches: Int32s
    ) -> tuple[Understanding, Text | None]:
        """Also what the tagger read, if there is one."""
        meant, size, text = self._sequences.correct(sentences, self._kept), len(sentences), None
        phrases, scores = self.segmenter.segment(meant), self._sequences.score(meant)
        found = self._classifier.features.of(meant, phrases) if self._classifier else None
        hashes = hash_utterances(sentences) if self._is_taught else NO_HASHES
        verdicts = self._intents.read(sentences, found, scores, hashes, self._barred)
        if self._tagger:
            text = self._tagger.text(meant, phrases, verdicts.named)
            taught, recalled = self._tagger.read(text, hashes, matches, self._values.catalogues)
        else:
            none = np.empty(0, np.int32)
            taught = Segmentation(np.zeros(size + 1, np.int64), none, none, none)
            recalled = np.zeros(size, bool)
        return Understanding(phrases, verdicts, scores, taught, recalled), text

    def brackets(self, sentences: Sentences, phrases: Segmentation | None = None) -> TypedSpans:
        """Labelled by the classes of their phrases."""
        phrases = phrases or self.segmenter.segment(self._sequences.correct(sentences, self._kept))
        return label_brackets(sentences, self._context.brackets(sentences), phrases, self._is_slot)

    def write_json(self, batch: Batch) -> Written:
        """What `parse --format json` prints."""
        written = self.write(batch, self._as_json)
        if not written.rejections:
            return written
        return written._replace(lines=with_errors(written.lines, written.rejections))

    def write_brackets(self, batch: Batch) -> Written:
        return self.write(batch, lambda _, sentences: bracket_lines(self.brackets(sentences)))

    def write(self, batch: Batch, writer: Callable[[list[str], Sentences], Bytes]) -> Written:
        """`writer` gets each distinct text once, blank if refused, and gives a line for each."""
        if len(batch.texts) == 1:
            sentences, refused = admit(batch, self.tokenizer)
            lines = writer([""] if refused else batch.texts, sentences)
            return Written(batch, lines.tobytes(), refused)
        numbers: dict[str, int] = defaultdict(count().__next__)
        order = list(map(numbers.__getitem__, batch.texts))
        texts = list(numbers)
        sentences, refused = admit(Batch(texts), self.tokenizer)
        for fault in refused:
            texts[fault.record] = ""
        lines = repeat_lines(writer(texts, sentences), np.array(order, np.int64))
        if faults := {fault.record: fault for fault in refused}:
            refused = [faults[n]._replace(record=at) for at, n in enumerate(order) if n in faults]
        return Written(batch, lines.tobytes(), sorted(batch.rejections + refused))

    def _as_json(self, texts: list[str], sentences: Sentences) -> Bytes:
        matches = self._values.find(sentences)
        found, text = self._understand(sentences, matches)
        if question := self._question:
            hoped = found.taught
            if self._tagger and text:
                hoped = self._tagger.replies(text, matches, self._values.catalogues, question.slot)
            found = question.answered(
                found, hoped, sentences, texts, matches, lambda rest: self.understand(rest).verdicts
            )
        slots = merge_slots(found, self._name_of_class)
        placed = in_characters(slots, sentences, texts, self.tokenizer)
        values = self._values.read(slots, placed, sentences, texts, matches, self._now)
        brackets = self.brackets(sentences, found.phrases)
        return self._json.write(texts, brackets, found, placed, values)
