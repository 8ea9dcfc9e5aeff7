"""Choose the utterances most worth labelling."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Float64s, Int64s
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.calibration import fitted
from ablstream.learn.assistant.labelling import Labelling
from ablstream.learn.assistant.naive_bayes import NaiveBayes
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.learn.intents.learner import Discovery
from ablstream.learn.intents.tuning import AT_ONCE, MOST_CELLS
from ablstream.learn.slots.questions import SlotQuestions
from ablstream.learn.threads import side_by_side


class Choice(NamedTuple):
    """Which questions are wanted."""

    size: int
    skipped: Sequence[str] = ()  # each with its words joined by spaces
    aim: Sequence[str] | None = None  # the ids of the only intents to ask about
    random: bool = False


class Likeness:
    """Of sampled utterances to the first `size`: in their neighbours, their topics and wording."""

    def __init__(self, discovery: Discovery) -> None:
        labels, self._rows = discovery.clusters.labels, discovery.space.vectors.matrix
        self.size, self._points = min(len(labels), tuning.SUBSAMPLE), discovery.space.points
        some, served = slice(MOST_CELLS // (labels.max() + 1)), np.arange(self.size)
        self._topics = NaiveBayes(self._rows[some], labels[some], labels.max() + 1)
        self._served = self._points[served].T, self._fits(served).T, self._rows[served].T.tocsr()

    def of(self, some: Int64s) -> Float32s:
        """[served, one of some]"""
        table = np.empty((self.size, len(some)), np.float32)

        def fill(first: int) -> None:
            table[:, first : first + AT_ONCE] = self._of_few(some[first : first + AT_ONCE]).T

        side_by_side(fill, range(0, len(some), AT_ONCE))
        return table

    def _of_few(self, some: Int64s) -> Float32s:
        total = (self._rows[some] @ self._served[2]).toarray()
        for own, served in zip((self._points[some], self._fits(some)), self._served, strict=False):
            cosines = np.maximum(own @ served, 0)
            total += np.square(cosines * cosines * cosines)
        return total

    def _fits(self, some: Int64s) -> Float32s:
        fits = self._topics.fit_of(self._rows[some])
        return unit_rows(fits - fits.mean(axis=1, keepdims=True))


def choose_questions(
    likeness: Likeness,
    labelling: Labelling | None,
    open_: Bools,
    traffic: Float64s,
    slots: SlotQuestions | None,
) -> Iterator[int]:
    """Greedy facility location: each brings most doubtful traffic closest to an answer.

    It gains by its unanswered twins, and by what it says of slots. Only `open_` ones are asked.
    """
    size, near = likeness.size, likeness.of
    doubt, covered = np.ones(len(open_), np.float32), np.zeros(size, np.float32)
    twins = csr_array((len(open_), 0), dtype=np.float32)
    if labelling:
        doubt += tuning.SURE_WORTH - labelling.support(fitted())
        twins, seeds = labelling.twins, labelling.seeds
        covered = (near(seeds.places.argmax(axis=1)) * seeds.nearness).max(axis=1)
    # The sample is in order of priority, so the rare among its first stand for all the rest too.
    served = traffic[:size].clip(traffic[size:].sum() / size)
    doubted = doubt[:size] * (served / served.mean()).astype(np.float32)
    stakes = traffic @ twins * size / traffic.sum()

    candidates = np.flatnonzero(open_)[: tuning.SUBSAMPLE]
    closeness, twins = near(candidates), twins[candidates] > 0

    def gained(rows: Int64s, low: Float32s, high: Float32s) -> Float32s:
        """[candidate]: what it adds to those served, as far as that lies between the two."""
        part = closeness[rows]
        part.clip(low[:, None], high[:, None], out=part)
        return doubted[rows] @ np.subtract(part, low[:, None], out=part)

    gains = gained(np.arange(size), covered, np.full_like(covered, np.inf))
    left = doubt[candidates] ** tuning.OWN_DOUBT  # or 0, once it is asked
    for _ in candidates:
        worth = (gains.clip(0) + twins @ stakes + 1e-6) * left
        if slots:
            worth *= np.sqrt(slots.worth()[candidates] + tuning.UNREACHED)
        chosen = int(candidates[best := worth.argmax()])
        if slots:
            slots.ask(chosen)
        left[best] = stakes[twins.indices[twins.indptr[best] : twins.indptr[best + 1]]] = 0
        closer = np.flatnonzero(closeness[:, best] > covered)
        gains -= gained(closer, covered[closer], closeness[closer, best])
        covered[closer] = closeness[closer, best]
        yield chosen


def draw(open_: Bools, traffic: Float64s, seed: int) -> Int64s:
    """The `open_` utterances at random by traffic, without replacement."""
    order = np.argsort(np.random.default_rng(seed).exponential(1 / traffic))
    return order[open_[order]]


def slot_questions(open_: Bools, slots: SlotQuestions) -> Iterator[int]:
    """For people who teach no intents."""
    open_ = open_.copy()
    while open_.any():
        slots.ask(chosen := int(np.where(open_, slots.worth(), -1).argmax()))
        open_[chosen] = False
        yield chosen
