"""Fit a tagger to answers, with the word classes and phrase classes of the stream as features."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from math import ceil
from typing import Any

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.hashing import hash_word
from ablstream.grammar.model import Grammar
from ablstream.grammar.slots.features import END, INSIDE, START, Text
from ablstream.grammar.slots.recall import Marking, Taught
from ablstream.grammar.slots.tagger import WEIGHT_UNIT, Tagger
from ablstream.grammar.slots.vocabulary import PREFIX_LETTERS, SUFFIX_LETTERS, TaggerVocabulary
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.answers import Answer
from ablstream.learn.assistant.tuning import SUBSAMPLE
from ablstream.learn.slots import tuning
from ablstream.learn.slots.affixes import learn_affixes
from ablstream.learn.slots.crf import doubts, fit_crf, fit_crf_further
from ablstream.learn.slots.lexicon import Lexicon, read_lexicon
from ablstream.learn.slots.questions import SlotQuestions
from ablstream.learn.slots.roles import exchanged, swapped
from ablstream.learn.utterances import Utterances
from ablstream.text.mentions import with_compounds
from ablstream.text.privacy import PUBLIC_VOICES, is_code
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold
from ablstream.text.word_shapes import shape_of

Labelled = Counter[tuple[str, str]]  # the uses of a folded word in a slot, or in "" for none


class SlotLearner:
    """Kept between batches of answers. What it reads from the sample, it reads when first asked."""

    def __init__(
        self, utterances: Utterances, grammar: Grammar, kept: dict[str, Any] | None = None
    ) -> None:
        """`kept` is the `lexicon` of the last tagger, which an earlier stream may have given."""
        self._utterances, self._reading = utterances, grammar.reading
        self._kept = Lexicon.from_dict(kept) if kept else None

    def fit(
        self, pool: Pool, segmenter: Segmenter, blocks: Collection[str] = ()
    ) -> tuple[Tagger, Lexicon]:
        """Some answer must mark a slot. The segmenter is the snapshot's. `among` adds recall."""
        public = set(map(fold, pool.public_words))
        answers = _with_slots(pool.answers)
        examples = [*answers, *swapped(answers), *exchanged(answers)]
        sentences = Sentences.from_words(answer.words for answer in examples)
        phrases, labelled = segmenter.segment(sentences), _labelled_words(answers)
        lexicon = self._lexicon(labelled, blocks)
        vocabulary = _vocabulary(labelled, public, lexicon, phrases)
        intents = _values(answers, [answer.intent for answer in examples])
        known = np.fromiter(map(vocabulary.knows, sentences.words), bool)
        text = vocabulary.text(
            sentences, phrases, intents, vocabulary.describe_public(sentences, known)
        )
        names = sorted({name for answer in answers for *_, name in answer.slots or ()})
        weights = _stored(*fit_crf(text, _wanted(text, _marked(examples, names)), len(names)))
        wording = {word for word, _ in labelled} - {word for word, label in labelled if label}
        hashes = tuple(sorted({hash_word(word) for word in wording if not is_code(word)}))
        model = tuple(names), vocabulary, np.zeros(1, np.int32)
        return Tagger(*model, *weights, Taught.of((), ()), learn_affixes(answers), hashes), lexicon

    def questions(self, tagger: Tagger | None, intent_of: Int32s, answered: Bools) -> SlotQuestions:
        sample, (lexicon, rows) = self._utterances, self._sample
        starts = sample.sentences.starts[: SUBSAMPLE + 1]
        units = rows[: starts[-1]].astype(np.int64)
        if tagger:
            text = tagger.text(sample.sentences, sample.phrases, intent_of, sample.public_words)
            text = text._replace(starts=starts, text=text.text[: starts[-1]])
            doubt = doubts(text, *tagger.table, len(tagger.names))
        else:  # before any answer, values are likelier among the rarer words
            doubt = ((units > 0) / np.bincount(units)[units] ** tuning.RARITY).astype(np.float32)
        _, cluster, usual = lexicon.classes[units].T.astype(np.int64)
        intents = np.repeat(intent_of[: len(starts) - 1], np.diff(starts)).astype(np.int64)
        beside = (cluster * len(lexicon.classes) + np.roll(units, side) for side in (1, -1))
        within = intents * lexicon.unused_class + usual
        return SlotQuestions(starts, [units, *beside, within], doubt, answered)

    def _lexicon(self, labelled: Labelled, blocks: Collection[str]) -> Lexicon:
        lexicon, kept = self._sample[0], self._kept
        if kept:
            public = lexicon.rows.keys() | kept.rows
            lexicon = lexicon.or_else(kept, sorted(pair for pair in labelled if pair[0] in public))
        if blocks:
            blocked = set(map(fold, with_compounds(blocks, lexicon.words)))
            lexicon = lexicon.without(lambda word: fold(word) in blocked)
        return lexicon

    @cached_property
    def _sample(self) -> tuple[Lexicon, Int32s]:
        return read_lexicon(self._utterances, self._reading)


def further_tagger(
    tagger: Tagger, fitted: Sequence[Answer], new: Sequence[Answer], segmenter: Segmenter
) -> Tagger:
    """The tagger of the `fitted` answers, taught a few more. No private word gains a weight."""
    if not (new := _with_slots(new)):
        return tagger
    fitted, vocabulary = _with_slots(fitted), tagger.vocabulary
    earlier, public = fitted[:: ceil(len(fitted) / SUBSAMPLE)], set(map(fold, vocabulary.words))
    examples = [*earlier, *new, *exchanged(new)]
    sentences = Sentences.from_words(answer.words for answer in examples)
    known = np.array([fold(word) in public for word in sentences.words])
    intents = _values(fitted, [answer.intent for answer in examples])
    described = vocabulary.describe_public(sentences, known)
    text = vocabulary.text(sentences, segmenter.segment(sentences), intents, described)
    wanted = _wanted(text, _marked(examples, tagger.names))
    features, sizes, labels, weights = _stored(*fit_crf_further(tagger, text, wanted, len(earlier)))
    return replace(tagger, features=features, sizes=sizes, labels=labels, weights=weights)


def among(
    tagger: Tagger,
    fitted: Sequence[Answer],
    answers: Sequence[Answer],
    hashes: list[int],
    names: list[str | None],
) -> Tagger:
    """The tagger of the `fitted` answers, to recall `answers` among intents with these names."""
    says = list(map(_says_slots, answers))
    taught = Taught.of(compress(hashes, says), _marked(compress(answers, says), tagger.names))
    return replace(tagger, intents=_values(_with_slots(fitted), [*names, None]), taught=taught)


def _marked(answers: Iterable[Answer], names: Sequence[str]) -> list[Marking]:
    number = {name: index for index, name in enumerate(names)}
    return [tuple([(i, j, number[n]) for i, j, n in a.slots]) if a.slots else () for a in answers]


def _says_slots(answer: Answer) -> bool:
    return answer.slots is not None and bool(answer.words)


def _with_slots(answers: Iterable[Answer]) -> list[Answer]:
    return list(filter(_says_slots, answers))


def _values(fitted: Iterable[Answer], intents: list[str | None]) -> Int32s:
    """Each intent's value as a feature: a number for those of the `fitted` answers, or else 0."""
    taught = sorted(filter(None, {answer.intent for answer in fitted}))
    values: dict[str | None, int] = {name: value for value, name in enumerate(taught, 1)}
    return np.array([values.get(intent, 0) for intent in intents], np.int32)


def _labelled_words(answers: Sequence[Answer]) -> Labelled:
    spelled: Labelled = Counter()
    for answer in answers:
        labels = [""] * len(answer.words)
        for start, end, name in answer.slots or ():
            labels[start:end] = [name] * (end - start)
        spelled.update(zip(answer.words, labels, strict=True))
    folded: Labelled = Counter()
    for (word, label), uses in spelled.items():
        folded[fold(word), label] += uses
    return folded


def _vocabulary(
    labelled: Labelled, public: set[str], lexicon: Lexicon, phrases: Segmentation
) -> TaggerVocabulary:
    """A private word is hashed, unless it is a code or lies in a slot: then it is unknown."""
    said: Counter[str] = Counter()
    for (word, _), uses in labelled.items():
        said[word] += uses
    taught = {word for word in said if word in public or word in lexicon.rows}
    private = said.keys() - taught - {word for word, label in labelled if label}
    # Only taught words get features of their own, so they take the low numbers.
    words = sorted(taught) + sorted(lexicon.rows.keys() - taught - {""})
    # A shape may hold a letter or two, so one that is private needs as many voices as a word.
    shared = [shape for shape, n in Counter(map(shape_of, said)).items() if n >= PUBLIC_VOICES]
    shapes = sorted({"", *lexicon.shapes, *shared, *map(shape_of, taught)})
    # Set words that are common only in the answers apart from rare ones, which are often values.
    classes = lexicon.classes_of(words, shapes)
    for row, word in enumerate(words[: len(taught)]):
        if said[word] >= PUBLIC_VOICES and word not in lexicon.rows and not shape_of(word):
            classes[row, 0] = lexicon.unused_class
    return TaggerVocabulary(
        np.array(sorted({hash_word(word) for word in private if not is_code(word)}), np.int32),
        words,
        shapes,
        classes,
        sorted({word[:PREFIX_LETTERS] for word in taught}),
        sorted({word[-SUFFIX_LETTERS:] for word in taught}),
        np.unique(phrases.classes),
    )


def _wanted(text: Text, marked: list[Marking]) -> Int32s:
    """[position, part]: its label."""
    wanted = np.zeros((len(text.text), 3), np.int32)
    for first, slots in zip(text.starts.tolist(), marked, strict=False):
        for start, end, name in slots:
            own = wanted[first + start : first + end]
            own[0, START] = own[:, INSIDE] = own[-1, END] = name + 1
    return wanted


def _stored(features: Int32s, fitted: Float32s) -> tuple[Int32s, Int32s, Int32s, Int32s]:
    """As a tagger stores them: the features, how many each has, their labels and their values."""
    weights = np.rint(fitted / WEIGHT_UNIT).astype(np.int32)
    kept = np.abs(weights) >= tuning.SMALLEST_WEIGHT
    sizes, labels = kept.sum(axis=1, dtype=np.int32), np.nonzero(kept)[1].astype(np.int32)
    return features[sizes > 0], sizes[sizes > 0], labels, weights[kept]
