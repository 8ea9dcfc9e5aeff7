"""Group the members into classes, starting from the last snapshot's."""

from dataclasses import dataclass

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.items import Items
from ablstream.learn.classes.mixture import Mixture
from ablstream.learn.classes.profiles import find_profiles, fit_profile, likeness
from ablstream.learn.classes.room import make_room
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.exchange import UNPLACED, due_for_review
from ablstream.learn.phrases.members import Members
from ablstream.learn.warm_start import NO_ID, WarmStart, inherit_ids


@dataclass(frozen=True, eq=False)
class Partition:
    """Classes are numbered in the order of their ids. 0 is the edge."""

    ids: list[int]
    of_member: Int32s
    of_chunk: Int32s
    memory: WarmStart


def partition(
    words: WordClasses,
    members: Members,
    items: Items,
    memory: WarmStart,
    kept: set[int],
    fingerprint: str,
) -> Partition:
    """Classes whose ids are in `kept` lose no member. Nothing moves if the evidence is the same."""
    count, settled = len(members), fingerprint == memory.fingerprint
    before = np.array(
        [memory.members.get(phrase, NO_ID) for phrase in members.phrases]
        + [memory.patterns.get(key, NO_ID) for key in items.rare_keys],
        np.int32,
    )
    lasting = np.isin(before, list(kept))
    anchors = lasting & ((np.arange(len(before)) < count) | settled)
    frozen = anchors | (settled & (before != NO_ID))
    uses = items.views[0].sum(axis=1).astype(float)
    classes = np.unique(before, return_inverse=True)[1].astype(np.int32)
    classes[1:][before[1:] == NO_ID] = UNPLACED
    classes = make_room(
        classes, np.where(lasting | frozen, np.inf, uses), uses, tuning.MOST_CLASSES
    )
    size = max(min(tuning.MOST_CLASSES, len(before) + 1), int(classes.max()) + 1)
    # The id of each class that must stay what it is.
    holders = np.zeros(size, np.int32)
    holders[classes[lasting]] = before[lasting]

    order = np.lexsort((-uses, classes != UNPLACED, before != NO_ID))  # what is new chooses first
    order = order[~frozen[order] & (order != EDGE)]
    inertia = np.full(len(uses), tuning.INERTIA)
    mixture = Mixture(items.views, items.prior, tuning.SIZE_EXPONENT, tuning.NEW_CLASS_BONUS)
    closed = np.arange(size) == EDGE
    due = order[(due_for_review(items.views[0]) | (classes == UNPLACED))[order]]
    classes = mixture.assign(classes, due, inertia, closed, 1)
    if (strangers := _strangers(words, items, classes, frozen, holders, memory)).any():
        classes[strangers] = UNPLACED
        order = order[strangers[order]]
        classes = mixture.assign(classes, order, inertia, closed | (holders != NO_ID), 2)

    ids, next_id = _give_ids(before, classes, uses, holders, memory.next_id)
    now = ids[classes].tolist()
    found = zip(map(str, ids.tolist()), find_profiles(items, classes, size, words), strict=True)
    remembered = memory.of_classes(kept)
    memory = WarmStart(
        next_id,
        dict(zip(words.words[1:], words.class_of[1:].tolist(), strict=False)),
        remembered.members | dict(zip(members.phrases[1:], now[1:count], strict=True)),
        dict(zip(items.rare_keys, now[count:], strict=True)),
        dict(sorted((dict(found) | remembered.profiles).items())),
        fingerprint,
    )
    used, numbered = np.unique(ids[classes], return_inverse=True)
    classes = numbered.astype(np.int32)
    return Partition(used.tolist(), classes[:count], classes[items.of_chunk], memory)


def _strangers(
    words: WordClasses,
    items: Items,
    classes: Int32s,
    frozen: Bools,
    holders: Int32s,
    memory: WarmStart,
) -> Bools:
    """The items that have entered a kept class, but are not used as its members were."""
    strangers = (holders[classes] != NO_ID) & ~frozen
    if not strangers.any():
        return strangers
    unit_of = {word: unit for unit, word in enumerate(words.words)}
    present = find_profiles(items, np.where(frozen, classes, UNPLACED), len(holders), words)
    for label in np.unique(classes[strangers]).tolist():
        entered = np.flatnonzero(strangers & (classes == label))
        profile = memory.profiles.get(str(holders[label]), present[label])
        # Members that are now used for something else say nothing of what the name means.
        if likeness(profile, present[label]) > tuning.DRIFT_COSINE:
            strangers[entered] = ~fit_profile(items, entered, profile, unit_of)
    return strangers


def _give_ids(
    before: Int32s, classes: Int32s, uses: Float64s, holders: Int32s, next_id: int
) -> tuple[Int32s, int]:
    """Each class's id, and the next one free. New ids go to the most used classes first."""
    ids, free = holders.copy(), (holders[classes] == NO_ID) & ~np.isin(before, holders)
    inherited = inherit_ids(before[free], classes[free], set())
    ids[list(inherited)] = list(inherited.values())
    new = np.unique(classes[(ids[classes] == NO_ID) & (classes != EDGE)])
    new = new[np.argsort(-np.bincount(classes, uses)[new], kind="stable")]
    ids[new] = np.arange(next_id, next_id + len(new))
    return ids, next_id + len(new)
