"""Group the members into classes, starting from the last snapshot's."""

from dataclasses import dataclass

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.word_shapes import KINDS
from ablstream.learn.classes.merging import merge_alike
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.exchange import UNPLACED, due_for_review, exchange
from ablstream.learn.phrases.members import Members
from ablstream.learn.sample import Chunks, Sample
from ablstream.learn.warm_start import MOST_CLASSES, NO_ID, WarmStart, inherit_ids
from ablstream.text.phrase_table import ABSENT

_PRIORS = (0.1, 0.3)
_INERTIA = 4.0  # nats that a phrase must gain to leave the class it was published in
_IDLE_INERTIA = 12.0  # for one that seldom stands alone, and would suit many classes as well
_INERTIA_A_USE = 0.1  # and so much more for each use
_HERDING = 0.5


@dataclass(frozen=True, eq=False)
class Partition:
    """Classes are numbered in the order of their ids. 0 is the edge, and the last is the rest."""

    ids: list[int]
    of_member: Int32s
    of_chunk: Int32s
    memory: WarmStart

    @property
    def rest(self) -> int:
        """The class of rare words that fit no other."""
        return len(self.ids) - 1


def partition(
    kinds: WordClasses,
    members: Members,
    sample: Sample,
    chunks: Chunks,
    memory: WarmStart,
    kept: set[int],
    fingerprint: str,
) -> Partition:
    """Classes whose ids are in `kept` lose no member. Nothing moves if the evidence is the same."""
    items, patterns = _items(kinds, members, sample, chunks)
    count, settled = len(members), fingerprint == memory.fingerprint
    before = np.array(
        [memory.members.get(phrase, NO_ID) for phrase in members.phrases]
        + [memory.patterns.get(pattern, NO_ID) for pattern in patterns],
        np.int32,
    )
    frozen = np.isin(before, list(kept)) | settled
    pairs = count_pairs(np.roll(items, 1), items, np.ones(len(items)), len(before))
    uses = np.bincount(items, minlength=len(before))
    start = _make_room(before, uses, frozen)
    size = max(min(MOST_CLASSES, len(before) + 1), int(start.max()) + 1)

    # First the phrases that the sample shows as chunks, among other chunks.
    judged = np.append(members.sampled, np.ones(len(patterns), bool))
    inertia = np.where(start == UNPLACED, 0.0, _INERTIA + _INERTIA_A_USE * uses)
    classes = _seed(start, np.where(judged, uses, 0), size)
    classes[(uses == 0) & (classes == UNPLACED)] = EDGE
    classes = exchange(pairs, classes, judged & ~frozen, size, 5, _PRIORS, inertia, _HERDING)
    # Then all the others, by their neighbours in the whole stream.
    late = np.append(np.where(judged, classes, start)[:count], UNPLACED)
    movable = np.append((~judged & ~frozen)[:count], True) & due_for_review(members.pairs)
    inertia = _IDLE_INERTIA + _INERTIA_A_USE * members.pairs.sum(axis=1)
    classes[:count] = exchange(members.pairs, late, movable, size, 2, _PRIORS, inertia, _HERDING)[
        :count
    ]
    if not settled:
        classes = merge_alike(pairs, items, classes, before, frozen, size)

    old_ids = inherit_ids(before[1:], classes[1:], kept)
    new = [label for label in _by_use(classes, uses) if label not in old_ids]
    next_id = memory.next_id + len(new)
    id_of = np.zeros(size, np.int32)
    id_of[[*old_ids, *new]] = [*old_ids.values(), *range(memory.next_id, next_id)]
    rest, next_id = (memory.rest, next_id) if memory.rest else (next_id, next_id + 1)
    ids, numbered = np.unique(id_of[classes], return_inverse=True)
    now = id_of[classes].tolist()
    memory = WarmStart(
        next_id,
        dict(zip(kinds.words[1:], kinds.kind[1:].tolist(), strict=False)),
        dict(zip(members.phrases[1:], now[1:count], strict=True)),
        dict(zip(patterns, now[count:], strict=True)),
        rest,
        fingerprint,
    )
    classes = numbered.astype(np.int32)
    return Partition([*ids.tolist(), rest], classes[:count], classes[items], memory)


def _items(
    kinds: WordClasses, members: Members, sample: Sample, chunks: Chunks
) -> tuple[Int64s, list[str]]:
    """Each chunk's member, or after those its pattern: what it follows, and how it is made."""
    kind, starts = kinds.kind[sample.units].astype(np.int64), chunks.starts
    items = np.where(sample.units[starts] == EDGE, EDGE, members.number[chunks.rows]).astype(int)
    rare = items == ABSENT
    starts, lengths = starts[rare], chunks.lengths[rare]
    keys = (kind[starts - 1] * KINDS + kind[starts + lengths - 1]) * 2 + (lengths > 1)
    patterns, numbers = np.unique(keys, return_inverse=True)
    items[rare] = len(members) + numbers
    return items, list(map(str, patterns.tolist()))


def _make_room(before: Int32s, uses: Int64s, frozen: Bools) -> Int32s:
    """The classes to start from. Little-used ones are dissolved as far as the text is new."""
    ids, classes = np.unique(before, return_inverse=True)
    new = before == NO_ID
    new[EDGE] = False
    wanted = int(MOST_CLASSES * uses[new].sum() / max(uses.sum(), 1))
    class_uses = tally(classes, np.where(frozen, np.inf, uses), len(ids))
    class_uses[EDGE] = np.inf
    weakest = np.argsort(class_uses, kind="stable")[: max(len(ids) + wanted - MOST_CLASSES, 0)]
    dissolved = np.isin(classes, weakest[np.isfinite(class_uses[weakest])])
    return np.where(new | dissolved, UNPLACED, classes).astype(np.int32)


def _seed(classes: Int32s, uses: Int64s, size: int) -> Int32s:
    """Give each empty class one of the commonest unplaced items, so that they start out apart."""
    waiting = np.flatnonzero((classes == UNPLACED) & (uses > 0))
    empty = np.setdiff1d(np.arange(size), classes)[: len(waiting)]
    seeded = classes.copy()
    seeded[waiting[np.argsort(-uses[waiting], kind="stable")[: len(empty)]]] = empty
    return seeded


def _by_use(classes: Int32s, uses: Int64s) -> list[int]:
    """The classes that have items, most used first, without the edge."""
    present = np.unique(classes[classes != EDGE])
    return present[np.argsort(-np.bincount(classes, uses)[present], kind="stable")].tolist()
