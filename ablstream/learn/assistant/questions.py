"""Choose the utterances most worth labelling."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int64s
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.calibration import fitted
from ablstream.learn.assistant.learner import Labelling
from ablstream.learn.intents.space import Space
from ablstream.learn.slots.questions import SlotQuestions

_AT_ONCE = 500


def choose_questions(
    space: Space, labelling: Labelling | None, open_: Bools, slots: SlotQuestions | None
) -> Iterator[int]:
    """Greedy facility location: each brings most doubtful utterances closest to an answer.

    It gains by its unanswered twins, and by what it says of slots. Only `open_` ones are asked.
    """
    size = min(len(open_), tuning.SERVED)
    points, rows = space.points, space.vectors.matrix
    served = points[:size].T, rows[:size].T.tocsr()

    def near(some: Int64s) -> Float32s:
        """[one of some, served]: in topic, and in wording."""
        cosines = np.maximum(points[some] @ served[0], 0)
        np.power(cosines, tuning.SHARPNESS, out=cosines)
        return cosines + (rows[some] @ served[1]).toarray()

    doubt, covered = np.ones(size, np.float32), np.zeros(size, np.float32)
    twins = csr_array((len(open_), 0), dtype=np.float32)
    if labelling:
        doubt += np.float32(tuning.SURE_WORTH) - labelling.support(fitted())[:size].astype(
            np.float32
        )
        twins, places = labelling.twins, labelling.seeds.places
        nearest, likeness = places.argmax(axis=1), places.max(axis=1).toarray()
        for first in range(0, len(nearest), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            covered = np.maximum(covered, (near(nearest[part]) * likeness[part, None]).max(axis=0))
    stakes = twins.sum(axis=0) * tuning.TWIN_WORTH * size / len(open_)

    candidates = np.flatnonzero(open_)[: tuning.CANDIDATES]
    closeness, twins = near(candidates).T.copy(), twins[candidates] > 0
    gains, left = doubt @ np.maximum(closeness - covered[:, None], 0), np.ones(len(candidates))
    for _ in candidates:
        worth = (gains.clip(0) + twins @ stakes + 1e-6) * left
        if slots:
            worth *= (slots.worth()[candidates] + 1e-2) ** tuning.SLOT_WORTH
        chosen = int(candidates[best := worth.argmax()])
        if slots:
            slots.ask(chosen)
        left[best] = stakes[twins.indices[twins.indptr[best] : twins.indptr[best + 1]]] = 0
        closer = np.flatnonzero(closeness[:, best] > covered)
        before, covered[closer] = covered[closer, None], closeness[closer, best]
        gains -= doubt[closer] @ (closeness[closer].clip(before, covered[closer, None]) - before)
        yield chosen


def slot_questions(open_: Bools, slots: SlotQuestions) -> Iterator[int]:
    """For people who teach no intents."""
    open_ = open_.copy()
    while open_.any():
        slots.ask(chosen := int(np.where(open_, slots.worth(), -1).argmax()))
        open_[chosen] = False
        yield chosen
