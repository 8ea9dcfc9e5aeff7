"""Hashed features, against the strings that they stand for."""

from itertools import pairwise
from random import Random

import pytest

from ablstream.grammar.intents.hashed_features import KINDS, LETTERS, PAIR, WORD, HashedFeatures
from ablstream.text.sentences import HIDDEN, Sentences

seeds = pytest.mark.parametrize("seed", range(8))


def features_of(lines, codes=()):
    learned = HashedFeatures.of_answers(Sentences.from_words(lines), frozenset(codes))
    return HashedFeatures.from_dict(learned.to_dict())


def numbers(features, lines):
    found, starts = features.of(sentences := Sentences.from_words(lines))
    return [found[start:end].tolist() for start, end in pairwise(starts[sentences.starts])]


def spelled(line):
    for before, word in pairwise(["", *line, ""]):
        if word:
            yield WORD, word
            for size in (3, 4):
                yield from (
                    (LETTERS, f"^{word}$"[n : n + size]) for n in range(len(word) + 3 - size)
                )
        yield PAIR, (before, word)


@seeds
def test_each_taught_feature_has_a_number_and_any_other_only_its_kind(seed):
    rng = Random(seed)
    # They are too short to be taken for slips.
    words = ["".join(rng.choices("abж東", k=rng.randint(1, 3))) for _ in range(40)]
    lines = [rng.choices(words, k=rng.randint(0, 6)) for _ in range(60)]
    features, taught = features_of(lines[:15]), {f for line in lines[:15] for f in spelled(line)}
    number_of = {}
    for line, found in zip(lines, numbers(features, lines), strict=True):
        for feature, number in zip(spelled(line), found, strict=True):
            assert number == (
                number_of.setdefault(feature, number) if feature in taught else feature[0]
            )
    assert sorted(number_of.values()) == list(range(KINDS, len(features)))


def slips_of(word):
    places = range(len(word))
    yield from (word[:n] + word[n + 1 :] for n in places)
    yield from (word[:n] + letter + word[n:] for n in range(len(word) + 1) for letter in "abc")
    yield from (word[:n] + word[n + 1] + word[n] + word[n + 2 :] for n in places[:-1])


@seeds
def test_a_slip_counts_as_a_long_word_that_it_is_one_step_from(seed):
    rng = Random(seed)
    words = sorted({"".join(rng.choices("abc", k=rng.randint(2, 7))) for _ in range(300)})
    taught = rng.sample(words, 25)
    features = features_of([[word] for word in taught])
    first = {word: numbers(features, [[word]])[0][0] for word in words}
    assert any(first[word] != WORD for word in set(words) - set(taught))
    assert len({first[word] for word in taught} - {WORD}) == len(taught)
    for word in set(words) - set(taught):
        meant = {first[other] for other in taught if len(other) >= 5 and word in slips_of(other)}
        assert first[word] in (meant or {WORD})


def test_a_private_code_counts_by_its_shape_and_a_hidden_word_not_at_all():
    features = features_of([["pin", "7394"], ["year", "1999"], ["call", HIDDEN]], codes=["1999"])
    pin, other, year, hidden = numbers(features, [["7394"], ["1206"], ["1999"], [HIDDEN]])
    assert pin == other != year and pin[0] >= KINDS
    assert max(hidden) < KINDS


def test_a_stored_hash_is_what_exact_arithmetic_gives():
    def digest(start, text, kind):
        for value in [*map(ord, text), kind]:
            start = (start ^ start >> 29 ^ value) * 0x1E3779B97F4A7C15 + 1
            start = (start + 2**63) % 2**64 - 2**63
        return start >> 33 & 0x7FFFFFFC | kind

    features = features_of([["tromsø"]])
    groups = {digest(0, group, LETTERS) for group in ("\ntr", "\ntro", "oms", "sø\n")}
    assert {digest(1, "tromsø", WORD), *groups} <= {*features.hashes.tolist()}
    assert digest(1, "troms", WORD) in features.slips
