"""From lessons and a sample to an assistant. The stream counts as far as they bear it out."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, tally
from ablstream.grammar.assistant import SIGNALS, Assistant
from ablstream.grammar.intent_features import COLUMNS, WORD
from ablstream.grammar.linear import STEP, Linear
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.grammar.segment import Segmenter
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.answers_alone import AnswerModel, fit_answers, fit_veto
from ablstream.learn.assistant.calibration import Calibration, fitted
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.assistant.self_training import Seeds, label_sample, reached_by
from ablstream.learn.assistant.twins import find_twins
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.intents.learner import Discovery
from ablstream.learn.intents.neighbours import sparse_neighbours
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.regression import Rows, fit_logistic, fit_softmax, likeliest_cells
from ablstream.learn.utterances import Utterances


class Labelling(NamedTuple):
    """What the lessons make of the sample: an entry for each sentence, but for the last two."""

    names: Int32s  # [sentence, place], or -1 where there was no room for it
    chances: Float32s
    signals: Float32s  # of the chance that the first name is right
    twins: csr_array
    seeds: Seeds
    agreement: float

    def support(self, calibration: Calibration) -> Float64s:
        """That chance."""
        logits = self.signals @ calibration.labels[:-1] + calibration.labels[-1]
        return expit(logits) * (self.names[:, 0] >= 0)


@dataclass(frozen=True, eq=False)
class AssistantLearner:
    """For one set of lessons. Each step is taken when it is first needed."""

    lessons: Lessons
    utterances: Utterances
    segmenter: Segmenter
    discovery: Discovery

    def fit(self, ids: Int64s, calibration: Calibration | None = None) -> Assistant:
        """`ids` has one for each name."""
        calibration, lessons = calibration or fitted(), self.lessons
        model, size, wanted = self._answer_model, len(ids), self.utterances.anonymous
        stream = support = Linear.empty(0)
        trust: Float64s = np.zeros(size)
        veto = Linear.empty(len(model.features))
        if labelling := self.labelling:
            first, chance = labelling.names[:, 0], labelling.support(calibration)
            stream, support = self._distil(labelling, chance)
            heard = tally(first + 1, chance >= 0.5, size + 1)[1:]
            share = heard / (heard + tally(lessons.labels, lessons.weights, size))
            odds = share * tuning.MOST_ODDS * labelling.agreement**tuning.DISTRUST
            trust = odds / (1 + odds)
        if OUT_OF_SCOPE in lessons.names:
            refused = lessons.names.index(OUT_OF_SCOPE)
            if labelling:  # but not those for which the refused answers are all that speaks
                wanted = wanted.take(np.flatnonzero((first != refused) | (chance < 0.5)))
            veto = fit_veto(model, lessons, refused, wanted)
        weights, of_priors = np.hsplit(calibration.confidence, [len(SIGNALS)])
        alone, helped = of_priors @ self.priors(calibration).T
        arrays = trust / STEP, (alone + trust * (helped - alone)) / STEP, weights / STEP**2
        steps = (np.rint(array).astype(np.int32) for array in arrays)
        return Assistant(ids, model.features, model.linear, veto, stream, support, *steps)

    def priors(self, calibration: Calibration) -> Float64s:
        """[name, signal]: the log of its lessons, the share of the sample that is named, and 1."""
        totals = tally(self.lessons.labels, self.lessons.weights, 0)
        named = self.labelling.support(calibration).mean() if self.labelling else 0
        return np.column_stack(np.broadcast_arrays(np.log(totals), named, 1))

    @cached_property
    def labelling(self) -> Labelling | None:
        """None if the stream has nothing to lend."""
        if self.discovery.classifier is None:
            return None
        space, seeds, size = self.discovery.space, self._seeds(), len(self.utterances)
        chosen, model = reached_by(seeds, space), self._answer_model
        rows = model.rows_of(self.utterances.anonymous)
        logits = rows.logits(model.linear, chosen, len(self.lessons.names))
        *columns, agreement = label_sample(seeds, space, chosen, logits)
        names, chances, signals = (np.full((size, c.shape[1]), -1, c.dtype) for c in columns)
        names[chosen], chances[chosen], signals[chosen] = columns

        vectors = space.vectors
        answered = (indicator(self.lessons.labels, logits.shape[1]).T @ self._vectors.held).tocsr()
        hidden = (
            self.discovery.valued | ~self.utterances.public_words[self.utterances.sentences.text]
        )
        words = np.where(hidden, -1, vectors.found[:, WORD])
        twins = find_twins(
            words, vectors.starts, names[:, 0], answered[:, : vectors.features.firsts[1]]
        )
        signals = np.column_stack([signals, twins.sum(axis=1).clip(max=1)])
        return Labelling(names, chances, signals, twins, seeds, agreement)

    @cached_property
    def _answer_model(self) -> AnswerModel:
        return fit_answers(self.lessons)

    @cached_property
    def _vectors(self) -> Vectors:
        """The lessons, with the sample's features."""
        phrases = self.segmenter.segment(self.lessons.typed)
        return self.discovery.space.vectors.of(self.lessons.shown, phrases)

    def _seeds(self) -> Seeds:
        """A lesson lies where the sample has it, and among the sentences that are most like it."""
        lessons, vectors = self.lessons, self._vectors
        chosen = np.arange(len(lessons))
        if len(chosen) > tuning.MOST_SEEDS:
            chosen = np.sort(np.random.default_rng(0).permutation(chosen)[: tuning.MOST_SEEDS])
        rows, size = vectors.matrix[chosen], len(self.utterances)
        known = np.add.reduceat(vectors.found[:, WORD] > 0, vectors.starts[:-1])
        places = sparse_neighbours(rows, self.discovery.space.vectors.matrix)
        places = places.multiply((known / lessons.typed.lengths)[chosen, None]).astype(np.float32)
        itself = self.utterances.find(lessons.typed)[chosen]
        places = places.maximum(indicator(itself + 1, size + 1)[:, 1:])
        labels = indicator(lessons.labels[chosen], len(lessons.names))
        labels.data *= lessons.weights[chosen]
        return Seeds(rows, labels, places.tocsr())

    def _distil(self, labelling: Labelling, support: Float64s) -> tuple[Linear, Linear]:
        """Models of the sample's public features: for its labels, and for how far they hold."""
        sample, own, lessons = self.discovery.space.vectors, self._vectors, self.lessons
        size, first = len(lessons.names), labelling.names[:, 0]
        starts = np.append(sample.starts, sample.starts[-1] + own.starts[1:])
        rows = Rows(np.append(sample.found, own.found), COLUMNS * starts, sample.scales, COLUMNS)
        counts = self.utterances.public_counts(sample.held, first % (size + 1), size + 1)
        counts = counts[:, :size] + (indicator(lessons.labels, size).T @ own.held).T
        cells = likeliest_cells(counts.tocsr(), np.append(first[first >= 0], lessons.labels))
        shared = csr_array(sample.scales[:, None])

        places = labelling.names.shape[1]
        names = np.vstack([labelling.names.clip(0), lessons.labels[:, None].repeat(places, axis=1)])
        chances = np.vstack([labelling.chances, np.full((len(lessons), places), 1 / places)])
        repeats = np.rint(tuning.ANSWER_LESSONS * lessons.weights).astype(int)
        taught, heard = (
            len(first) + np.arange(len(lessons)).repeat(repeats),
            self.utterances.lessons,
        )
        labelled, everything = np.append(heard[first[heard] >= 0], taught), np.append(heard, taught)
        support = np.append(support, np.ones(len(lessons)))
        with_none, with_shared = (hstack([cells, each * shared], "csr") for each in (0, 1))
        with_none.eliminate_zeros()
        return (
            fit_softmax(rows, with_none, names, chances, labelled, tuning.OF_STREAM),
            fit_logistic(rows, with_shared, names[:, 0], support, everything, tuning.OF_STREAM),
        )
