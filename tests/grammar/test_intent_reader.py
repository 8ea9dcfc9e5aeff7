"""The choice of an intent, against the same choice made with names."""

from itertools import chain
from types import SimpleNamespace

import numpy as np
import pytest

from ablstream.grammar.intents.assistant import Guesses
from ablstream.grammar.intents.reader import IntentReader
from ablstream.grammar.intents.recall import Recall

NAMES = {"i1": None, "i2": "a", "i3": "b", "i4": "a", "i5": None, "i6": "c", "i7": "d"}
NAMES |= {"i8": "out_of_scope"}
CLUSTERS, NAMED = ["i5", "i4", "i1", "i2", "i8"], ["i2", "i3", "i6", "i7", "i8"]
TAUGHT = {9: "i3", 2: "i8", 5: "i2"}
SIZE = 2000


def numbers(labels):
    return np.array([int(label[1:]) for label in labels])


def expected(cluster, chance, guesses, veto, score, digest):
    """The intent, its confidence, whether it is accepted, and the alternatives."""
    named, sure = next(iter(guesses.items()), (None, 0))
    first, is_unnamed = named, cluster and not NAMES[cluster]
    if digest in TAUGHT:
        named, sure = TAUGHT[digest], 1
    elif veto >= 0.5:
        named, sure = "i8", veto
    elif not named and cluster and not is_unnamed:
        named, sure = cluster, chance if score >= 0.5 else min(chance, score)
    if not named or (is_unnamed and sure < 0.5 and sure <= score):
        intent, confidence, accepted = cluster, chance, bool(cluster) and score >= 0.5
    else:
        intent = cluster if NAMES.get(cluster) == NAMES[named] and digest not in TAUGHT else named
        confidence = 0 if named == "i8" else sure
        accepted = confidence >= 0.5
    left = 1 - sure if digest in TAUGHT or named != first else 1
    others = [label for label in guesses if NAMES[label] not in (NAMES.get(intent), "out_of_scope")]
    return intent, confidence, accepted, {label: guesses[label] * left for label in others[:3]}


@pytest.mark.parametrize("seed", range(3))
def test_an_answer_then_a_veto_then_a_sure_name_then_the_cluster(seed):
    rng, labels = np.random.default_rng(seed), [*NAMES, None]
    clusters, hashes = rng.integers(-1, 5, SIZE, np.int32), rng.integers(15, size=SIZE)
    chances, scores, vetoes = rng.random((3, SIZE), np.float32) ** np.float32([[1], [1], [4]])
    names = np.argsort(rng.random((SIZE, 5)))[:, :4].astype(np.int32)
    names[np.arange(4) >= rng.integers(5, size=(SIZE, 1))] = -1
    sureness = -np.sort(-rng.random((SIZE, 4), np.float32)) * (names >= 0)

    decided = clusters.copy(), chances.copy()
    classifier = SimpleNamespace(ids=numbers(CLUSTERS), decide=lambda *_: decided)
    recall = Recall(np.array(list(TAUGHT)), numbers(TAUGHT.values()))
    reader = IntentReader(NAMES, classifier, SimpleNamespace(ids=numbers(NAMED)), recall)
    guesses = Guesses(names.copy(), sureness.copy(), vetoes, None)
    found = reader.choose(None, np.zeros(0, np.int32), guesses, scores, hashes)

    for row in range(SIZE):
        own = {NAMED[n]: sure for n, sure in zip(names[row], sureness[row], strict=True) if n >= 0}
        cluster = [*CLUSTERS, None][clusters[row]]
        intent, confidence, accepted, others = expected(
            cluster, chances[row], own, vetoes[row], scores[row], hashes[row]
        )
        assert (labels[found.intents[row]], found.accepted[row]) == (intent, accepted)
        assert [labels[n] for n in found.alternatives[row]] == [
            *others,
            *[None] * (4 - len(others)),
        ]
        shares = chain([found.confidence[row]], found.chances[row, : len(others)])
        assert list(shares) == pytest.approx([confidence, *others.values()], abs=1e-5)
