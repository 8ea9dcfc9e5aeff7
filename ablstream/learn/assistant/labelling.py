"""What the lessons make of the sample: a name for each utterance, and how far that holds."""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, Records
from ablstream.grammar.intents.features import WORD
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.answers_alone import AnswerModel
from ablstream.learn.assistant.calibration import Calibration
from ablstream.learn.assistant.label_signals import label_signals
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.assistant.self_training import Seeds, label_sample, reach
from ablstream.learn.assistant.twins import find_twins
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.intents.neighbours import sparse_neighbours
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.model import Model
from ablstream.learn.threads import together


class Labelling(NamedTuple):
    names: Int32s  # [sentence, place], or -1 where there was no room for it
    chances: Float32s
    signals: Float64s  # [sentence, signal]
    twins: csr_array  # [sentence, twin]
    admitted: Bools  # [sentence]: whether its first name may reach it
    taught: Vectors  # the lessons, with the sample's features
    seeds: Seeds
    agreement: float  # the share of the seeds that the labelled sample bears out
    surprises: Int64s  # the lessons that it contradicts

    def support(self, calibration: Calibration) -> Float64s:
        """The chance that each sentence's first name is right.

        A twin may be an opposite, so a common one has little until it is answered.
        """
        first = self.names[:, 0] + 1
        shares = (self.twins > 0) @ self.twins.sum(axis=0) / np.bincount(first)[first]
        return self._fit(calibration) * self.admitted / (1 + (shares / tuning.COMMON_TWIN) ** 2)

    def on_topic(self, calibration: Calibration) -> Bools:
        """[sentence]: false if it is surely about something that nobody taught."""
        return (self.names[:, 0] >= 0) & (self._fit(calibration) >= tuning.OFF_TOPIC)

    def _fit(self, calibration: Calibration) -> Float64s:
        return scipy.special.expit(self.signals @ calibration.labels[:-1] + calibration.labels[-1])


def label_stream(lessons: Lessons, answers: AnswerModel, model: Model) -> Labelling:
    utterances, discovery = model.utterances, model.discovery
    sample, size = discovery.space.vectors, len(utterances)
    taught = sample.of(lessons.shown, model.segmenter.segment(lessons.typed))
    seeds = _seeds(lessons, taught, model)
    chosen = reach(seeds, discovery.space)
    logits = answers.rows_of(utterances.anonymous).logits(
        answers.linear, chosen, len(lessons.names)
    )
    labels = label_sample(seeds, discovery, chosen, logits)
    weights = seeds.nearness**2 * seeds.labels.data
    agreement = min(float(weights @ labels.borne_out / max(weights.sum(), 1e-9)), 1)

    def for_all(table: Records) -> Records:
        whole = np.full((size, table.shape[1]), -1, table.dtype)
        whole[chosen] = table
        return whole

    names, chances = for_all(labels.names), for_all(labels.chances)
    is_wording = utterances.public_words[utterances.sentences.text] & ~discovery.valued
    words = np.where(is_wording, sample.found[:, WORD], -1)
    held = taught.held[:, : len(sample.features.words)]
    signals, twins = together(
        partial(label_signals, seeds, discovery, chosen, labels, logits),
        partial(find_twins, words, sample.starts, names[:, 0], lessons, held),
    )
    signals = np.column_stack([for_all(signals), np.full(size, agreement)])
    surprises = seeds.lessons[labels.contradicted]
    admitted = _admitted(names[:, 0], lessons, seeds, discovery.clusters.labels)
    return Labelling(names, chances, signals, twins, admitted, taught, seeds, agreement, surprises)


def _admitted(first: Int32s, lessons: Lessons, seeds: Seeds, clusters: Int32s) -> Bools:
    """A name with no answers stays in the clusters of its examples: the others were not named."""
    reaches = np.zeros((clusters.max() + 1, len(lessons.names) + 1), bool)
    reaches[:, lessons.labels[: lessons.answers]] = True
    placed = seeds.nearness > 0
    reaches[clusters[seeds.places.argmax(axis=1)[placed]], seeds.labels.indices[placed]] = True
    return reaches[clusters, first]


def _seeds(lessons: Lessons, taught: Vectors, model: Model) -> Seeds:
    """A lesson lies where the sample has it, and among the sentences that are most like it."""
    sample = model.discovery.space.vectors
    chosen = np.sort(np.random.default_rng(0).permutation(len(lessons))[: tuning.SUBSAMPLE])
    rows, known = (
        taught.matrix[chosen],
        np.add.reduceat(taught.found[:, WORD] > 0, taught.starts[:-1]),
    )
    places = sparse_neighbours(rows, sample.matrix)
    places = places.multiply((known / lessons.typed.lengths)[chosen, None]).astype(np.float32)
    itself = model.utterances.find(lessons.typed)[chosen]
    places = places.maximum(indicator(itself + 1, len(sample) + 1)[:, 1:])
    labels = indicator(lessons.labels[chosen], len(lessons.names))
    labels.data *= lessons.weights[chosen]
    encoded = model.encodings.of(lessons.typed.take(chosen))
    return Seeds(chosen, rows, labels, places.tocsr(), encoded)
