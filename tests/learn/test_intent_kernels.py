"""The intent learner's kernels, against brute force."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import softmax

from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.features import NO_FEATURE, Features
from ablstream.grammar.intents.linear import STEP, Linear
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.learn.intents.merging import merge_alike
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.mixture import Mixture
from ablstream.learn.intents.neighbours import dense_neighbours, sparse_neighbours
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
def test_the_mixture_moves_each_row_to_its_likeliest_cluster(seed):
    rng = np.random.default_rng(seed)
    rows, links = random_rows(rng, 40), rng.random((40, 40)) < 0.1
    labels, inertia = rng.integers(5, size=40, dtype=np.int32), rng.random(40, np.float32) / 2
    expected = labels.copy()
    for row in range(40):
        scores = {}
        for label in [expected[row], *expected[links[row]]]:
            counts = rows[(expected == label) & (np.arange(40) != row)].sum(axis=0) + tuning.PRIOR
            likelihood = rows[row] @ np.log(counts / counts.sum()) / max(rows[row].sum(), 1e-9)
            scores[label] = likelihood + inertia[row] * (label == labels[row])
        expected[row] = max(scores, key=scores.get) if rows[row].any() else expected[row]
    assert (
        Mixture(csr_array(rows), csr_array(links), 5).refine(labels, labels, inertia, 1) == expected
    ).all()


@seeds
def test_merging_takes_the_closest_pair_each_time(seed, monkeypatch):
    monkeypatch.setattr(tuning, "SAME_WORDING", 0.5)
    rng = np.random.default_rng(seed)
    rows = random_rows(rng, 25, 12)
    groups = [{row} for row in range(25)]
    while True:
        centres = unit_rows(np.array([rows[list(group)].sum(axis=0) for group in groups]))
        cosines = np.triu(centres @ centres.T, 1)
        if cosines.max() <= 0.5:
            break
        one, other = np.unravel_index(cosines.argmax(), cosines.shape)
        groups[one] |= groups.pop(other)
    labels = merge_alike(csr_array(rows), np.arange(25))
    assert {frozenset(np.flatnonzero(labels == n)) for n in labels} == set(map(frozenset, groups))


@pytest.mark.parametrize("rivals", [("on", "off"), ("打 开", "关 闭")])
def test_rivals_are_parted_but_not_optional_words(rivals):
    lines = [f"{p} turn {s} it".split() for p in ("", "", "please") for s in rivals] * 3
    sentences = Sentences.from_words(lines)
    labels = split_rivals(sentences.text, sentences.starts, np.zeros(len(lines), np.int32))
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
