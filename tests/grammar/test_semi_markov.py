from functools import cache
from math import prod

import numpy as np
import pytest

from ablstream.grammar import semi_markov
from ablstream.grammar.semi_markov import ALONE, BLOCK, FIRST, LAST, MIDDLE, NO_PHRASE, Weights

CLASSES = 3  # few and even enough for the beam to hold them all


def read_slowly(weights, kinds, spans):
    def members(start, end):
        row = spans[start, end - start - 1] if end - start <= spans.shape[1] else -1
        return {weights.member_classes[row]: weights.member_weights[row]} if row >= 0 else {}

    def emitted(start, end, label):
        places = [ALONE] if end - start == 1 else [FIRST, *[MIDDLE] * (end - start - 2), LAST]
        spelled = prod(
            float(weights.spelling[kinds[start + i], p, label]) for i, p in enumerate(places)
        )
        return spelled + members(start, end).get(label, 0)

    @cache
    def starting(start, label):
        if start == 0:
            return float(weights.follows[0, label])
        return sum(ending(start, last) * weights.follows[last, label] for last in range(CLASSES))

    def ending(end, label):
        return sum(starting(start, label) * emitted(start, end, label) for start in range(end))

    classes, end, label = [NO_PHRASE] * len(kinds), len(kinds) - 1, 0
    while end:
        label = np.argmax([ending(end, c) * weights.follows[c, label] for c in range(CLASSES)])
        start = np.argmax([starting(s, label) * emitted(s, end, label) for s in range(end)])
        classes[start], end = next(iter(members(start, end)), label), start
    return classes


@pytest.mark.parametrize("seed", range(40))
def test_reading_equals_the_plain_recursion(seed):
    rng = np.random.default_rng(seed)
    follows, spelling = np.zeros((BLOCK, BLOCK), np.float32), np.zeros((4, 4, BLOCK), np.float32)
    follows[:CLASSES, :CLASSES] = rng.uniform(0.2, 0.6, (CLASSES, CLASSES))
    spelling[:, :, 1:CLASSES] = rng.uniform(0.05, 0.3, (4, 4, CLASSES - 1))
    member_classes = rng.integers(1, CLASSES, 6, dtype=np.int32)
    rows = np.arange(7, dtype=np.int32)
    weights = Weights(follows, spelling, rows, member_classes, rng.uniform(0, 0.1, 6))
    length = rng.integers(1, 10)
    kinds = rng.integers(0, 4, length + 1, dtype=np.int32)
    spans = rng.integers(-12, 6, (length + 1, 2), dtype=np.int32).clip(-1)
    found = semi_markov.read(weights, np.array([0, length + 1]), kinds, spans)
    assert found.tolist() == read_slowly(weights, kinds, spans)
