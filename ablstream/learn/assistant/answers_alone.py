"""What the answers say with no stream: a classifier over hashed words, pairs and letter groups."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Int64s, tally
from ablstream.grammar.intents.assistant_kernels import VETO_BIAS
from ablstream.grammar.intents.hashed_features import KIND_BITS, KINDS, LETTERS, HashedFeatures
from ablstream.grammar.intents.linear import Linear
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.regression import Rows, fit_logistic, fit_softmax, likeliest_cells
from ablstream.text.sentences import Sentences


class AnswerModel(NamedTuple):
    features: HashedFeatures
    rows: Rows  # of the lessons
    linear: Linear

    def rows_of(self, sentences: Sentences) -> Rows:
        return _rows(self.features, sentences, self.rows.scales)


def fit_answers(lessons: Lessons) -> AnswerModel:
    """Unknown features count in an utterance's length, so that a strange one is near no name."""
    features, size = HashedFeatures.of_answers(lessons.shown, lessons.codes), len(lessons.names)
    rows = known_rows(features, lessons.shown)
    held = rows.held()
    spread = np.bincount(held.indices, minlength=len(features))
    rarity = 1 + np.log((1 + len(lessons)) / (1 + spread))
    scales = rarity * np.take(tuning.KIND_WEIGHTS, features.hashes & KIND_BITS)
    rows = rows._replace(scales=scales.astype(np.float32))

    labels = lessons.labels
    cells = likeliest_cells((indicator(labels, size + 1).T @ held).T.tocsr(), labels)
    # How many answers a name has says little of how often it is asked for.
    totals = tally(labels, lessons.weights, size)
    repeats = tuning.ANSWER_LESSONS * lessons.weights * np.sqrt(totals.mean() / totals[labels])
    epoch = np.arange(len(labels)).repeat(np.rint(repeats).astype(int).clip(1))
    hard = labels[:, None], np.ones((len(labels), 1))
    return AnswerModel(features, rows, fit_softmax(rows, cells, *hard, epoch, tuning.OF_NAMES))


def fit_veto(model: AnswerModel, lessons: Lessons, refused: int, wanted: Sentences) -> Linear:
    """The words that set the answers of the name `refused` apart from the others, and `wanted`.

    "Do not order a pizza" differs from a real order by two words, which then outweigh any request.
    """
    scales = (model.features.hashes & KIND_BITS != LETTERS) & (model.features.hashes >= KINDS)
    rows = model.rows.followed_by(model.rows_of(wanted))._replace(scales=scales.astype(np.float32))
    held, is_refused = rows.held(), np.pad(lessons.labels == refused, (0, len(wanted)))
    cues = is_refused @ held
    cells = csr_array(
        (np.ones(cues.sum()), np.full(cues.sum(), len(lessons.names)), np.append(0, cues.cumsum())),
        shape=(len(cues), len(lessons.names) + 1),
    )
    against, examples = np.flatnonzero((held @ cues) & ~is_refused), np.flatnonzero(is_refused)
    epoch: Int64s = np.append(against, np.resize(examples, max(len(examples), len(against) // 10)))
    labels = np.zeros(len(is_refused), np.int32)
    return fit_logistic(rows, cells, labels, is_refused, epoch, tuning.OF_VETO, VETO_BIAS)


def known_rows(features: HashedFeatures, sentences: Sentences) -> Rows:
    """They hold no feature that stands for the unknown ones."""
    return _rows(features, sentences, (features.hashes >= KINDS).astype(np.float32))


def _rows(features: HashedFeatures, sentences: Sentences, scales: Float32s) -> Rows:
    found, starts = features.of(sentences)
    return Rows(found, starts[sentences.starts], scales)
