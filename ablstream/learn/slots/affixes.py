"""Choose the affixes that are taken off a slot's values."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat

from ablstream.grammar.model import entity_of
from ablstream.grammar.values.affixes import Affix, affix_of
from ablstream.learn.answers import Answer


def learn_affixes(answers: Sequence[Answer]) -> tuple[Affix, ...]:
    """Those that answers leave out of a slot more often than they keep them in it."""
    edges = [
        (name, answer.words[place], side, side * size)
        for answer in answers
        for (start, end, name), sizes in zip(
            answer.slots or (), answer.cuts or repeat((0, 0)), strict=False
        )
        for place, side, size in zip((start, end - 1), (1, -1), sizes, strict=True)
    ]
    votes = Counter(affix_of(name, word, size) for name, word, _, size in edges if size)
    sizes = defaultdict[str, set[int]](set)
    for slot, size, _ in votes:
        sizes[slot].add(size)
    for name, word, side, cut in edges:
        for size in () if cut else sizes.get(entity_of(name), ()):
            if size * side > 0:
                votes[affix_of(name, word, size)] -= 1
    return tuple(sorted(+votes))
