from itertools import pairwise
from random import Random

import numpy as np

from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.slots.merging import NO_SLOT, merge_slots
from ablstream.grammar.understanding import Understanding

NAME_OF_CLASS = [NO_SLOT, 5, NO_SLOT, 6]


def tiling(random, length):
    cuts = [0, *(cut for cut in range(1, length) if random.random() < 0.5), length]
    return [(i, j, random.randrange(4)) for i, j in pairwise(cuts) if i < j]


def as_arrays(sentences):
    columns = np.array([row for rows in sentences for row in rows], np.int32).T.copy()
    return Segmentation(np.cumsum([0, *map(len, sentences)]), *columns)


def expected_slots(phrases, taught, recalled):
    def shared(first, second):
        return min(first[1], second[1]) - max(first[0], second[0])

    slots = [(*s[:2], max(phrases, key=lambda p, s=s: shared(p, s))[2], s[2]) for s in taught]
    for phrase in [] if recalled else phrases:
        if NAME_OF_CLASS[phrase[2]] != NO_SLOT and all(shared(phrase, s) <= 0 for s in taught):
            slots.append((*phrase, NAME_OF_CLASS[phrase[2]]))
    return sorted(slots)


def test_merged_slots_equal_brute_force():
    random = Random(0)
    lengths = [random.randrange(9) for _ in range(500)]
    phrases = [tiling(random, n) for n in lengths]
    taught = [[span for span in tiling(random, n) if random.random() < 0.4] for n in lengths]
    recalled = np.array([random.random() < 0.2 for _ in lengths])
    found = Understanding(as_arrays(phrases), None, None, as_arrays(taught), recalled)
    owners, *columns = merge_slots(found, np.array(NAME_OF_CLASS, np.int32))
    offsets = np.searchsorted(owners, range(len(lengths) + 1))
    rows = list(zip(*columns, strict=True))
    for n, sentence in enumerate(zip(phrases, taught, recalled, strict=True)):
        assert rows[offsets[n] : offsets[n + 1]] == expected_slots(*sentence)
