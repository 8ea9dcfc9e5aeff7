"""Variants of answers, so that a role follows its own words: not its place, nor its value."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ablstream.grammar.model import entity_of
from ablstream.grammar.understanding import CUE_WORDS
from ablstream.learn.answers import Answer, Span


def exchanged(answers: Sequence[Answer]) -> Iterator[Answer]:
    """For "from Lima to Oslo", "from Oslo to Lima", if the slots are roles of one entity."""
    for answer in answers:
        words, slots = answer.words, answer.slots or ()
        for at, ((a, b, one), (c, d, other)) in enumerate(pairwise(slots)):
            if one != other and entity_of(one) == entity_of(other):
                moved = (a, a + d - c, one), (d - b + a, d, other)
                said = words[:a] + words[c:d] + words[b:c] + words[a:b] + words[d:]
                yield replace(answer, words=said, slots=(*slots[:at], *moved, *slots[at + 2 :]))


def swapped(answers: Sequence[Answer]) -> Iterator[Answer]:
    """For "from Lima to Oslo", "to Oslo from Lima".

    The words between two slots belong to one of them, and as many on the far side to the other.
    Cues lead in some languages and follow in others: they are on the side that varies less.
    """
    pairs = defaultdict[tuple[str, str], list[tuple[Answer, Span, Span]]](list)
    for answer in answers:
        for first, second in pairwise(answer.slots or ()):
            if first[2] != second[2] and 0 < second[0] - first[1] <= CUE_WORDS:
                pairs[first[2], second[2]].append((answer, first, second))
    for (one, other), found in pairs.items():
        if (other, one) in pairs and len(pairs[other, one]) > len(found):
            continue  # this is the rarer order, and the usual one needs no more examples
        before = Counter(a.words[first[0] - 1] for a, first, _ in found if first[0])
        after = Counter(a.words[end] for a, _, (_, end, _) in found if end < len(a.words))
        leading, following = (max(side.values(), default=0) for side in (before, after))
        if 2 * max(leading, following) <= len(found):
            continue
        for answer, first, second in found:
            gap = second[0] - first[1]
            if leading >= following:
                yield from _swap(answer, first[0] - gap, first[1], second[1])
            else:
                yield from _swap(answer, first[0], second[0], second[1] + gap)


def _swap(answer: Answer, start: int, middle: int, end: int) -> Iterator[Answer]:
    """Nothing if the two runs reach past the answer, or into a third slot."""
    words, slots = answer.words, answer.slots or ()
    moved = [slot for slot in slots if slot[0] < end and slot[1] > start]
    if start >= 0 and end <= len(words) and len(moved) == 2:
        shifts = {moved[0]: end - middle, moved[1]: start - middle}
        spans = [(s[0] + shifts.get(s, 0), s[1] + shifts.get(s, 0), s[2]) for s in slots]
        words = words[:start] + words[middle:end] + words[start:middle] + words[end:]
        yield replace(answer, words=words, slots=tuple(sorted(spans)))
