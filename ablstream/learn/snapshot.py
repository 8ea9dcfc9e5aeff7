"""From evidence to a snapshot, in two stages.

Learning reads the evidence, and takes seconds. Composing adds what people have said, and is all
that an edit or an answer has to wait for.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ablstream.brackets.context import ContextModel
from ablstream.grammar.segment import Segmenter
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.tagger import Tagger
from ablstream.learn.answers import Answer
from ablstream.learn.brackets.statistics import learn_brackets
from ablstream.learn.coverage import measure
from ablstream.learn.edits import Edits, holding
from ablstream.learn.hashed_blocks import returned_blocks
from ablstream.learn.induce import induce_grammar
from ablstream.learn.intents.discovery import Assignments
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.learner import IntentLearner, Intents
from ablstream.learn.intents.questions import choose_questions, slot_questions
from ablstream.learn.sequences.editing import edit_sequences
from ablstream.learn.sequences.model import learn_sequences
from ablstream.learn.slots.fitting import SlotLearner
from ablstream.learn.utterances import Utterances
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.evidence import Evidence

T = TypeVar("T")

_NO_INTENTS = Intents({}, None, np.zeros(0, np.int32), np.zeros(0, np.float32))


class Previous(NamedTuple):
    """What the last learning left for this one."""

    classes: dict[str, Any] | None = None
    intents: dict[str, Any] | None = None
    brackets: ContextModel | None = None


class Model:
    """All that was learned from one piece of evidence. It holds a sample, so it stays at home."""

    def __init__(
        self,
        evidence: Evidence,
        previous: Previous,
        edits: Edits,
        ids: IntentIds,
        tokenizer: Tokenizer,
        seed: int,
    ) -> None:
        self._tokenizer, self._sentences = tokenizer, int(evidence.counts[0])
        self._steps: dict[str, tuple[Any, Any]] = {}
        self._returned_blocks = returned_blocks(edits, evidence)
        self._grammar, classes = induce_grammar(evidence, previous.classes, edits, seed)
        segmenter = Segmenter(self._grammar)
        self._utterances = Utterances.read(evidence, segmenter)
        self._slots = SlotLearner(self._utterances, self._grammar)
        self._sequences = None
        self._tagger: Tagger | None = None
        self._intents, assignments = None, Assignments.from_dict(previous.intents)
        if len(self._utterances):
            kept = set(_intent_names(edits))
            self._intents = IntentLearner(
                self._utterances, self._grammar, segmenter, assignments, ids, kept, seed
            )
            self._sequences, graph = learn_sequences(
                evidence, self._utterances, self._grammar, self._intents.clusters.labels, seed
            )
            self._grammar = replace(self._grammar, graph=graph)
        assignments = self._intents.assignments if self._intents else Assignments()
        self._brackets = learn_brackets(evidence, previous.brackets)
        self.left = Previous(classes, assignments.to_dict(), self._brackets)

    def has(self, label: str) -> bool:
        """Whether there is a class or an intent with this id."""
        numbers = self._intents.numbers if self._intents else ()
        return label in self._grammar.classes or (label[0] == "i" and int(label[1:]) in numbers)

    def compose(self, edits: Edits, answers: Sequence[Answer], version: int) -> Snapshot:
        """Not thread-safe. Each step is done again only if what it reads has changed."""
        edits = edits.recognising(self._returned_blocks)
        intents = self._fit_intents(edits, answers := _unblocked(answers, edits))
        described = {
            label: replace(
                intent, keywords=tuple(w for w in intent.keywords if w not in edits.blocks)
            )
            for label, intent in intents.by_id.items()
        }
        grammar = edits.apply(replace(self._grammar, intents=described))
        sequences, wording = self._sequences, (edits.pins, edits.blocks, edits.removals)
        if sequences is not None:
            edit = partial(edit_sequences, sequences, self._grammar, grammar, edits.blocks)
            sequences, graph = self._step("sequences", wording, edit)
            grammar = replace(grammar, graph=graph)
        names = [intent.name for intent in grammar.intents.values()]
        classifier = intents.classifier and intents.classifier.grouped(names).without(edits.blocks)
        self._tagger = tagger = self._slots.fit(answers, grammar, Segmenter(grammar), edits.blocks)
        snapshot = Snapshot(
            version,
            self._tokenizer,
            self._sentences,
            grammar,
            self._step("brackets", edits.blocks, lambda: self._brackets.without(edits.blocks)),
            sequences=sequences,
            classifier=classifier,
            tagger=tagger,
        )
        return measure(snapshot, self._utterances, intents.of_sentence, edits.blocks)

    def suggest(self, edits: Edits, answers: Sequence[Answer], count: int) -> list[list[str]]:
        """The utterances most worth labelling. They are raw, and for the state's owner only."""
        if self._intents is None:
            return []
        answered, points = self._intents.locate(answers)
        intents, slots = self._fit_intents(edits, _unblocked(answers, edits)), None
        if self._tagger or not answers:
            slots = self._slots.questions(self._tagger, intents.of_sentence, answered)
        if slots and answers and not any(answer.intent for answer in answers):
            questions = slot_questions(~answered, slots)
        else:
            sample = self._intents.clusters.points
            questions = choose_questions(sample, points, intents.certainty, ~answered, slots)
        return list(
            self._utterances.sentences.take(np.fromiter(islice(questions, count), np.int64))
        )

    def _fit_intents(self, edits: Edits, answers: Sequence[Answer]) -> Intents:
        if (learner := self._intents) is None:
            return _NO_INTENTS
        given = _intent_names(edits)
        return self._step(
            "intents", (answers, answers and given), lambda: learner.fit(answers, given)
        )

    def _step(self, name: str, inputs: Any, work: Callable[[], T]) -> T:
        if name not in self._steps or self._steps[name][0] != inputs:
            self._steps[name] = inputs, work()
        return self._steps[name][1]


def _intent_names(edits: Edits) -> dict[int, str]:
    return {int(label[1:]): name for label, name in edits.names.items() if label[0] == "i"}


def _unblocked(answers: Sequence[Answer], edits: Edits) -> tuple[Answer, ...]:
    blocked = holding((" ".join(answer.words) for answer in answers), edits.blocks)
    return tuple(answer for answer in answers if " ".join(answer.words) not in blocked)
