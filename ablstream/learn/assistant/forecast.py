"""What an assistant will do with the traffic to come, judged by the sample."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float32s, Float64s, Int32s
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.grammar.understanding import NO_INTENT, THRESHOLD
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.learner import AssistantLearner
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.model import Model


class Forecast(NamedTuple):
    """A row for each utterance that stands for some of that traffic."""

    names: list[str]
    shares: Float64s
    guesses: Int32s  # indices into `names`, the likeliest first, or NO_INTENT
    confidence: Float32s
    acted: Bools
    held_out: Bools


def forecast(lessons: Lessons, model: Model, answers: int) -> Forecast | None:
    """As in Good-Turing, what was said once stands for what is new, and the rest will recur.

    An assistant is surer of what it was fitted to, so this one is fitted without some of the
    former, and to only the first `answers`. None if that leaves nothing to teach or to try.
    """
    utterances, order = model.utterances, np.arange(len(lessons))
    places, once = utterances.find(lessons.typed), utterances.sentences.weights == 1
    held = np.setdiff1d(np.flatnonzero(once), places[: lessons.answers])[:: tuning.FOLDS]
    shares = np.where(once, 0.0, utterances.traffic)
    shares[held] = utterances.traffic[once].sum() / max(len(held), 1)
    kept = (order < answers) | ((order >= lessons.answers) & ~np.isin(places, held))
    if not (kept.any() and shares.any()):
        return None

    lessons = lessons.take(order[kept])
    epoch = utterances.lessons[~np.isin(utterances.lessons, held)]
    assistant = AssistantLearner(lessons, model).fit(np.arange(len(lessons.names)), epoch=epoch)
    found = model.discovery.space.vectors.found if model.discovery.classifier else None
    scores = model.sequences.result().scores
    guesses, confidence, _, _ = assistant.guess(utterances.anonymous, found, scores)
    recalled = places[taught := np.flatnonzero(places[:answers] >= 0)]
    guesses[recalled], confidence[recalled] = NO_INTENT, 0
    guesses[recalled, 0], confidence[recalled, 0] = lessons.labels[taught], 1
    is_wanted = np.array(lessons.names) != OUT_OF_SCOPE
    acted = (confidence[:, 0] >= THRESHOLD) & is_wanted[guesses[:, 0]]
    rows = shares > 0
    shares = shares[rows] / shares.sum()
    return Forecast(lessons.names, shares, guesses[rows], confidence[rows], acted[rows], once[rows])
