import random
from collections import Counter
from functools import partial
from itertools import combinations
from math import log
from statistics import fmean

import numpy as np
import pytest

from ablstream.abl import crossing, geometric_mean
from ablstream.abl.probability import branch_costs, leaf_costs
from tests.abl.reference import random_sentences, read, rows, write


def cross(one, other):
    (a, b), (c, d) = sorted((one, other))
    return a < c < b < d


def random_batch(rng, most_spans=10):
    lines = []
    for words in random_sentences(rng):
        spans = [(i, j) for j in range(len(words) + 1) for i in range(j + 1)]
        spans = rng.sample(spans, rng.randint(0, min(most_spans, len(spans))))
        tail = "".join(f"({i},{j},{rng.sample(range(3), rng.randint(1, 2))})" for i, j in spans)
        lines.append(f"{' '.join(words)} @@@ {tail}\n")
    return read("".join(lines))[0]


def trials(choose, most_spans=10):
    """For random sentences: each span's cost, and the spans that `choose` keeps."""
    rng = random.Random(7)
    for _ in range(60):
        batch = random_batch(rng, most_spans)
        batch = batch.keep(batch.first_rows())
        costs = np.array([rng.randint(1, 5) for _ in range(len(batch))], np.float32)
        values = iter(costs.tolist())
        for spans, kept in zip(
            batch.spans(), batch.keep(choose(batch, costs)).spans(), strict=True
        ):
            yield {span: next(values) for span in spans}, set(kept)


def is_maximal(kept, spans):
    return all((span in kept) != any(cross(span, other) for other in kept) for span in spans)


def maximal_sets(spans):
    subsets = (set(s) for size in range(len(spans) + 1) for s in combinations(spans, size))
    return [subset for subset in subsets if is_maximal(subset, spans)]


def in_order(spans):
    kept = set()
    for span in spans:
        if not any(cross(span, other) for other in kept):
            kept.add(span)
    return kept


def test_the_earlier_span_wins_with_all_its_types():
    (batch,) = read("a b c d @@@ (1,3,[1,2])(0,2,[3,4])(2,4,[5])(2,2,[6])(0,3,[7])\n")
    selected = crossing.select_spans(batch, crossing.earliest_first)
    assert write([selected]) == "a b c d @@@ (1,3,[1,2])(2,2,[6])(0,3,[7])\n"


def test_orders():
    for costs, kept in trials(lambda spans, _: crossing.earliest_first(spans), 30):
        assert kept == in_order(costs)
    for costs, kept in trials(crossing.cheapest_first, 30):
        assert kept == in_order(sorted(costs, key=costs.get))


def test_greatest_total():
    for gains, kept in trials(crossing.greatest_total):
        totals = [sum(map(gains.get, spans)) for spans in maximal_sets(gains)]
        assert is_maximal(kept, gains)
        assert sum(map(gains.get, kept)) == max(totals)


def test_the_best_geometric_mean_is_found():
    for costs, kept in trials(geometric_mean.best_geometric_mean, 12):
        contested = {span for span in costs if any(cross(span, other) for other in costs)}
        assert is_maximal(kept, costs)
        if contested:
            rank = lambda spans, costs=costs: (fmean(map(costs.get, spans)), -len(spans))  # noqa: E731
            assert rank(kept & contested) == min(map(rank, maximal_sets(contested)))


def test_past_the_limits_sets_are_still_maximal_and_no_worse_than_greedy(monkeypatch):
    monkeypatch.setattr(crossing, "MAX_WORDS", 5)
    choose = partial(geometric_mean.best_geometric_mean, exact_spans=3)
    for costs, kept in trials(choose, 36):
        contested = {span for span in costs if any(cross(span, other) for other in costs)}
        assert is_maximal(kept, costs)
        if contested:
            greedy = in_order(sorted(costs, key=costs.get)) & contested
            assert fmean(map(costs.get, kept & contested)) <= fmean(map(costs.get, greedy))


def test_probabilities_are_counted_over_all_batches():
    rng = random.Random(8)
    corpus = [random_batch(rng) for _ in range(12)]
    sentences = [words for batch in corpus for words in batch.sentences]
    types_of = {}
    for number, row in enumerate(rows(corpus)):
        for start, end, label in row:
            types_of.setdefault((number, start, end), []).append(label)
    spans = [(tuple(sentences[k][i:j]), labels) for (k, i, j), labels in types_of.items()]
    alone = Counter(words for words, _ in spans)
    typed = Counter((words, label) for words, labels in spans for label in labels)
    types = Counter(label for _, labels in spans for label in labels)
    assert np.concatenate(list(leaf_costs(corpus))) == pytest.approx(
        [log(len(spans) / alone[words]) for words, _ in spans], rel=1e-5
    )
    assert np.concatenate(list(branch_costs(corpus))) == pytest.approx(
        [min(log(types[t] / typed[words, t]) for t in labels) for words, labels in spans], rel=1e-5
    )
