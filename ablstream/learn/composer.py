"""Compose a snapshot from a model and what people have said: all that an edit has to wait for."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from ablstream.arrays import Bools
from ablstream.grammar.model import Grammar, Graph
from ablstream.grammar.parse import Parser
from ablstream.grammar.segment import Segmenter
from ablstream.grammar.sequences import SequenceModel
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.tagger import Tagger
from ablstream.learn.answers import Answer
from ablstream.learn.coverage import with_coverage
from ablstream.learn.edits import Edits, holding
from ablstream.learn.intents.learner import Intents
from ablstream.learn.intents.questions import choose_questions, slot_questions
from ablstream.learn.model import Model, intent_names
from ablstream.learn.rules.learner import RuleLearner
from ablstream.learn.sequences.editing import edit_sequences
from ablstream.learn.slots.fitting import SlotLearner
from ablstream.text.mentions import with_compounds

T = TypeVar("T")


class Composer:
    """Each step is done again only if what it reads has changed. Not thread-safe."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._slots = SlotLearner(model.utterances, model.grammar, model.left.lexicon)
        self._rules = RuleLearner(model.utterances)
        self._tagger: Tagger | None = None
        self._steps: dict[str, tuple[Any, Any]] = {}

    @property
    def lexicon(self) -> dict[str, Any] | None:
        """The word classes of the last snapshot's tagger, for the next model."""
        return self._slots.lexicon

    def compose(self, edits: Edits, answers: Sequence[Answer], version: int) -> Snapshot:
        model, (edits, answers) = self.model, self._as_learned(edits, answers)
        blocks, intents = edits.blocks, self._intents(edits, answers)
        described = {
            label: replace(intent, keywords=tuple(w for w in intent.keywords if w not in blocks))
            for label, intent in intents.by_id.items()
        }
        grammar = edits.apply(replace(model.grammar, intents=described))
        classifier = None
        if (fitted := intents.classifier) is not None:
            names = [intent.name for intent in grammar.intents.values()]
            classifier = self._step(
                "classifier", (fitted, names, blocks), lambda: fitted.grouped(names).without(blocks)
            )
        segmenter, wording = (
            model.segmenter,
            (edits.pins, blocks, edits.removals, list(grammar.classes)),
        )
        if wording != ({}, (), {}, list(model.grammar.classes)):
            segmenter = self._step("segmenter", wording, partial(Segmenter, grammar))
        self._tagger = tagger = self._slots.fit(answers, grammar, segmenter, blocks)
        grammar = self._rules.add_rules(grammar, intents.of_sentence, tagger, answers, blocks)
        sequences, graph, accepted = self._step(
            "sequences", wording, partial(self._sequences, grammar, edits)
        )
        brackets = self._step("brackets", blocks, lambda: model.brackets.result().without(blocks))
        grammar = replace(grammar, graph=graph)
        parser = Parser(
            model.tokenizer, grammar, brackets, sequences, classifier, tagger, segmenter
        )
        snapshot = Snapshot(
            version,
            model.tokenizer,
            model.sentences,
            grammar,
            brackets,
            sequences=sequences,
            classifier=classifier,
            tagger=tagger,
        )
        snapshot = with_coverage(
            snapshot, parser, model.utterances, intents.of_sentence, accepted, blocks
        )
        vars(snapshot)["parser"] = parser  # ready, so that no request waits for it
        return snapshot

    def suggest(self, edits: Edits, answers: Sequence[Answer], count: int) -> list[list[str]]:
        """The utterances most worth labelling. They are raw, and for the state's owner only."""
        if not len(self.model.utterances):
            return []
        learner = self.model.intents
        answered, points = learner.locate(self._respelled(answers))
        intents, slots = self._intents(*self._as_learned(edits, answers)), None
        if self._tagger or not answers:
            slots = self._slots.questions(self._tagger, intents.of_sentence, answered)
        if slots and answers and not any(answer.intent for answer in answers):
            questions = slot_questions(~answered, slots)
        else:
            questions = choose_questions(learner.space, points, intents.certainty, ~answered, slots)
        chosen = np.fromiter(islice(questions, count), np.int64)
        return list(self.model.utterances.sentences.take(chosen))

    def _as_learned(self, edits: Edits, answers: Sequence[Answer]) -> tuple[Edits, list[Answer]]:
        """Spelled as the stream is, and without the answers that hold a blocked phrase."""
        model = self.model
        answers = self._respelled(answers)
        texts = [" ".join(answer.words) for answer in answers]
        edits = edits.respelled(model.spellings.respell).recognising(model.returned_blocks + texts)
        if edits.blocks:
            typed = set(" ".join([*texts, *edits.pins]).split())
            words = chain(typed, model.utterances.anonymous.words, model.segmenter.known_words)
            widen = partial(with_compounds, edits.blocks, words)
            blocks = self._step("blocks", (edits.blocks, typed), widen)
            edits = replace(edits, blocks=tuple(sorted(blocks)))
        blocked = holding(texts, edits.blocks)
        return edits, [a for a, text in zip(answers, texts, strict=True) if text not in blocked]

    def _respelled(self, answers: Sequence[Answer]) -> list[Answer]:
        respell = self.model.spellings.respell
        return [replace(a, words=tuple(respell(" ".join(a.words)).split())) for a in answers]

    def _intents(self, edits: Edits, answers: list[Answer]) -> Intents:
        learner = self.model.intents
        said = [(answer.words, answer.intent) for answer in answers if answer.intent]
        given = intent_names(edits)
        if not said and given.keys() <= {int(label[1:]) for label in learner.untaught.by_id}:
            return learner.untaught
        return self._step("intents", (said, given), partial(learner.fit, answers, given))

    def _sequences(
        self, edited: Grammar, edits: Edits
    ) -> tuple[SequenceModel | None, Graph, Bools]:
        """The edited sequence model, its graph, and which utterances of the sample it accepts."""
        if self.model.sequences is None:
            return None, edited.graph, np.zeros(0, bool)
        (learned, graph), sample = self.model.sequences.result(), self.model.utterances.anonymous
        before = replace(self.model.grammar, graph=graph)
        sequences, graph = edit_sequences(learned, before, edited, edits.blocks)
        accepted = learned.accepted.copy()
        if edited_words := set(" ".join([*edits.pins, *edits.blocks]).split()):
            marked = np.array([word in edited_words for word in sample.words])
            affected = np.flatnonzero(sample.holding(marked))
            accepted[affected] = sequences.score(sample.take(affected)) >= sequences.threshold
        return sequences, graph, accepted

    def _step(self, name: str, inputs: Any, work: Callable[[], T]) -> T:
        if name not in self._steps or self._steps[name][0] != inputs:
            self._steps[name] = inputs, work()
        return self._steps[name][1]
