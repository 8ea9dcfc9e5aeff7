"""Compose a snapshot from a model and what people have said: all that an edit has to wait for."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, islice
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.hashing import hash_utterances
from ablstream.grammar.intents.assistant import Assistant
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.model import OUT_OF_SCOPE, Grammar
from ablstream.grammar.parse import Parser
from ablstream.grammar.slots.tagger import Tagger
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.answers import Answer
from ablstream.learn.assistant.further import further_assistant
from ablstream.learn.assistant.learner import AssistantLearner
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.assistant.questions import (
    Choice,
    Likeness,
    choose_questions,
    draw,
    slot_questions,
)
from ablstream.learn.assistant.tuning import PLENTY, SUBSAMPLE
from ablstream.learn.coverage import with_coverage
from ablstream.learn.edits import Edits, holding
from ablstream.learn.listing import Listing, list_intents
from ablstream.learn.memo import NOTHING, Memo
from ablstream.learn.model import Model
from ablstream.learn.rules.learner import with_rules
from ablstream.learn.sequences.editing import edit_sequences
from ablstream.learn.slots.fitting import SlotLearner, among, further_tagger
from ablstream.learn.slots.lexicon import Lexicon
from ablstream.learn.threads import together
from ablstream.learn.topics import with_topics
from ablstream.text.mentions import with_compounds
from ablstream.text.sentences import Sentences

_WHOLE_FIT = object()  # in place of a name, for what cannot be taught further


class _Intents(NamedTuple):
    learner: AssistantLearner | None
    assistant: Assistant | None
    ids: dict[str, int]  # of the names that it knows
    listing: Listing
    fitted: int = 0  # how many of the answers it was fitted to


class Composer:
    """Its steps are kept in the model's memo. Not thread-safe."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._memo, self._pooling = model.memo, Lock()
        self._slots = SlotLearner(model.utterances, model.grammar, model.left.lexicon)
        self._tagger: Tagger | None = None
        self.lexicon: Lexicon | None = None  # that tagger's word classes, for the next model

    def compose(
        self, edits: Edits, answers: Sequence[Answer], version: int, last: Grammar | None = None
    ) -> Snapshot:
        """Topics continue those of the `last` snapshot."""
        model, (edits, answers) = self.model, self._as_learned(edits, answers)
        blocks, grammar, segmenter = edits.blocks, edits.apply(model.grammar), model.segmenter
        wording = edits.pins, blocks, edits.removals, list(grammar.classes)
        if wording != ({}, (), {}, list(model.grammar.classes)):
            edited = partial(Segmenter, grammar)
            segmenter = self._memo.get("segmenter", (segmenter, wording), edited, NOTHING)
        fitted = self._fitted(answers, _slot_names)
        (_, assistant, ids, listing, _), (tagger, lexicon) = together(
            partial(self._fit_assistant, edits, answers),
            partial(self._fit_tagger, fitted, answers[len(fitted) :], segmenter, wording, blocks),
        )
        phrases = model.phrases.result()
        allowed = self._memo.get("allowed", blocks, partial(phrases.allowed, blocks))
        measure = partial(phrases.wording_shares, model.discovery.valued)
        shares = self._memo.get("wording shares", None, measure)
        grammar = with_topics(grammar, listing, phrases, allowed, shares, last, model.intent_ids)
        whole = listing.classifier, assistant, blocks
        classifier, assistant = self._memo.get("blocked", whole, partial(_without, *whole))
        self.lexicon, names = lexicon, [i.name for i in grammar.intents.values()]
        hashes = self._memo.each("hashes", answers, _hashes, NOTHING)
        if tagger:
            taught = tagger, fitted, answers, hashes, names
            tagger = self._memo.get("tagging", taught, partial(among, *taught), NOTHING)
        self._tagger = tagger
        inputs = answers, hashes, ids
        recall = self._memo.get("recall", inputs, partial(_recall, *inputs), NOTHING)
        pool = self._pool(answers)
        grammar = with_rules(grammar, pool, listing.of_sentence, self._memo, tagger, blocks)
        sequences, accepted = self._memo.get(
            "edited sequences", wording, partial(edit_sequences, model, grammar, edits)
        )
        brackets = self._memo.get(
            "edited brackets", blocks, lambda: model.brackets.result().without(blocks)
        )
        blocked = edits.values, blocks, edits.hashed_blocks
        values = self._memo.get("values", blocked, edits.unblocked_values, NOTHING)
        models = sequences, classifier, tagger, assistant, recall, values
        snapshot = Snapshot(
            version, model.tokenizer, model.sentences, grammar, brackets, 0.0, [], [], *models
        )
        parser = Parser(snapshot, segmenter)
        snapshot = with_coverage(
            snapshot,
            parser,
            model.utterances,
            listing.of_sentence,
            listing.counted,
            accepted,
            blocks,
        )
        vars(snapshot)["parser"] = parser  # ready, so that no request waits for it
        return snapshot

    def suggest(self, edits: Edits, answers: Sequence[Answer], choice: Choice) -> list[list[str]]:
        """The utterances most worth labelling. They are raw, and for the state's owner only."""
        if not len(utterances := self.model.utterances):
            return []
        learner, _, _, listing, _ = self._intents(*self._as_learned(edits, answers))
        answered = utterances.among(answer.words for answer in self._respelled(answers))
        open_ = ~answered & ~utterances.among(words.split(" ") for words in choice.skipped)
        if choice.aim:
            aimed = np.append(np.isin(list(listing.intents), choice.aim), False)[listing.counted]
            if choice.aim[0] not in listing.intents:
                aimed[self.model.discovery.members(choice.aim[0])] = True
            open_ &= aimed
        if choice.random or not open_.any():
            # People correct an intent's examples, so those must not be the first to be checked.
            drawn = draw(open_, utterances.traffic, seed=bool(choice.aim))
            return list(utterances.sentences.take(drawn[: choice.size]))
        slots = None
        if self._tagger or not answers:
            slots = self._slots.questions(self._tagger, listing.guessed, answered)
        if slots and answers and not any(answer.intent for answer in answers):
            questions = slot_questions(open_, slots)
        else:
            likeness = self._memo.get("likeness", None, partial(Likeness, self.model.discovery))
            labelling = learner.labelling if learner else None
            questions = choose_questions(likeness, labelling, open_, utterances.traffic, slots)
        chosen = np.fromiter(islice(questions, choice.size), np.int64)
        return list(utterances.sentences.take(chosen))

    def lessons(self, edits: Edits, answers: Sequence[Answer]) -> Lessons | None:
        """What the names are learned from, if there are any."""
        learner = self._intents(*self._as_learned(edits, answers)).learner
        return learner.lessons if learner else None

    def _fitted(self, answers: list[Answer], names: Callable[[Answer], list[Any]]) -> list[Answer]:
        """Those that a model is fitted to. Of thousands, the newest few may be taught it further.

        Each of their `names` must have plenty of other answers, and not need a whole fit.
        """
        reading = NOTHING._replace(traffic=len(answers), tolerance=1 / SUBSAMPLE)
        if found := self._memo.find(names, None, reading):
            fitted, plentiful = found
            if answers[: len(fitted)] == fitted and all(
                plentiful.issuperset(names(new)) for new in answers[len(fitted) :]
            ):
                return fitted
        counts = Counter(chain.from_iterable(map(names, answers)))
        plentiful = {name for name, count in counts.items() if count >= PLENTY} - {_WHOLE_FIT}
        self._memo.keep(names, None, (answers, plentiful), reading)
        return answers

    def _fit_assistant(self, edits: Edits, answers: list[Answer]) -> _Intents:
        intents = self._intents(edits, answers)
        if not (intents.assistant and any(answer.intent for answer in answers[intents.fitted :])):
            return intents
        fitted = intents.assistant, list(intents.ids)

        def further() -> Assistant:
            lessons = Lessons.gather(self._pool(answers), {}, intents.fitted)
            return further_assistant(*fitted, lessons, self.model)

        assistant = self._memo.get("further assistant", (fitted, answers), further, NOTHING)
        return intents._replace(assistant=assistant)

    def _fit_tagger(
        self,
        fitted: list[Answer],
        new: list[Answer],
        segmenter: Segmenter,
        wording: object,
        blocks: tuple[str, ...],
    ) -> tuple[Tagger | None, Lexicon | None]:
        if not any(answer.slots for answer in fitted):
            return None, None
        inputs, stream = (self.model.segmenter, wording, fitted), self.model.stream
        fit = partial(self._slots.fit, segmenter=segmenter, blocks=blocks)
        tagger, lexicon = self._memo.get("tagger", inputs, lambda: fit(self._pool(fitted)), stream)
        further = partial(further_tagger, tagger, fitted, new, segmenter)
        return self._memo.get("further tagger", (tagger, new), further, NOTHING), lexicon

    def _pool(self, answers: list[Answer]) -> Pool:
        count = partial(Pool.count, answers, self.model.utterances)
        with self._pooling:  # the intents and the tagger ask at once
            return self._memo.get("pool", answers, count)

    def _as_learned(self, edits: Edits, answers: Sequence[Answer]) -> tuple[Edits, list[Answer]]:
        """Spelled as the stream is, and without the answers that hold a blocked phrase."""
        model = self.model
        answers, edits = self._respelled(answers), edits.respelled(model.spellings.respell)
        if not (edits.blocks or edits.hashed_blocks):
            return edits, answers
        texts = [" ".join(answer.words) for answer in answers]
        typical = [text for examples in edits.examples.values() for text in examples]
        edits = edits.recognising(model.returned_blocks + texts + typical)
        if edits.blocks:
            typed = set(" ".join([*texts, *typical, *edits.pins]).split())
            words = chain(typed, model.utterances.anonymous.words, model.segmenter.known_words)
            widen = partial(with_compounds, edits.blocks, words)
            blocks = self._memo.get("blocks", (edits.blocks, typed), widen)
            edits = replace(edits, blocks=tuple(sorted(blocks)))
        blocked = holding(chain(texts, *edits.examples.values()), edits.blocks)
        edits = edits.with_examples(lambda text: text not in blocked)
        return edits, [a for a, text in zip(answers, texts, strict=True) if text not in blocked]

    def _respelled(self, answers: Sequence[Answer]) -> list[Answer]:
        respell = self.model.spellings.respell

        def respelled(new: list[Answer]) -> Iterator[Answer]:
            other = {w for w in {w for a in new for w in a.words} if respell(w) != w}
            for a in new:
                is_same = other.isdisjoint(a.words)
                yield a if is_same else replace(a, words=tuple(map(respell, a.words)))

        return self._memo.each("respelled", list(answers), respelled)

    def _intents(self, edits: Edits, answers: list[Answer]) -> _Intents:
        given, answers = edits.intent_names, self._fitted(answers, _intent_names)
        named = answers if given or any(answer.intent for answer in answers) else []
        inputs = named, given, edits.examples
        intents = self._memo.get("intents", inputs, partial(self._learn_intents, *inputs))
        return intents._replace(fitted=len(answers))

    def _learn_intents(
        self, answers: list[Answer], given: dict[int, str], examples: dict[str, list[str]]
    ) -> _Intents:
        model, typical = self.model, defaultdict[str, list[tuple[str, ...]]](list)
        for number, name in given.items():
            typical[name] += (tuple(text.split(" ")) for text in examples.get(f"i{number}", ()))
        learner, assistant, id_of = None, None, {}
        names, scores = dict(given), np.zeros(len(model.utterances), np.float32)
        if any(answer.intent for answer in answers) or any(typical.values()):
            lessons = Lessons.gather(self._pool(answers), typical)
            ids = np.array([model.intent_ids.of_name(name, given) for name in lessons.names])
            names.update(zip(ids.tolist(), lessons.names, strict=True))
            # The memo keeps it, and a cycle would keep each old model until Python looks for those.
            learner = AssistantLearner(lessons, replace(model, memo=Memo()))
            inputs = model.discovery.classifier, answers, typical, ids.tolist()
            assistant = self._memo.get("assistant", inputs, partial(learner.fit, ids), model.stream)
            id_of = dict(zip(lessons.names, ids.tolist(), strict=True))
            scores = model.sequences.result().scores
        held = model.phrases.result().held
        listing = list_intents(
            model.utterances, held, model.discovery, assistant, scores, names, model.intent_ids
        )
        return _Intents(learner, assistant, id_of, listing)


def _intent_names(answer: Answer) -> list[object]:
    return [_WHOLE_FIT if answer.intent == OUT_OF_SCOPE else answer.intent]  # for the veto


def _slot_names(answer: Answer) -> list[object]:
    return [_WHOLE_FIT] if answer.cuts else [name for *_, name in answer.slots or ()]  # for affixes


def _hashes(answers: list[Answer]) -> list[int]:
    return hash_utterances(Sentences.from_words(answer.words for answer in answers)).tolist()


def _recall(answers: list[Answer], hashes: list[int], ids: dict[str, int]) -> Recall | None:
    intents = [answer.intent for answer in answers]
    named = compress(hashes, intents), (ids[name] for name in intents if name)
    return Recall.of(*named) if ids else None


def _without(
    classifier: Classifier | None, assistant: Assistant | None, blocks: tuple[str, ...]
) -> tuple[Classifier | None, Assistant | None]:
    if not (classifier and blocks):
        return classifier, assistant
    features, kept = classifier.features.without(blocks)
    classifier = Classifier(features, classifier.linear.with_features(kept), classifier.ids)
    return classifier, assistant and assistant.with_features(kept)
