"""Choose the utterances most worth labelling."""

from collections.abc import Iterator

import numpy as np

from ablstream.arrays import Bools, Float32s
from ablstream.learn.intents import tuning
from ablstream.learn.intents.space import Space
from ablstream.learn.slots.questions import SlotQuestions

_CANDIDATES = 2000
_SERVED = 6000  # utterances that stand for the stream


def choose_questions(
    space: Space,
    answers: Float32s,
    certainty: Float32s,
    open_: Bools,
    slots: SlotQuestions | None,
) -> Iterator[int]:
    """Greedy facility location: each brings most doubtful utterances closest to an answer.

    `answers` are those given, as points of the space. Only `open_` utterances are asked about.
    """
    points, open_ = space.points, open_.copy()
    served = points[:_SERVED]

    def near(some: Float32s) -> Float32s:
        """An encoder's cosines lie closer together, and get a higher power."""
        cosines = some @ served.T
        np.maximum(cosines, 0, out=cosines)
        for _ in range(2 if space.encoded is None else 3):
            np.square(cosines, out=cosines)
        return cosines

    doubt = 1 - (1 - np.float32(tuning.SURE_WORTH)) * certainty[:_SERVED]
    covered = near(answers).max(axis=0, initial=0)
    candidates = np.flatnonzero(open_)[:_CANDIDATES]
    closeness = near(points[candidates])
    gains = np.maximum(closeness - covered, 0) @ doubt
    while len(candidates) and open_[candidates].any():
        # Gains only fall, so the best one that is up to date is the best of all.
        best = gains.argmax()
        gain = np.maximum(closeness[best] - covered, 0) @ doubt if open_[candidates[best]] else -1
        if gain < 0.999 * gains[best]:
            gains[best] = gain
            continue
        chosen = int(candidates[best])
        if slots:
            likeness = np.where(open_, points @ points[chosen], -np.inf)
            count = min(tuning.LOOKALIKES, int(open_.sum()))
            alike = np.argpartition(-likeness, count - 1)[:count]
            worth = (slots.worth()[alike] + 1e-6) * likeness[alike].clip(0) ** 4
            slots.ask(chosen := int(alike[worth.argmax()]))
        open_[chosen] = False
        covered = np.maximum(covered, near(points[chosen]))
        yield chosen


def slot_questions(open_: Bools, slots: SlotQuestions) -> Iterator[int]:
    """For people who teach no intents."""
    open_ = open_.copy()
    while open_.any():
        slots.ask(chosen := int(np.where(open_, slots.worth(), -1).argmax()))
        open_[chosen] = False
        yield chosen
