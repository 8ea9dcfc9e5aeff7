"""Count how the classes follow each other and spell new phrases, without giving a rare one away."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, ranges, tally
from ablstream.grammar.classes.class_bigrams import (
    ALONE,
    EDGE,
    FIRST,
    LAST,
    MIDDLE,
    PLACES,
    PRIOR,
    SELDOM,
    ClassBigrams,
    Counts,
)
from ablstream.learn.classes import tuning
from ablstream.learn.classes.phrase_classes import Partition
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.phrases.chunks import Sample
from ablstream.learn.phrases.members import Members
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import PUBLIC_VOICES, vouch
from ablstream.text.word_shapes import SHAPELESS, WORD_CLASSES


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """Each array has an entry for each class."""

    bigrams: ClassBigrams
    uses: Float64s  # in the sample
    rare_uses: Float64s  # of those, by phrases that are no members
    rare_traffic: Float64s  # the same in the stream, with repeats
    open: Bools

    @classmethod
    def measure(
        cls, words: WordClasses, sample: Sample, members: Members, partition: Partition
    ) -> Self:
        size, classes, chunks = len(partition.ids), partition.of_chunk, members.chunks
        rare = np.flatnonzero(members.of_chunk == ABSENT)
        _, first, counts = np.unique(members.of_chunk, return_index=True, return_counts=True)
        seldom = first[(counts <= SELDOM) & (members.of_chunk[first] > EDGE)]
        uses, rare_uses = tally(classes, None, size), tally(classes[rare], None, size)
        # As Witten and Bell have it, each member was new once. Common ones say nothing of the next.
        new = rare_uses + tally(classes[seldom], None, size) + PRIOR
        novelty = new / (uses + 3)
        novelty[EDGE] = 0
        novelty[np.argsort(-new * np.sqrt(novelty), kind="stable")[tuning.SPELLING_CLASSES :]] = 0

        follows = _follows(sample, members, partition, rare_uses)
        spelling = novelty[classes] > 0
        rare_spelled, seldom = rare[spelling[rare]], seldom[spelling[seldom]]
        spelled = _spelled(words, sample, members, partition, rare_spelled, seldom)
        word_class_uses = np.where(np.arange(WORD_CLASSES) == EDGE, 0, words.class_uses)
        unknown = np.add.reduceat(words.rare[sample.units], chunks.starts, dtype=int)
        unknown_uses = tally(classes[unknown == chunks.lengths], None, size)
        traffic = sample.traffic[sample.sentences.sentence_of[chunks.starts[rare]]]
        return cls(
            ClassBigrams(follows, spelled, novelty, word_class_uses),
            uses,
            rare_uses,
            tally(classes[rare], traffic, size),
            (unknown_uses >= np.maximum(tuning.OPEN_SHARE * uses, PUBLIC_VOICES)) & (novelty > 0),
        )


def _follows(sample: Sample, members: Members, partition: Partition, rare_uses: Float64s) -> Counts:
    """A step that as good as names two phrases counts only where they are public together."""
    size, chunks = len(partition.ids), members.chunks
    telling = _has_favourite(partition.of_member, members.utterances, rare_uses * sample.scale)
    first, second = np.roll(partition.of_chunk, 1), partition.of_chunk
    together = sample.rows_at(
        np.roll(chunks.starts, 1), np.roll(chunks.lengths, 1) + chunks.lengths
    )
    kept = ~(telling[first] & telling[second]) | (together != ABSENT)
    table = count_pairs(first[kept], second[kept], (size, size)).tocoo()
    return Counts(np.array([table.row, table.col], np.int64), table.data.astype(float))


def _spelled(
    words: WordClasses,
    sample: Sample,
    members: Members,
    partition: Partition,
    rare: Int64s,
    seldom: Int64s,
) -> Counts:
    """A class spells as its rare phrases do, and as its seldom-used members might have."""
    shape = (WORD_CLASSES, PLACES, len(partition.ids))

    def cells(chosen: Int64s, class_of: Int32s) -> tuple[Int64s, Int64s]:
        starts, lengths = members.chunks.starts[chosen], members.chunks.lengths[chosen]
        positions = ranges(starts, lengths)
        first = positions == np.repeat(starts, lengths)
        last = positions == np.repeat(starts + lengths - 1, lengths)
        places = np.where(first, np.where(last, ALONE, FIRST), np.where(last, LAST, MIDDLE))
        axes = (
            class_of[sample.units[positions]],
            places,
            np.repeat(partition.of_chunk[chosen], lengths),
        )
        return np.ravel_multi_index(axes, shape), positions

    # A word class that as good as names a word is shown only where enough utterances vouch for it.
    exact, positions = cells(rare, words.class_of)
    distinct, groups = np.unique(exact, return_inverse=True)
    holders = sample.sentences.sentence_of[positions]
    vouched = vouch(sample.sentences, holders, groups, len(distinct))[groups]
    telling = _has_favourite(words.class_of, words.uses, np.zeros(WORD_CLASSES))
    telling[SHAPELESS:] = False
    hidden = telling[words.class_of[sample.units[positions]]] & ~vouched
    found = [np.where(hidden, cells(rare, words.shape_of)[0], exact)] * 2
    found += [cells(seldom, words.class_of)[0], cells(seldom, words.shape_of)[0]]
    distinct, halves = np.unique(np.concatenate(found), return_counts=True)
    return Counts(np.array(np.unravel_index(distinct, shape)), halves / 2)


def _has_favourite(groups: Records, uses: Float64s, other_uses: Float64s) -> Bools:
    """The groups, other than the edge, in which one entry has half the uses."""
    top, uses = np.zeros(len(other_uses)), uses.clip(1)
    np.maximum.at(top, groups, uses)
    top[EDGE] = 0
    return (top > 0) & (2 * top >= tally(groups, uses, len(top)) + other_uses)
