"""Fit a tagger to answers, with the word classes and phrase classes of the stream as features."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.grammar.hashing import hash_utterances, hash_word
from ablstream.grammar.model import Grammar
from ablstream.grammar.segment import Segmenter
from ablstream.grammar.segmentation import Segmentation
from ablstream.grammar.tagger import WEIGHT_UNIT, Tagger, padded
from ablstream.grammar.tagger_features import END, INSIDE, START, Text
from ablstream.grammar.tagger_recall import Taught
from ablstream.grammar.tagger_vocabulary import PREFIX_LETTERS, SUFFIX_LETTERS, TaggerVocabulary
from ablstream.learn.answer_privacy import public_words
from ablstream.learn.answers import Answer
from ablstream.learn.slots.crf import doubts, fit_crf
from ablstream.learn.slots.questions import SlotQuestions
from ablstream.learn.slots.word_clusters import cluster_words
from ablstream.learn.utterances import Utterances
from ablstream.text.privacy import PUBLIC_VOICES, is_code
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold
from ablstream.text.word_shapes import SHAPELESS, shape_of

_SMALLEST_WEIGHT = 2  # in WEIGHT_UNIT; smaller ones are most of the weights, and decide nothing
_WORDS_QUESTIONED = 150_000


class _Units(NamedTuple):
    """The sample's public words, and the shapes that stand for its other words."""

    words: dict[str, int]
    shapes: dict[str, int]
    text: Int32s
    classes: Int32s  # [unit]: its three word classes, from 2. The last row is for no unit at all


class SlotLearner:
    """Kept between batches of answers. What it reads from the sample, it reads when first asked."""

    def __init__(self, utterances: Utterances, grammar: Grammar) -> None:
        self._utterances, self._reading = utterances, grammar.reading
        self._fitted: tuple[Any, Tagger] | None = None

    def fit(
        self,
        answers: Sequence[Answer],
        grammar: Grammar,
        segmenter: Segmenter,
        blocks: Collection[str] = (),
    ) -> Tagger | None:
        """None until an answer marks a slot. The grammar and its segmenter are the snapshot's."""
        if not any(answer.slots for answer in answers):
            return None
        public = set(map(fold, public_words(answers, self._utterances)))
        answers = [answer for answer in answers if answer.slots is not None and answer.words]
        taught = sorted({answer.intent for answer in answers if answer.intent})
        values: dict[str | None, int] = {name: value for value, name in enumerate(taught, 1)}
        sentences = Sentences.from_words(answer.words for answer in answers)
        phrases = segmenter.segment(sentences)
        inputs = (answers, public, set(blocks), phrases.ends.tobytes(), phrases.classes.tobytes())
        if self._fitted is None or self._fitted[0] != inputs:
            vocabulary = self._vocabulary(answers, public, phrases, blocks)
            intents = np.array([values.get(answer.intent, 0) for answer in answers], np.int32)
            known = np.fromiter(map(vocabulary.knows, sentences.words), bool)
            text = vocabulary.text(sentences, phrases, intents, known)
            self._fitted = inputs, _fit(answers, vocabulary, text, hash_utterances(sentences))
        tagger, names = self._fitted[1], [*(i.name for i in grammar.intents.values()), None]
        intents = np.array([values.get(name, 0) for name in names], np.int32)
        if not np.array_equal(intents, tagger.intents):
            self._fitted = inputs, replace(tagger, intents=intents)
        return self._fitted[1]

    def questions(self, tagger: Tagger | None, intent_of: Int32s, answered: Bools) -> SlotQuestions:
        starts = self._utterances.sentences.starts
        starts = starts[: np.searchsorted(starts, _WORDS_QUESTIONED, side="right")]
        units = self._units.text[: starts[-1]].astype(np.int64)
        if tagger is None:
            # Until a slot is taught, values are likelier among the rarer words.
            uses = np.bincount(units)[units].astype(np.float32)
            doubt = np.where(units < len(self._units.words), uses**-0.25, 0.3) * (units > 0)
        else:
            sample = self._utterances
            text = tagger.text(sample.sentences, sample.phrases, intent_of, sample.public_words)
            text = text._replace(starts=starts, text=text.text[: starts[-1]])
            doubt = doubts(text, *tagger.table, len(tagger.names))
        coarse, size = self._units.classes[units, 1].astype(np.int64), len(self._units.classes)
        phrases = self._utterances.phrases
        classes = np.zeros(len(self._units.text), np.int64)
        classes[self._units.text > 0] = np.repeat(phrases.classes, phrases.ends - phrases.starts)
        beside = (coarse * size + np.roll(units, side) for side in (1, -1))
        return SlotQuestions(starts, [units, *beside, classes[: len(units)]], doubt, answered)

    def _vocabulary(
        self,
        answers: Sequence[Answer],
        public: set[str],
        phrases: Segmentation,
        blocks: Collection[str],
    ) -> TaggerVocabulary:
        """A private word is hashed, unless it is a code or lies in a slot: then it is unknown."""
        units, said = self._units, {word for answer in answers for word in answer.words}
        taught = {fold(word): word for word in sorted(said) if fold(word) in public}
        values = {w for a in answers for start, end, _ in a.slots or () for w in a.words[start:end]}
        private = set(map(fold, said)) - public - set(map(fold, values))
        spelled = taught | {fold(word): word for word in units.words}
        # Only taught words get features of their own, so they take the low numbers.
        others = spelled.keys() - taught.keys() - {"", *map(fold, blocks)}
        words = [spelled[key] for key in sorted(taught) + sorted(others)]
        # A shape may hold a letter or two, so one that is private needs as many voices as a word.
        shared = [shape for shape, n in Counter(map(shape_of, said)).items() if n >= PUBLIC_VOICES]
        shapes = sorted({"", *units.shapes, *shared, *map(shape_of, taught)})
        of_shape = {shape: units.shapes.get(shape, -1) for shape in shapes}
        rows = [units.words.get(word) or of_shape.get(shape_of(word), -1) for word in words]
        return TaggerVocabulary(
            np.array(sorted({hash_word(word) for word in private if not is_code(word)}), np.int32),
            words,
            shapes,
            units.classes[[*rows, *of_shape.values()]],
            sorted({word[:PREFIX_LETTERS] for word in taught}),
            sorted({word[-SUFFIX_LETTERS:] for word in taught}),
            np.unique(phrases.classes),
        )

    @cached_property
    def _units(self) -> _Units:
        sentences, public = self._utterances.sentences, self._utterances.public_words
        used = np.bincount(sentences.text, minlength=len(sentences.words)) > 0
        known = np.union1d([0], np.flatnonzero(used & public))
        rare = np.setdiff1d(np.flatnonzero(used), known)
        words = {sentences.words[word]: unit for unit, word in enumerate(known.tolist())}
        # The classes' learner lists only the shapes that so many words share as to give none away.
        shape_kinds = self._reading.get("shapes", {})
        shaped = [shape_of(sentences.words[word]) for word in rare.tolist()]
        shaped = [shape if shape in shape_kinds else "" for shape in shaped]
        shapes = {shape: unit for unit, shape in enumerate(sorted(set(shaped)), len(words))}
        unit_of = np.zeros(len(used), np.int32)
        unit_of[known], unit_of[rare] = np.arange(len(known)), [shapes[each] for each in shaped]
        text, stored = unit_of[sentences.text], self._reading.get("words", {})
        classes = np.ones((len(words) + len(shapes) + 1, 3), np.int32)
        if len(text):
            kinds = [stored.get(word, [SHAPELESS])[0] for word in words]
            kinds += [shape_kinds.get(shape, SHAPELESS) for shape in shapes]
            classes[:-1] = 2 + np.column_stack([kinds, cluster_words(text, len(kinds))])
        return _Units(words, shapes, text, classes)


def _fit(
    answers: Sequence[Answer], vocabulary: TaggerVocabulary, text: Text, hashes: Int64s
) -> Tagger:
    names = sorted({name for answer in answers for _, _, name in answer.slots or ()})
    number = {name: index for index, name in enumerate(names)}
    marked = [[(start, end, number[name]) for start, end, name in a.slots or ()] for a in answers]
    wanted = np.zeros((len(text.text), 3), np.int32)
    for first, slots in zip(text.starts.tolist(), marked, strict=False):
        for start, end, name in slots:
            own = wanted[first + start : first + end]
            own[0, START] = own[:, INSIDE] = own[-1, END] = name + 1
    features, fitted = fit_crf(text, wanted, len(names), padded(len(names)))
    weights = np.rint(fitted / WEIGHT_UNIT).astype(np.int32)
    kept = np.abs(weights) >= _SMALLEST_WEIGHT
    sizes = kept.sum(axis=1, dtype=np.int32)
    return Tagger(
        tuple(names),
        vocabulary,
        np.zeros(1, np.int32),
        features[sizes > 0],
        sizes[sizes > 0],
        np.nonzero(kept)[1].astype(np.int32),
        weights[kept],
        Taught.of(hashes.tolist(), map(tuple, marked)),
    )
