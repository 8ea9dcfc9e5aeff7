"""The kernels against an enumeration of every way to mark a short sentence."""

from dataclasses import replace

import numpy as np
import pytest

from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.slots.features import END, INSIDE, START, TEMPLATES
from ablstream.grammar.slots.recall import Taught
from ablstream.grammar.slots.tagger import WEIGHT_UNIT, Tagger
from ablstream.grammar.slots.vocabulary import TaggerVocabulary
from ablstream.learn.slots import crf
from ablstream.learn.slots.questions import SlotQuestions
from ablstream.text.sentences import Sentences

LABELS = 2


def random_case(seed):
    rng, words = np.random.default_rng(seed), list("abc")
    sentences = Sentences.from_words(rng.choice([*words, "z"], n).tolist() for n in (5, 0, 1, 4))
    ends = np.int32([2, 5, 1, 1, 4])
    phrases = Segmentation(
        np.int64([0, 2, 2, 3, 5]), np.int32([0, 2, 0, 0, 1]), ends, rng.integers(3, 6, 5, np.int32)
    )
    classes = rng.integers(2, 5, (4, 3), np.int32)
    vocabulary = TaggerVocabulary(
        np.int32([]), words, [""], classes, words, words, np.int32([3, 5])
    )
    text = vocabulary.text(
        sentences, phrases, np.zeros(4, np.int32), map(vocabulary.describe, sentences.words)
    )
    features = np.unique(crf.features_of(text))[1:]
    labels = np.tile(np.arange(LABELS + 1, dtype=np.int32), len(features))
    untaught = Taught.of([], [])
    sizes = np.full(len(features), LABELS + 1, np.int32)
    weights = rng.integers(-12, 13, len(labels), np.int32)
    return text, Tagger(
        ("p", "q"), vocabulary, np.int32([0]), features, sizes, labels, weights, untaught
    )


def markings(start, stop):
    if start == stop:
        yield ()
        return
    yield from markings(start + 1, stop)
    for end in range(start + 1, stop + 1):
        for label in range(1, LABELS + 1):
            yield from (((start, end, label), *rest) for rest in markings(end, stop))


def scored_markings(tagger, features):
    weights = tagger.weights.reshape(-1, LABELS + 1) * WEIGHT_UNIT
    own = weights[np.searchsorted(tagger.features, features)]
    parts = [own[:, TEMPLATES[:, 0] == part].sum(axis=1) for part in range(3)]
    parts = [part + part[:, :1] for part in parts]
    return {
        marking: sum(
            parts[START][i, y] + parts[INSIDE][i:j, y].sum() + parts[END][j - 1, y]
            for i, j, y in marking
        )
        for marking in markings(0, len(features))
    }


@pytest.mark.parametrize("seed", range(10))
def test_viterbi_and_forward_backward(seed):
    text, tagger = random_case(seed)
    features, (found, _) = crf.features_of(text), tagger.read(text, np.zeros(4, np.int64))
    slots = list(zip(found.starts, found.ends, found.classes + 1, strict=True))
    for sentence in range(4):
        own = features[text.starts[sentence] : text.starts[sentence + 1] - 1]
        scores = scored_markings(tagger, own)
        best = tuple(slots[found.offsets[sentence] : found.offsets[sentence + 1]])
        assert scores[best] == max(scores.values())

        expected, total = np.zeros((len(own), 3, LABELS + 1)), np.exp(list(scores.values())).sum()
        for marking, score in scores.items():
            for i, j, y in marking:
                for places, part in ((i, START), (slice(i, j), INSIDE), (j - 1, END)):
                    expected[places, part, y] += np.exp(score) / total
        room = crf._Room.of(5, tagger.table[1].shape[1])
        crf._find_chances(own.copy(), *tagger.table, LABELS, room)
        assert np.allclose(room.chances[: len(own), :, : LABELS + 1], expected, atol=1e-4)


def test_extreme_weights_give_chances_all_the_same():
    text, tagger = random_case(0)
    tagger = replace(tagger, weights=tagger.weights * 10_000)
    doubts = crf.doubts(text, *tagger.table, LABELS)
    assert ((doubts >= 0) & (doubts <= 1)).all()


def test_a_context_is_worth_less_once_it_is_asked_about():
    starts, contexts = np.int64([0, 2, 4, 6, 8]), [np.int64([1, 2, 1, 2, 1, 2, 3, 4])]
    questions = SlotQuestions(starts, contexts, np.ones(8, np.float32), np.zeros(5, bool))
    assert questions.worth().tolist() == pytest.approx([1, 1, 1, 1 / 3, 0])
    questions.ask(0)
    assert questions.worth().argmax() == 3
