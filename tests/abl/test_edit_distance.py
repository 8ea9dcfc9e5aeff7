import random
import time
from fractions import Fraction
from itertools import combinations, pairwise

import pytest

from ablstream.abl import edit_distance
from ablstream.errors import InputError
from ablstream.text.sentences import Sentences
from tests.abl.reference import PAIR, connected, groups, random_sentences, rows, write


def align(sentences, biased=False, empty=True, report=lambda *_: None):
    numbered = Sentences.from_words(sentences)
    return list(edit_distance.align_by_edit_distance(numbered, biased, empty, report))


def cheapest_unequal_parts(a, b, biased):
    """Tries every way to link words."""
    n, m = len(a), len(b)
    by_cost = {}
    for size in range(min(n, m) + 1):
        for left in combinations(range(n), size):
            for right in combinations(range(m), size):
                links = list(zip(left, right, strict=True))
                if all(a[i] == b[j] for i, j in links):
                    bias = sum(abs(Fraction(i, n) - Fraction(j, m)) for i, j in links)
                    cost = n + m - 2 * size + biased * bias * Fraction(n + m, 2)
                    gaps = pairwise([(-1, -1), *links, (n, m)])
                    parts = {
                        ((i + 1, k), (j + 1, h)) for (i, j), (k, h) in gaps if k + h > i + j + 2
                    }
                    by_cost.setdefault(cost, []).append(parts | {((0, n), (0, m))})
    return by_cost[min(by_cost)]


def parts_of_pair(a, b, biased):
    first, second = rows(align([a, b], biased))
    return {((i, k), (j, h)) for i, k, one in first for j, h, other in second if one == other}


@pytest.mark.parametrize("biased", [False, True])
def test_the_papers_pair(biased):
    assert write(align(map(str.split, PAIR), biased)) == (
        "Ze ziet Jan op het leuke feest @@@ (0,7,[0])(1,2,[1])(3,4,[2])(5,7,[3])\n"
        "Ze spreekt Jan in het geheim @@@ (0,6,[0])(1,2,[1])(3,4,[2])(5,6,[3])\n"
    )


def test_the_bias_prefers_near_links_to_many():
    a, b = (text.split() for text in ("from new york to rome", "from rome to new york"))
    assert ((1, 1), (1, 3)) in parts_of_pair(a, b, biased=False)
    assert ((1, 3), (1, 2)) in parts_of_pair(a, b, biased=True)


@pytest.mark.parametrize("biased", [False, True])
def test_a_pair_gets_a_cheapest_alignment(biased):
    rng = random.Random(1)
    for _ in range(150):
        a, b = (rng.choices("abcd", k=rng.randint(1, 6)) for _ in range(2))
        assert parts_of_pair(a, b, biased) in cheapest_unequal_parts(a, b, biased)


@pytest.mark.parametrize("empty", [False, True])
def test_a_corpus_is_the_union_of_its_pairs_on_any_threads(monkeypatch, empty):
    rng = random.Random(2)
    monkeypatch.setattr(edit_distance, "_TASK_COST", 20)
    for trial in range(25):
        monkeypatch.setattr(edit_distance.os, "cpu_count", lambda count=1 + trial % 3: count)
        sentences = [tuple(words) for words in random_sentences(rng)]
        links = [[(words, 0, len(words)) for words in sentences]]
        first_partner = {}
        for a, b in combinations(dict.fromkeys(sentences), 2):
            for in_a, in_b in parts_of_pair(a, b, biased=False):
                links.append(
                    [part for part in ((a, *in_a), (b, *in_b)) if empty or part[1] < part[2]]
                )
                first_partner.setdefault((a, *in_a), sentences.index(b))
                first_partner.setdefault((b, *in_b), sentences.index(a))
        found = list(zip(sentences, rows(align(sentences, empty=empty)), strict=True))
        assert groups(((s, i, j), t) for s, row in found for i, j, t in row) == connected(links)
        for words, (whole, *others) in found:
            assert whole == (0, len(words), 0)
            partners = [first_partner[words, start, end] for start, end, _ in others]
            assert partners == sorted(partners)


def test_progress_counts_distinct_pairs():
    reports = []
    align([["a"], ["b"], ["a"], ["c"]], report=lambda *counts: reports.append(counts))
    assert (reports[0], reports[-1]) == ((0, 3), (3, 3))


def test_the_longest_sentences_of_one_word():
    assert rows(align([["a"] * 2000, ["a"] * 1999 + ["b"]]))[1] == [(0, 2000, 0), (1999, 2000, 1)]


def test_too_many_spans_are_refused():
    with pytest.raises(InputError, match="at most 100,000,000 spans"):
        align([[str(number)] * 2000 for number in range(51)])


def test_an_interrupt_does_not_wait_for_the_other_pairs(monkeypatch):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    started = []
    monkeypatch.setattr(edit_distance, "_TASK_COST", 1)
    monkeypatch.setattr(edit_distance.os, "cpu_count", lambda: 2)
    monkeypatch.setattr(edit_distance, "_align_pairs", lambda *_: started.append(time.sleep(0.02)))
    with pytest.raises(KeyboardInterrupt):
        align([[str(number)] for number in range(1000)], report=interrupt)
    assert len(started) < 500
