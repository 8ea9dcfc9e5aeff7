from functools import cache
from itertools import product
from math import prod

import numpy as np
import pytest

from ablstream.grammar.classes.class_bigrams import ALONE, BLOCK, FIRST, LAST, MIDDLE
from ablstream.grammar.classes.semi_markov import Weights
from ablstream.text.phrase_table import PhraseTable
from ablstream.text.sentences import Sentences

CLASSES = [
    0,
    1,
    2,
    BLOCK,
]  # few and even enough for the beam to hold them all; the last never spells
PHRASES = [(0,), (1,), (2,), *product((1, 2), repeat=2)]
TABLE = PhraseTable(np.int32([-1, -1, -1, 1, 1, 2, 2]), np.int32([0, 1, 2, 1, 2, 1, 2]))


def segment_slowly(weights, words):
    word_classes = [weights.word_classes[word] if word > 0 else -word for word in words]

    def members(start, end):
        rows = [row for row, phrase in enumerate(PHRASES) if phrase == tuple(words[start:end])]
        return {weights.member_classes[row]: weights.member_weights[row] for row in rows}

    def emitted(start, end, label):
        places = [ALONE] if end - start == 1 else [FIRST, *[MIDDLE] * (end - start - 2), LAST]
        cells = zip(word_classes[start:], places, strict=False)
        spelled = label < BLOCK and prod(float(weights.spelling[c, p, label]) for c, p in cells)
        return spelled + members(start, end).get(label, 0)

    @cache
    def starting(start, label):
        if start == 0:
            return float(weights.follows[0, label])
        return sum(ending(start, last) * weights.follows[last, label] for last in CLASSES)

    def ending(end, label):
        return sum(starting(start, label) * emitted(start, end, label) for start in range(end))

    phrases, end, label = [], len(words), 0
    while end:
        label = max(CLASSES, key=lambda c: ending(end, c) * weights.follows[c, label])
        start = max(range(end), key=lambda s: starting(s, label) * emitted(s, end, label))
        phrases.insert(0, (start, end, next(iter(members(start, end)), label)))
        end = start
    return phrases


@pytest.mark.parametrize("seed", range(40))
def test_segmenting_equals_the_plain_recursion(seed):
    rng = np.random.default_rng(seed)
    follows = np.zeros((BLOCK + 1, BLOCK + 1), np.float32)
    follows[np.ix_(CLASSES, CLASSES)] = rng.uniform(0.2, 0.6, (4, 4))
    spelling = np.zeros((4, 4, BLOCK), np.float32)
    spelling[:, :, 1:3] = rng.uniform(0.05, 0.3, (4, 4, 2))
    weights = Weights(
        follows,
        spelling,
        np.int32([0, 1, 2]),
        TABLE.trie,
        np.arange(8, dtype=np.int32),
        np.int32([0, *rng.choice(CLASSES[1:], 3), 1, 2, rng.choice([1, 2])]),
        np.append(rng.uniform(0.05, 0.3, 3), rng.uniform(0.02, 0.1, 4)),
        np.arange(BLOCK + 1, dtype=np.int32),
    )
    numbers = np.int32([0, 1, 2, -3])
    text = np.int32([*rng.integers(1, 4, rng.integers(1, 10)), 0])
    sentences = Sentences(list("_abc"), np.tile(text, 2), np.ones(2, int))
    found = weights.segment(2, numbers, sentences)
    expected = segment_slowly(weights, numbers[text[:-1]].tolist())
    assert list(zip(*found[1:], strict=True)) == expected * 2
