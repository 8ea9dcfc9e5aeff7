"""The intent learner's kernels, against brute force."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.features import NO_FEATURE, Features
from ablstream.grammar.intents.linear import STEP, Linear
from ablstream.grammar.intents.linkage import agglomerate
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.neighbours import dense_neighbours, links_between, sparse_neighbours
from ablstream.text.sentences import Sentences

seeds = pytest.mark.parametrize("seed", range(8))


def random_rows(rng, count, width=30):
    return unit_rows((rng.random((count, width)) * (rng.random((count, width)) < 0.2)).astype("f4"))


@seeds
def test_neighbours_are_the_nearest(seed):
    rng = np.random.default_rng(seed)
    rows = random_rows(rng, rng.integers(1, 80))
    nearest = np.sort(rows @ rows.T)[:, -tuning.NEIGHBOURS :]
    for found in (
        sparse_neighbours(csr_array(rows), csr_array(rows)),
        dense_neighbours(rows, seed),
    ):
        assert np.sort(found.toarray())[:, -tuning.NEIGHBOURS :] == pytest.approx(nearest, abs=1e-5)


@seeds
def test_a_short_budget_still_gives_true_cosines(seed, monkeypatch):
    monkeypatch.setattr(tuning, "ENTRIES_READ", 7)
    rows = random_rows(np.random.default_rng(seed), 100)
    found = sparse_neighbours(csr_array(rows), csr_array(rows)).tocoo()
    assert found.nnz > 100
    assert found.data == pytest.approx((rows @ rows.T)[found.row, found.col], abs=1e-5)


@seeds
def test_agglomeration_takes_the_closest_pair_each_time(seed):
    rng = np.random.default_rng(seed)
    rows, walk = random_rows(rng, 30, 12), rng.random((30, 30)) * (rng.random((30, 30)) < 0.2)
    labels, both = rng.permutation(30).astype(np.int32) % 12, (walk + walk.T) / 2
    groups = {label: labels == label for label in range(12)}

    def linkage(pair):
        one, other = map(groups.get, pair)
        cosine = unit_rows(np.array([one @ rows, other @ rows], float)).prod(axis=0).sum()
        chance = both[one].sum() * both[other].sum() / both.sum()
        smallness = (both.sum() / 12 / min(both[one].sum(), both[other].sum())) ** 0.5
        lift = one @ both @ other / chance
        return lift * (lift > 1) * smallness + (cosine / (1 - cosine)) ** 2

    sums = np.array([group @ rows for group in groups.values()], float)
    for one, other, found, _ in agglomerate(links_between(csr_array(walk), labels), sums @ sums.T):
        best = max(combinations(groups, 2), key=linkage)
        assert ({one, other}, found) == (set(best), pytest.approx(linkage(best), rel=1e-4))
        groups[one] = groups[one] | groups.pop(other)
    assert len(groups) == 1


@pytest.mark.parametrize("rivals", [("on", "off"), ("打 开", "关 闭"), ("เ ปิ ด", "ปิ ด")])
def test_rivals_are_parted_but_not_optional_words(rivals):
    lines = [f"{p} turn {s} it".split() for p in ("", "", "please") for s in rivals] * 3
    sentences = Sentences.from_words(lines)
    valued = np.zeros(len(sentences.text), bool)
    labels = split_rivals(sentences, valued, np.zeros(len(lines), np.int32))
    assert len(set(labels)) == len({*zip(labels, [0, 1] * 9, strict=True)}) == 2


@seeds
def test_the_classifier_is_a_softmax_over_its_features(seed):
    rng = np.random.default_rng(seed)
    words, stems, classes = ["", "alpha", "alphabet", "beta", "gamma"], ["alph", "gamm"], [3, 8]
    pairs = np.sort(rng.choice(25, 10, replace=False))
    features = Features(words, stems, pairs, np.array(classes))
    named = [*words, *(f"{s}-" for s in stems), *((words[p // 5], words[p % 5]) for p in pairs)]
    number = {feature: place for place, feature in enumerate([*named, *classes]) if place}
    table = csr_array(rng.integers(-200, 400, (19, 6)) * (rng.random((19, 6)) < 0.5))
    scales = rng.integers(1, 200, 19, np.int32)
    scales[NO_FEATURE] = 0
    sparse = table.indptr.astype(np.int64), table.indices, table.data.astype(np.int32)
    groups = np.array([0, 1, 2, 1, 4, 1] if seed % 2 else range(6), np.int32)
    classifier = Classifier(features, Linear(scales, *sparse), np.arange(6))

    lines = [rng.choice([*words[1:], "alphorn", "x"], rng.integers(5)).tolist() for _ in range(60)]
    sentences, labels = Sentences.from_words(lines), rng.integers(2, 9, 60, np.int32)
    spoken = sentences.lengths > 0
    spans = np.zeros(spoken.sum(), np.int32), sentences.lengths[spoken].astype(np.int32)
    phrases = Segmentation(np.append(0, spoken.cumsum()), *spans, labels[spoken])
    decided = classifier.decide(features.of(sentences, phrases), sentences.starts, groups)
    found = zip(lines, labels, *decided, strict=True)
    for line, label, intent, confidence in found:
        if not set(line) & set(words):
            assert (intent, confidence) == (-1, 0)
            continue
        beside = zip(["", *line], [*line, ""], strict=True)
        own = [*line, *(f"{word[:4]}-" for word in line), *beside, label]
        own = [number[feature] for feature in own if feature in number]
        chances = softmax(scales[own] @ table[own] * STEP / np.linalg.norm(scales[own]))
        sums = np.bincount(groups, chances)
        assert confidence == pytest.approx(sums.max(), abs=0.01)
        assert sums[groups[intent]] == pytest.approx(sums.max(), abs=0.01)
