import random

import numpy as np
import pytest
import zstandard

from ablstream.errors import InputError
from ablstream.trees import evidence_sum
from ablstream.trees.evidence_format import pack_evidence, unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from ablstream.trees.index import Index
from tests.trees.brute_force import index_in_pieces, random_stream


def by_words(evidence, structure):
    """What the evidence says, whatever its numbering."""

    def neighbours(matrix, row):
        return {evidence.words[w]: n for w, n in enumerate(matrix[row]) if n}

    left, right = evidence.left.toarray(), evidence.right.toarray()
    facts = {"sample": list(zip(evidence.sample, evidence.sample.weights, strict=True))}
    for row in range(len(evidence.phrases)):
        sides = [neighbours(left, row), neighbours(right, row)]
        detail = (evidence.utterances[row], sides) if structure else [set(s) for s in sides]
        facts[evidence.spell(row),] = (evidence.counts[row], evidence.public[row], detail)
    return facts


@pytest.mark.parametrize("repeats_stay_together", [True, False])
@pytest.mark.parametrize("seed", range(25))
def test_a_sum_equals_the_evidence_of_the_whole(seed, repeats_stay_together, monkeypatch):
    rng, stream = random.Random(seed), random_stream(seed)
    shards = [[] for _ in range(rng.randint(1, 6))]
    homes = {sentence: rng.choice(shards) for sentence in stream}
    for sentence in stream:
        (homes[sentence] if repeats_stay_together else rng.choice(shards)).append(sentence)
    monkeypatch.setattr(evidence_sum, "_ROWS_AT_ONCE", rng.choice([0, 10**6]))
    parts = (unpack_evidence(pack_evidence(index_in_pieces(s).evidence(rare=True))) for s in shards)
    whole = index_in_pieces(stream).evidence()
    assert by_words(sum_evidence(parts), repeats_stay_together) == by_words(
        whole, repeats_stay_together
    )


def test_thresholds_apply_to_the_sum():
    def public(*shards):
        total = sum_evidence(index_in_pieces(shard).evidence(rare=True) for shard in shards)
        return {total.spell(row) for row in np.flatnonzero(total.public)} - {""}

    one = ("my", "secret")
    assert public([one], [one], [one]) == set()
    assert public([one] * 4, [one] * 3, [one] * 3) == {"my", "secret", "my secret"}
    assert public([("a", *one)], [("b", *one)], [("c", *one)]) == {"my", "secret", "my secret"}


def test_damaged_evidence_is_refused_or_still_safe_to_sum():
    packed = pack_evidence(index_in_pieces(random_stream(3)).evidence(rare=True))
    plain, rng, refused = zstandard.decompress(packed), random.Random(0), 0
    for _ in range(400):
        damaged = bytearray(plain)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        try:
            sum_evidence([Index().evidence(), unpack_evidence(zstandard.compress(damaged))])
        except InputError:
            refused += 1
    assert refused > 100
    with pytest.raises(InputError):
        unpack_evidence(packed[:-1])
