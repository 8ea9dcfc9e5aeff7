"""Estimate right, wrong and refused actions on ordinary traffic, with no test file.

What is refused can be counted without labels. What is wrong follows from the confidences, once
their log-odds are shifted to fit the guesses that people have answered.
"""

from collections import Counter
from typing import Any

import numpy as np
from scipy.special import expit, logit, softmax

from ablstream.arrays import Float64s, tally
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.learn.answers import Row
from ablstream.learn.assistant.forecast import Forecast, forecast
from ablstream.learn.assistant.lessons import Lessons
from ablstream.learn.model import Model
from ablstream.teach.scores import RECENT

_SHIFTS = np.linspace(-5, 5, 101)  # beforehand, a shift is taken to be standard normal
_QUANTILES, _DEVIATIONS = (0.05, 0.5, 0.95), 1.645  # both for an interval of 90%
_SUREST = 0.99  # or one mistaken answer would outweigh all others
_REFIT = 0.1  # about how far holding out moves the log-odds of acting
_RIVALS = 3


def estimate(lessons: Lessons | None, model: Model, rows: list[Row], trend: bool) -> dict[str, Any]:
    """`rows` are the stored answers. Percentages are None while there is nothing to go by."""
    asked, drawn = (
        [row for row in rows if row.get("guess", {}).get("drawn") is kind and "intent" in row]
        for kind in (False, True)
    )
    shifts = _likely_shifts(asked[-RECENT:], drawn[-RECENT:])
    result = {"answers": len(rows), "checked": len(drawn), "intents": [], "trend": []}
    if not (lessons and (now := forecast(lessons, model, lessons.answers))):
        return result | dict.fromkeys(["right", "wrong", "refused", "intervals"])
    result |= _outcomes(now, shifts) | {"intents": _by_intent(now, shifts[1])}
    if trend:
        counts = sorted({lessons.answers // part for part in (8, 4, 2)} - {lessons.answers})
        points = [(count, forecast(lessons, model, count)) for count in counts]
        points.append((lessons.answers, now))
        result["trend"] = [{"answers": n} | _outcomes(then, shifts) for n, then in points if then]
    return result


def _likely_shifts(asked: list[Row], drawn: list[Row]) -> Float64s:
    """The posterior's quantiles. Questions were chosen for being hard, so they show the shift
    only through one more of their own. Random draws show it as it is.
    """
    blur = softmax(-((_SHIFTS[:, None] - _SHIFTS) ** 2) / 2, axis=1)
    posterior = np.exp(-(_SHIFTS**2) / 2) * (blur @ _likelihood(asked)) * _likelihood(drawn)
    return _SHIFTS[np.searchsorted(posterior.cumsum() / posterior.sum(), _QUANTILES)]


def _likelihood(rows: list[Row]) -> Float64s:
    """Of each shift. Guesses that were not acted on say little of those that are."""
    rows = [row for row in rows if row["guess"]["acted"]]
    odds = logit(np.minimum([row["guess"]["confidence"] for row in rows], _SUREST))
    signs = [1 if row["intent"] == row["guess"]["intent"] else -1 for row in rows]
    return softmax(np.log(expit((odds + _SHIFTS[:, None]) * signs)).sum(axis=1))


def _wrong(found: Forecast, shift: float) -> Float64s:
    """Each row's part in the share of wrong actions."""
    return found.shares * found.acted * expit(-logit(found.confidence[:, 0]) - shift)


def _outcomes(found: Forecast, shifts: Float64s) -> dict[str, Any]:
    acted = found.shares @ found.acted
    most, wrong, least = (_wrong(found, shift).sum() for shift in shifts)
    sampling = np.linalg.norm((found.shares * (found.acted - acted))[found.held_out])
    margin = _DEVIATIONS * np.hypot(sampling, _REFIT * acted * (1 - acted))
    figures = {  # each with how far it may be too high, and too low
        "right": (acted - wrong, np.hypot(margin, most - wrong), np.hypot(margin, wrong - least)),
        "wrong": (wrong, wrong - least, most - wrong),
        "refused": (1 - acted, margin, margin),
    }
    return {kind: _percent(share) for kind, (share, _, _) in figures.items()} | {
        "intervals": {
            kind: [_percent(share - down), _percent(share + up)]
            for kind, (share, down, up) in figures.items()
        }
    }


def _by_intent(found: Forecast, shift: float) -> list[dict[str, Any]]:
    """Of the traffic for which each is the best guess. The weakest comes first."""
    names, (first, second) = found.names, found.guesses[:, :2].T
    shares, acted, wrong = (
        tally(first + 1, weights, len(names) + 1)[1:]
        for weights in (found.shares, found.shares * found.acted, _wrong(found, shift))
    )
    # A runner-up that is half as likely as the best guess is a rival for that utterance.
    close = (second >= 0) & (found.confidence[:, 1] > found.confidence[:, 0] / 2)
    rivals = [Counter[str]() for _ in names]
    for own, other, share in zip(first[close], second[close], found.shares[close], strict=True):
        rivals[own][names[other]] += share
        rivals[other][names[own]] += share
    intents = [
        {
            "name": names[n],
            "share": _percent(shares[n]),
            "right": _percent((acted[n] - wrong[n]) / shares[n]),
            "wrong": _percent(wrong[n] / shares[n]),
            "refused": _percent(1 - acted[n] / shares[n]),
            "confused_with": [name for name, _ in rivals[n].most_common(_RIVALS)],
        }
        for n in np.flatnonzero(shares)
        if names[n] != OUT_OF_SCOPE
    ]
    return sorted(intents, key=lambda intent: (intent["right"], -intent["share"]))


def _percent(share: float) -> float:
    return round(100 * float(np.clip(share, 0, 1)), 1)
