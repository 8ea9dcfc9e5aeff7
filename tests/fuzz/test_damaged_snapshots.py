"""Kernels trust what loads, so whatever loads is also used. Checksums are made to fit."""

import json
import zlib
from dataclasses import replace

import msgpack
import numpy as np
import pytest
import zstandard

from ablstream import Engine, Snapshot, export_snapshot
from ablstream.errors import InputError
from ablstream.export import FORMATS
from ablstream.learn.composer import Composer
from ablstream.learn.edits import Edits
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.model import Learner, Previous
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.evidence_format import pack_evidence, unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from tests.fuzz.mutation import fuzz, mutate, mutate_bytes
from tests.learn.test_intents import requests, texts
from tests.store.test_released_formats import FORMAT_1, FORMAT_2, TEXTS

ASKED = [*texts(requests(30, 1)), *TEXTS[:10], "fly to roma for two", "fly to new york", "zzz", ""]
SLOTS = [{"start": 7, "end": 11, "name": "city"}, {"start": 16, "end": 19, "name": "seats"}]


@pytest.fixture(scope="module")
def engine():
    with Engine() as engine:
        engine.learn(texts(requests(300)))
        engine.teach([{"text": "fly to rome for two", "intent": "fly", "slots": SLOTS}], True)
        engine.name(engine.publish().parse("play some jazz music").intent.id, "music")
        engine.set_values("city", {"FCO": ["rome", "roma"], "new york": []})
        engine.set_type("seats", "number")
        yield engine


@pytest.fixture(params=[1, 2, 3])
def stored(request):
    if request.param < 3:
        folder = (FORMAT_1, FORMAT_2)[request.param - 1]
        return msgpack.unpackb((folder / "snapshot.msgpack").read_bytes())
    return request.getfixturevalue("engine").publish().to_dict()


def sealed(data):
    body = msgpack.packb(data)[:-8]
    return body + b"%08x" % zlib.crc32(body)


def test_snapshots(stored):
    def attempt(rng):
        content = rng.choice([sealed, lambda data: json.dumps(data).encode()])(mutate(stored, rng))
        snapshot = Snapshot.from_bytes(
            mutate_bytes(content, rng) if rng.random() < 0.1 else content
        )
        snapshot.parser.parse(ASKED)
        snapshot.topics()
        snapshot.topics(2)
        snapshot.to_json()
        export_snapshot(snapshot, rng.choice([*FORMATS]))

    fuzz(attempt, 20)


@pytest.mark.parametrize("threshold", [float("inf"), float("nan"), -1])
def test_evidence_needs_a_threshold_that_is_a_weight(engine, threshold):
    with pytest.raises(InputError, match="threshold"):
        unpack_evidence(pack_evidence(replace(engine.share()[0], sample_threshold=threshold)))


def test_evidence_whose_sums_would_overflow_is_refused(engine):
    whole = engine.share()[0]
    heavy = replace(whole.sample, weights=np.full(len(whole.sample), 2**52))
    for part in (
        {"sample": heavy},
        {"sample_threshold": 2.0**52},
        {"counts": whole.counts + 2**62},
    ):
        with pytest.raises(InputError, match="out of range"):
            unpack_evidence(pack_evidence(replace(whole, **part)))


def test_evidence(engine):
    whole = engine.share()[0]
    fields = msgpack.unpackb(zstandard.decompress(packed := pack_evidence(whole)))

    def attempt(rng):
        content = zstandard.compress(msgpack.packb(mutate(fields, rng)))
        evidence = unpack_evidence(mutate_bytes(packed, rng) if rng.random() < 0.1 else content)
        total = sum_evidence([evidence, whole][: rng.randint(1, 2)])
        previous = Previous(*[None] * len(Previous._fields))
        model = Learner(Tokenizer(), IntentIds(None), None, 0).learn(total, previous, None, Edits())
        Snapshot.from_bytes(Composer(model).compose(Edits(), (), 1, None).to_bytes())

    fuzz(attempt, 20)
