"""Fit the labelled sample with linear models of its public features, which a snapshot can hold."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array, hstack

from ablstream.arrays import Int64s
from ablstream.grammar.intents.linear import Linear
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.calibration import Calibration
from ablstream.learn.assistant.labelling import Labelling
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.intents.kmeans import indicator
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.regression import fit_logistic, fit_softmax, likeliest_cells
from ablstream.learn.threads import together
from ablstream.learn.utterances import Utterances


def distil(
    labelling: Labelling,
    calibration: Calibration,
    lessons: Lessons,
    utterances: Utterances,
    sample: Vectors,
    epoch: Int64s,
) -> tuple[Linear, Linear]:
    """One for its labels, and one for how far they hold. Both are fitted to the `epoch` of it."""
    own, size, labels = labelling.taught, len(lessons.names), lessons.labels
    rows = sample.rows.followed_by(own.rows)

    # Untaught topics are examples of no name. Where they crowd the stream they are thinned, or
    # the taught ones would be refused for being rare.
    on_topic = labelling.on_topic(calibration)
    others = np.flatnonzero(~on_topic[epoch])
    epoch = np.delete(epoch, others[max(len(epoch) - len(others), tuning.SUBSAMPLE) :])
    first = np.where(labelling.names[:, 0] >= 0, labelling.names[:, 0], size)
    names = np.where(on_topic[:, None], labelling.names, size)
    chances = np.where(on_topic[:, None], labelling.chances, 1 / names.shape[1])
    names = np.vstack([names, labels[:, None].repeat(names.shape[1], axis=1)])
    chances = np.vstack([chances, np.full((len(labels), names.shape[1]), 1 / names.shape[1])])
    counts = utterances.public_counts(sample.held, first, size + 1)[:, :size]
    counts = counts + (indicator(labels, size).T @ own.held).T
    cells = likeliest_cells(counts.tocsr(), np.append(first[first < size], labels))

    # A correction must outweigh the many utterances like it that were labelled wrongly.
    repeats = np.rint(tuning.ANSWER_LESSONS * lessons.weights).astype(int)
    room = len(first) // max(2 * repeats[labelling.surprises].sum(), 1)
    repeats[labelling.surprises] *= np.clip(room, 1, tuning.SURPRISE)
    taught = len(first) + np.arange(len(labels)).repeat(repeats)
    epoch, shared = np.append(epoch, taught), sample.scales[:, None]
    with_none, with_shared = (hstack([cells, csr_array(n * shared)], "csr") for n in (0, 1))
    support = np.append(first, labels), np.append(labelling.support(calibration), [1] * len(labels))
    return together(
        partial(fit_softmax, rows, with_none, names, chances, epoch, tuning.OF_NAMES),
        partial(fit_logistic, rows, with_shared, *support, epoch, tuning.OF_SUPPORT),
    )
