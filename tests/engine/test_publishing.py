import doctest
import os
import random
import sys
from contextlib import suppress

import msgpack
import orjson
import pytest

from ablstream import Engine, Settings, Snapshot
from ablstream.cli.screens import grammar_screen
from ablstream.demo import sample_stream
from ablstream.engine import engine as engine_module
from ablstream.errors import EditError, ExportError, NoSnapshotError, SnapshotError
from ablstream.export import FORMATS, export_snapshot
from ablstream.learn.model import Learner
from ablstream.text import tokenizer
from ablstream.text.batch import Batch

FLIGHTS = ["fly to rome", "fly to oslo", "fly to new york"] * 10


def learned(texts, **settings):
    with Engine(Settings(**settings)) as engine:
        engine.learn(texts)
        return engine.publish()


def class_of(snapshot, phrase):
    return [label for label, entry in snapshot.grammar.classes.items() if phrase in entry.members]


@pytest.mark.parametrize("module", [engine_module, tokenizer])
def test_docstring_examples(module):
    failed, tried = doctest.testmod(module)
    assert tried and not failed


def test_the_same_input_gives_the_same_bytes_however_it_is_cut():
    stream = sample_stream(600)
    with Engine() as engine:
        for start in range(0, 600, 7):
            engine.learn(stream[start : start + 7])
        assert engine.publish().to_bytes() == learned(stream).to_bytes()


def test_versions_are_made_on_change_pruned_and_held(open_engine):
    with open_engine(keep_snapshots=2) as engine:
        with pytest.raises(NoSnapshotError):
            engine.snapshots.load()
        engine.learn(FLIGHTS)
        assert engine.publish().version == engine.publish().version == 1
        engine.hold(1)
        for _ in range(3):
            engine.learn(FLIGHTS)
            engine.publish()
        with pytest.raises(NoSnapshotError, match="1, 3, 4"):
            engine.hold(2)
    with open_engine(keep_snapshots=2) as engine:
        assert engine.publish().version == 4
        assert engine.snapshots.load().version == engine.status()["snapshot"] == 1
        engine.release()
        assert engine.snapshots.load().version == 4


@pytest.mark.parametrize(
    "step", ["ablstream.learn.model.Learner.learn", "ablstream.store.store.Store.put"]
)
def test_a_failed_snapshot_leaves_the_last_one(open_engine, monkeypatch, step):
    with open_engine() as engine:
        engine.learn(FLIGHTS)
        engine.publish()
        engine.learn(FLIGHTS)
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            patched.setattr(step, lambda *_: 1 / 0)
            engine.publish()
        assert (engine.status()["snapshot"], engine.status()["snapshot_failures"]) == (1, 1)
        assert engine.publish().version == 2


def test_edits_survive_a_restart_and_more_text(open_engine):
    with open_engine() as engine:
        engine.learn(FLIGHTS)
        [city] = class_of(engine.publish(), "rome")
        engine.name(city, "city")
        engine.pin("Ulan Bator", "city")
        engine.block("OSLO")
    with open_engine() as engine:
        engine.learn([*FLIGHTS, *["fly to lima"] * 10])
        entry = engine.publish().grammar.classes[city]
        assert (entry.name, set(entry.members)) == (
            "city",
            {"rome", "new york", "lima", "ulan bator"},
        )
        assert b"oslo" not in engine.publish().to_bytes()
        assert class_of(engine.unblock("oslo"), "oslo") == [city]
        assert class_of(engine.unpin("ulan bator"), "ulan bator") == []
        assert engine.unname(city).grammar.classes[city].name is None
        for mistake in (
            lambda: engine.name("x9999", "city"),
            lambda: engine.name(city, "two\nlines"),
            lambda: engine.pin("?", city),
            lambda: engine.unblock("rome"),
        ):
            with pytest.raises(EditError):
                mistake()


def test_coverage_of_incoming_sentences_and_the_uncovered_list(open_engine):
    with open_engine() as engine:
        engine.learn(FLIGHTS)
        engine.publish()
        engine.learn(["fly to rome", "fly to oslo", "fly to oslo", "rome fly to"])
        assert engine.status()["coverage"] == 0.75
        engine.learn(["a rare secret"] * 2)
        assert b"secret" not in engine.publish().to_bytes()


def test_a_snapshot_is_the_same_from_msgpack_and_json(tmp_path):
    snapshot = learned(sample_stream(600))
    assert orjson.loads(snapshot.to_json()) == msgpack.unpackb(snapshot.to_bytes())
    for content in (
        snapshot.to_bytes(),
        snapshot.to_json(),
        b"\xef\xbb\xbf\r\n" + snapshot.to_json(),
    ):
        (tmp_path / "saved").write_bytes(content)
        loaded = Snapshot.load(tmp_path / "saved")
        assert loaded.to_bytes() == snapshot.to_bytes()
        assert loaded.parser.parse(sample_stream(50, 1)) == snapshot.parser.parse(
            sample_stream(50, 1)
        )


def test_a_later_format_is_named():
    with pytest.raises(SnapshotError, match="format 4"):
        Snapshot.from_bytes(msgpack.packb(learned(FLIGHTS).to_dict() | {"format": 4}))


def test_any_damage_to_msgpack_is_noticed():
    content, rng = learned(FLIGHTS).to_bytes(), random.Random(0)
    for _ in range(200):
        damaged = bytearray(content)
        damaged[rng.randrange(len(content))] ^= rng.randrange(1, 256)
        for bad in (damaged, content[: rng.randrange(len(content))]):
            with pytest.raises(SnapshotError):
                Snapshot.from_bytes(bytes(bad))


def test_edited_json_is_refused_or_safe_to_use():
    with Engine() as engine:
        engine.learn(sample_stream(150))
        slots = [{"start": 7, "end": 11, "name": "city"}]
        snapshot = engine.teach([{"text": "fly to rome", "intent": "fly", "slots": slots}])
    rng, refused = random.Random(int(os.environ.get("FUZZ_SEED", 0))), 0
    strange = [None, -1, 0, 2**31, 2**63, 1e300, -0.5, "", "x1", "a  b", [], {}, [[]], True]
    for _ in range(400):
        holder = data = snapshot.to_dict()
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or not holder[key] or rng.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = rng.choice(strange)
        try:
            loaded = Snapshot.from_bytes(orjson.dumps(data))
            assert list(grammar_screen(loaded))
            with suppress(ExportError):
                export_snapshot(loaded, rng.choice(list(FORMATS)))
            parser = loaded.parser
            assert len(parser.parse([*sample_stream(5), "fly to rome", "unheard words"])) == 7
        except SnapshotError:
            refused += 1
    assert refused > 200


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ranks threads")
def test_learning_gives_way_only_while_text_is_waiting(monkeypatch):
    usual, seen, learn = os.nice(0), [], Learner.learn
    monkeypatch.setattr(Learner, "learn", lambda *given: seen.append(os.nice(0)) or learn(*given))
    with Engine() as engine:
        engine.learn(FLIGHTS)
        engine.publish()
        engine.learn(["fly to lima"])
        engine.commit(Batch(["fly to bern"]))
        assert engine._publisher.publish().sentences == len(FLIGHTS) + 1
    assert seen == [usual, min(usual + 10, 19)]
    assert os.nice(0) == usual
