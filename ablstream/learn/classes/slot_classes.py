"""Tell classes of values (cities, dates) from classes of wording ("show me", "list")."""

import numpy as np

from ablstream.arrays import Bools, Int32s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.learn.classes.class_counts import ClassCounts
from ablstream.learn.counts import entropies, information

_VARIED = 2.5  # a slot has at least this many values, counting by perplexity
_QUITE_VARIED = 6  # or this many, if it looks like wording or opens utterances
_VERY_VARIED = 12  # or this many, if it heads utterances
_EVEN = 0.85  # perplexity over members
_COMPLETE = 0.05  # the share of its uses at the utterance's other end


def find_slots(usage: ClassCounts, member_classes: Int32s) -> Bools:
    """A slot is varied, and is not what utterances are headed by."""
    follows, size = usage.bigrams.follows, len(usage.open)
    uses = follows.sum(axis=1).clip(1)
    entropy = entropies(member_classes, usage.utterances, size)
    # Each use by a rare phrase is a value of its own.
    new = tally(usage.classes[usage.members < 0], None, size) / uses
    variety = np.exp((1 - new) * entropy + information(1 - new) + new * np.log(uses))
    head, tail = follows[EDGE], follows[:, EDGE]
    # Languages put their verbs first or last; that end is the one with less to choose from.
    if _spread(usage, 1) > _spread(usage, -1):
        head, tail = tail, head
    heading = head / uses > 0.5
    # A few ways of saying one thing have a favourite, and need something to follow them.
    even = variety > _EVEN * tally(member_classes, None, size)
    complete = tail / uses > _COMPLETE
    likely = (even | complete) & (follows[EDGE] / uses <= 0.5)
    least = np.where(heading, _VERY_VARIED, np.where(likely, _VARIED, _QUITE_VARIED))
    return variety >= least


def _spread(usage: ClassCounts, offset: int) -> float:
    """The entropy of the phrases at that distance from an utterance's edge."""
    members = np.roll(usage.members, -offset)[usage.classes == EDGE]
    counts = np.append(np.bincount(members[members >= 0]), np.ones(np.sum(members < 0)))
    return float(information(counts / max(len(members), 1)).sum())
