"""A snapshot's JSON has no checksum, and kernels check no bounds, so loading must."""

import random

import orjson
import pytest

from ablstream import Engine, Snapshot
from ablstream.errors import SnapshotError
from tests.learn.test_intents import answers_for, requests, texts

TEXTS = [*texts(requests(20, seed=1)), "", "zzz", "do not order a pizza", "wether 7394 東京"]
NUMBERS = [-(2**31), -(2**20), -1, 0, 1, 2, 3, 7, 100, 2**14, 2**20, 2**31 - 1, 2**40]


@pytest.fixture(scope="module")
def snapshot():
    with Engine() as engine:
        engine.learn(texts(requests(200)))
        answers = [*requests(20, names=["fly", "on", "off"]), ("do not order", "out_of_scope")]
        return engine.teach(answers_for(answers))


def places(data):
    """Each table or list with one of its keys. Of a list of numbers, only a few."""
    keys = list(data) if isinstance(data, dict) else sorted({0, len(data) // 2, len(data) - 1})
    for key in keys if data else ():
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def assert_sound(snapshot):
    intents = snapshot.grammar.intents
    for analysis in snapshot.parser.parse(TEXTS):
        if intent := analysis.intent:
            assert intents[intent.id].name == intent.name and 0 <= intent.confidence <= 1
        if intent and intent.name:
            assert analysis.accepted == (intent.confidence >= 0.5)
        assert len(analysis.alternatives) <= 3
        for name, confidence in analysis.alternatives:
            assert name not in (None, "out_of_scope", intent and intent.name)
            assert 0 <= confidence <= 1


def test_the_alternatives_share_what_confidence_leaves(snapshot):
    assert_sound(snapshot)
    named = [a for a in snapshot.parser.parse(TEXTS) if a.intent and a.intent.name]
    assert any(analysis.alternatives for analysis in named)
    for analysis in named:
        chances = [other.confidence for other in analysis.alternatives]
        assert chances == sorted(chances, reverse=True)
        assert analysis.intent.confidence + sum(chances) <= 1.001


@pytest.mark.parametrize("part", ["assistant", "recall", "classifier"])
def test_a_damaged_model_is_refused_or_parses_soundly(snapshot, part):
    rng, data, outcomes = random.Random(0), snapshot.to_dict(), set()
    for holder, key in [(data, part), *places(data[part])]:
        whole = holder[key]
        damages = [rng.choice([None, "x", 1.5, [], {}, [[1]]])]
        if isinstance(whole, int):
            damages += rng.sample(NUMBERS, 2)
        elif isinstance(whole, list):
            damages += [whole[1:], whole[::-1], [rng.choice(NUMBERS)] * len(whole)]
        elif "values" in whole:  # a whole array, of another size
            damages += [{"shape": [size], "values": [1] * size} for size in (0, 1)]
        for holder[key] in damages:
            try:
                assert_sound(Snapshot.from_bytes(orjson.dumps(data)))
                outcomes.add("parsed")
            except SnapshotError:
                outcomes.add("refused")
        holder[key] = whole
    assert outcomes == {"parsed", "refused"}
