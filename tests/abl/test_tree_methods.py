import random

import pytest

from ablstream.abl.tree_methods import align_by_trees, branching_baseline
from ablstream.text.sentences import Sentences
from tests.abl.reference import PAIR, groups, random_sentences, rows

METHODS = {
    "st1": (True, False, False),
    "st2": (False, True, False),
    "st3": (True, True, False),
    "st4": (True, True, True),
}


def align(sentences, method):
    return rows(align_by_trees(Sentences.from_words(sentences), *METHODS[method]))


def openings(sentences):
    """Follow each suffix down from the root, to the first place where suffixes part."""
    suffixes = {(*words[i:], None) for words in sentences for i in range(len(words))}
    for words in sentences:
        found = set()
        for start in range(len(words)):
            for end in range(start + 1, len(words) + 1):
                phrase = tuple(words[start:end])
                if len({s[len(phrase)] for s in suffixes if s[: len(phrase)] == phrase}) > 1:
                    found.add(end)
                    break
        yield found


@pytest.mark.parametrize(
    ("method", "spans"),
    [
        ("st1", [(0, 7), (1, 7), (3, 7), (5, 7)]),
        ("st2", [(0, 7), (0, 2), (0, 4)]),
        ("st3", [(0, 7), (1, 7), (3, 7), (5, 7), (0, 2), (0, 4)]),
        ("st4", [(0, 7), (1, 7), (3, 7), (5, 7), (0, 2), (0, 4), (1, 2), (1, 4), (3, 4)]),
    ],
)
def test_the_papers_pair(method, spans):
    first, second = align(map(str.split, PAIR), method)
    assert [(start, end) for start, end, _ in first] == spans
    assert [row[2] for row in first] == [row[2] for row in second] == list(range(len(spans)))


@pytest.mark.parametrize("method", METHODS)
def test_against_the_definition(method):
    rng = random.Random(3)
    for _ in range(40):
        sentences = random_sentences(rng, words="abcdefghiJj")
        found = align(sentences, method)
        closings = openings([words[::-1] for words in sentences])
        for words, row, opens, closes in zip(
            sentences, found, openings(sentences), closings, strict=True
        ):
            n = len(words)
            expected = {(0, n)}
            expected |= {(i, n) for i in opens if method != "st2"}
            expected |= {(0, n - j) for j in closes if method != "st1"}
            expected |= {(i, n - j) for i in opens for j in closes if method == "st4" and i < n - j}
            assert sorted((start, end) for start, end, _ in row) == sorted(expected)
        spans = [(k, *span) for k, row in enumerate(found) for span in row]
        padded = [[*words, None] for words in sentences]
        assert groups((span, span[3]) for span in spans) == groups(
            ((k, i, j, t), (padded[k][i - 1], padded[k][j])) for k, i, j, t in spans
        )


def test_baselines():
    sentences = Sentences.from_words(["abc"])
    assert rows(branching_baseline(sentences, True)) == [[(0, 3, 0), (1, 3, 1), (2, 3, 2)]]
    (left,) = rows(branching_baseline(sentences, False))
    assert [(start, end) for start, end, _ in left] == [(0, 3), (0, 1), (0, 2)]
