"""Tell classes of values (cities, dates) from classes of wording ("show me", "list")."""

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s
from ablstream.cluster.exchange import EDGE
from ablstream.cluster.usage import Usage

_VARIED = 2.5  # a slot has at least this many values, counting by perplexity
_QUITE_VARIED = 6
_VERY_VARIED = 12
_EVEN = 0.85
_COMPLETE = 0.05


def find_slots(usage: Usage, member_classes: Int32s) -> Bools:
    """A slot is varied, and is not what utterances are headed by."""
    follows, size = usage.habits.follows, len(usage.open)
    uses = follows.sum(axis=1).clip(1)
    totals = np.bincount(member_classes, usage.utterances, size).clip(1e-9)
    shares = usage.utterances / totals[member_classes]
    entropy = np.bincount(member_classes, _information(shares), size)
    # Each use by a rare phrase is a value of its own.
    new = np.bincount(usage.classes[usage.members < 0], minlength=size) / uses
    variety = np.exp((1 - new) * entropy + _information(1 - new) + new * np.log(uses))
    opening, closing = follows[EDGE], follows[:, EDGE]
    # Languages put their verbs first or last; that end is the one with less to choose from.
    spread = [_spread(usage, offset) for offset in (1, -1)]
    heading = (opening if spread[0] <= spread[1] else closing) / uses > 0.5
    # A few ways of saying one thing have a favourite, and need something to follow them.
    even = variety > _EVEN * np.bincount(member_classes, minlength=size)
    complete = (closing if spread[0] <= spread[1] else opening) / uses > _COMPLETE
    least = np.where(heading, _VERY_VARIED, np.where(even | complete, _VARIED, _QUITE_VARIED))
    return variety >= least


def _spread(usage: Usage, offset: int) -> float:
    """The entropy of the phrases at that distance from an utterance's edge."""
    members = np.roll(usage.members, -offset)[usage.classes == EDGE]
    counts = np.append(np.bincount(members[members >= 0]), np.ones(np.sum(members < 0)))
    return float(_information(counts / max(len(members), 1)).sum())


def _information(shares: Float64s) -> Float64s:
    return -shares * np.log(shares.clip(1e-12))
