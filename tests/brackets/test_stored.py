from copy import deepcopy

import msgpack
import numpy as np
import orjson
import pytest

from ablstream.brackets import stored
from ablstream.brackets.context import ContextModel
from ablstream.errors import SnapshotError
from ablstream.learn.brackets.statistics import learn_brackets
from tests.brackets.streams import evidence_of, numbered, requests

SENTENCES = numbered([*requests(20, seed=1), "never seen 42"])


@pytest.fixture(scope="module")
def model():
    return learn_brackets(evidence_of(requests(60)))


@pytest.mark.parametrize("codec", [msgpack, orjson])
def test_a_stored_model_parses_exactly_the_same_with_its_own_weights(model, codec, monkeypatch):
    monkeypatch.delattr(stored, "fitted_weights")
    loaded = ContextModel.from_dict(codec.loads(codec.dumps(model.to_dict())))
    assert loaded.to_dict() == model.to_dict()
    assert np.array_equal(loaded.hypotheses(SENTENCES, 0), model.hypotheses(SENTENCES, 0))


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (["format"], 2),
        (["mirrored"], 1),
        (["words", 0], "x"),
        (["words", 1], ""),
        (["words", 1], 7),
        (["endings"], ["extra"]),
        (["classes", "values", 1], -1),
        (["classes", "values", 1], 1000),
        (["prefix", "values", 0], -1),
        (["prefix", "values", -1], 10**6),
        (["prefix", "values", -1], 1),
        (["last", "values", -1], 10**6),
        (["word_features", "values", 0], 200),
        (["word_features", "values", 0], 0.5),
        (["phrase_features", "shape", 0], 1),
        (["weights", "gap", "shape"], [1]),
        (["weights", "score", "values", 0], 2**70),
    ],
)
def test_damage_is_refused(model, path, value):
    part = data = model.to_dict()
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    with pytest.raises(SnapshotError, match="the snapshot"):
        ContextModel.from_dict(data)


def paths_of(value):
    yield ()
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from ((key, *rest) for rest in paths_of(value[key]))


@pytest.mark.parametrize("value", [None, -1, 0, 2**40, float("nan"), "2", b"ab", [], [[]], {}])
def test_any_part_replaced_is_refused_or_still_works(model, value):
    holder, refused = [model.to_dict()], 0
    for *path, last in list(paths_of(holder))[1:]:
        part = holder
        for key in path:
            part = part[key]
        kept, part[last] = part[last], deepcopy(value)
        try:
            assert len(ContextModel.from_dict(holder[0]).brackets(SENTENCES).start)
        except SnapshotError:
            refused += 1
        part[last] = kept
    assert refused > 60
