"""Align an intent's utterances into columns, each a choice of phrases.

A rule starts as one column, its anchor: a phrase that many of the intent's utterances share. Each
round aligns those utterances with the columns so far, as edit distance aligns two sentences. What
stays unequal votes for a new choice or a new column. Only what enough utterances use in the same
place is kept, so no choice and no order rests on a rare utterance. Nothing depends on their order.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import (
    Float64s,
    Int32s,
    Int64s,
    Records,
    group_starts,
    inline_kernel,
    kernel,
    tally,
)
from ablstream.learn.rules.anchors import FAINT, LONGEST_UTTERANCE, Phrases, choose_anchors
from ablstream.learn.rules.corpus import in_halves
from ablstream.learn.rules.tokens import Tokens
from ablstream.text.privacy import PUBLIC_UTTERANCES

MOST_PARTS = 7
PLACES = 2 * MOST_PARTS + 1  # place 2i + 1 is part i, and place 2i the gap before it
_ROUNDS = 5
_CHART = LONGEST_UTTERANCE + 1, MOST_PARTS + 1
_POWER = 0.4  # on a phrase's count: the lower, the more a long phrase beats a common one
_REUSE = 1.2  # how much a new choice in a part is preferred to a new part


class Choices(NamedTuple):
    """Sorted by rule, part and phrase."""

    rules: Int64s
    parts: Int64s
    phrases: Int64s
    counts: Float64s  # of different utterances


@dataclass(frozen=True, eq=False)
class Alignment:
    """A member is an utterance that holds a rule's anchor. Members are sorted by rule."""

    anchors: Int64s  # [rule]: a phrase
    choices: Choices
    rules: Int64s  # [member]
    sentences: Int64s  # [member]
    begins: Int32s  # [member, part]: the position of the phrase that the part reads, or -1
    ends: Int32s

    @classmethod
    def learn(cls, tokens: Tokens, phrases: Phrases) -> Self:
        anchors, rules, sentences = choose_anchors(tokens, phrases)
        members = group_starts(rules, len(anchors))
        sizes, size = np.diff(members), len(phrases.starts)
        choices = Choices(np.arange(len(anchors)), np.zeros_like(anchors), anchors, sizes * 1.0)
        anchor_parts = np.zeros_like(anchors)
        begins, ends = np.empty((2, len(rules), MOST_PARTS), np.int32)
        votes = np.empty((len(rules), PLACES), np.int32)
        scratches = [
            tuple(
                np.zeros(shape, np.int32) for shape in ((size, MOST_PARTS), (size, PLACES), _CHART)
            )
            for _ in range(2)
        ]
        firsts, lasts = tokens.starts[sentences], tokens.starts[sentences + 1] - 1
        voices = np.where(tokens.corpus.vouched_alone[sentences], PUBLIC_UTTERANCES, 1)

        def align(choices: Choices, anchor_parts: Int64s, voting: bool) -> None:
            # More tokens read, then fewer phrases, then commoner ones. The anchor must be read.
            worth = 64 * phrases.lengths[choices.phrases] - 16 + np.log2(choices.counts)
            worth[choices.parts == anchor_parts[choices.rules]] += 1 << 16
            text = phrases.spans, members, firsts, lasts, voices
            rows = group_starts(choices.rules, len(anchors)), *choices[1:3], worth.astype(np.int32)
            output = begins, ends, votes
            votes.fill(-1)
            in_halves(lambda half: _align_all(text, rows, voting, output, scratches[half], half))

        for round in range(_ROUNDS + 1):
            align(choices, anchor_parts, voting=round < _ROUNDS - 1)
            if round == _ROUNDS:
                break
            voters, places = np.nonzero(votes >= 0)
            keys = (rules[voters] * PLACES + places) * size + votes[voters, places]
            found = tokens.corpus.common(keys, sentences[voters])
            kept = found.counts >= FAINT * sizes[found.keys // size // PLACES]
            choices, anchor_parts = _renumber(
                found.keys[kept], found.counts[kept], size, anchor_parts
            )
        return cls(anchors, choices, rules, sentences, begins, ends)


def rank_within(groups: Records, *keys: Records) -> Int64s:
    """Each row's rank in its group, by the first key and then the others."""
    order = np.lexsort((*reversed(keys), groups))
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return ranks


def _renumber(
    keys: Int64s, counts: Float64s, size: int, anchor_parts: Int64s
) -> tuple[Choices, Int64s]:
    """The most used places of each rule become its parts."""
    places, place_of = np.unique(keys // size, return_inverse=True)
    rules = places // PLACES
    is_anchor = places % PLACES == 2 * anchor_parts[rules] + 1
    kept = rank_within(rules, ~is_anchor, -tally(place_of, counts, len(places))) < MOST_PARTS
    parts = rank_within(rules, ~kept)
    anchor_parts = np.zeros_like(anchor_parts)
    anchor_parts[rules[is_anchor]] = parts[is_anchor]
    rows = kept[place_of]
    place_of = place_of[rows]
    return Choices(rules[place_of], parts[place_of], keys[rows] % size, counts[rows]), anchor_parts


@kernel
def _align_all(
    text: tuple, choices: tuple, voting: bool, output: tuple, scratch: tuple, half: int
) -> None:
    """`votes[member, place]` becomes the phrase that the member reads there, or would like to."""
    spans, members, firsts, lasts, voices = text
    offsets, parts, phrases, worth = choices
    begins, ends, votes = output
    gains, counts, best = scratch
    for rule in range(half, len(members) - 1, 2):
        size = 0
        for row in range(offsets[rule], offsets[rule + 1]):
            gains[phrases[row], parts[row]] = worth[row]
            size = parts[row] + 1
        for m in range(members[rule], members[rule + 1]):
            _align(spans, firsts[m], lasts[m], gains, size, best, begins[m], ends[m], votes[m])
        # Count the unequal phrases, let each member vote for the best, and clear the counts.
        for step in range(3 * voting):
            for m in range(members[rule], members[rule + 1]):
                start, low = firsts[m], 0
                for part in range(size + 1):
                    if part == size or begins[m, part] >= 0:
                        end = lasts[m] if part == size else begins[m, part]
                        run = start, end, low, 2 * part + 1
                        _poll(spans, run, step, voices[m], counts, votes[m])
                        start, low = end if part == size else ends[m, part], 2 * part + 2
        for row in range(offsets[rule], offsets[rule + 1]):
            gains[phrases[row], parts[row]] = 0


@inline_kernel
def _align(
    spans: Int32s,
    first: int,
    last: int,
    gains: Int32s,
    parts: int,
    best: Int32s,
    begins: Int32s,
    ends: Int32s,
    read: Int32s,
) -> None:
    """`best[i, p]` is the most that parts p and later gain from token i on. Gaps cost nothing."""
    count = last - first
    for part in range(parts + 1):
        best[count, part] = 0
    for i in range(count - 1, -1, -1):
        for part in range(parts + 1):
            best[i, part] = best[i + 1, part]
        for n in range(spans.shape[1]):
            phrase = spans[first + i, n]
            if phrase < 0:
                break
            for part in range(parts):
                if gains[phrase, part]:
                    gain = gains[phrase, part] + best[i + n + 1, part + 1]
                    best[i, part] = max(best[i, part], gain)
        for part in range(parts - 1, -1, -1):
            best[i, part] = max(best[i, part], best[i, part + 1])
    for part in range(len(begins)):
        begins[part] = ends[part] = -1
    i = part = 0
    while best[i, part]:
        length = 0
        for n in range(spans.shape[1]):
            phrase = spans[first + i, n]
            if phrase < 0:
                break
            gain = gains[phrase, part]
            if gain and gain + best[i + n + 1, part + 1] == best[i, part]:
                length, read[2 * part + 1] = n + 1, phrase
        if length:
            begins[part], ends[part] = first + i, first + i + length
            i, part = i + length, part + 1
        elif best[i, part] == best[i, part + 1]:
            part += 1
        else:
            i += 1


@inline_kernel
def _poll(spans: Int32s, run: tuple, step: int, voices: int, counts: Int32s, votes: Int32s) -> None:
    """The tokens from `start` to `end` are unequal, and could go in the places `low` to `high`."""
    start, end, low, high = run
    top, choice, where = 0.0, -1, 0
    for position in range(start, end):
        for n in range(min(spans.shape[1], end - position)):
            phrase = spans[position, n]
            if phrase < 0:
                break
            if start < position < end - n - 1:  # a choice must touch what is equal, or an end
                continue
            for place in range(low, high):
                if step != 1:
                    counts[phrase, place] = 0 if step else counts[phrase, place] + voices
                elif counts[phrase, place] >= PUBLIC_UTTERANCES:
                    score = counts[phrase, place] ** _POWER * (n + 1)
                    score *= _REUSE if place % 2 else 1.0
                    if score > top:
                        top, choice, where = score, phrase, place
    if choice >= 0:
        votes[where] = choice
