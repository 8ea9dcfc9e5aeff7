"""What a release wrote must open in every later one. Never regenerate the files in format-*."""

import json
import shutil
from pathlib import Path

import pytest

from ablstream import Engine, Settings, Snapshot, export_snapshot
from ablstream.export import FORMATS
from ablstream.text.batch import Batch
from tests.processes import ablstream

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"
PARSED = list(map(json.loads, (FORMAT_2 / "parsed.jsonl").read_text().splitlines()))
TEXTS = [row["text"] for row in PARSED]
CONFIDED = "tell Zorblat that my pin is 7394 and I have psoriasis"


def test_a_format_1_snapshot_still_parses():
    stored = Snapshot.load(FORMAT_1 / "snapshot.msgpack")
    for snapshot in (stored, Snapshot.from_bytes(stored.to_json())):
        analysis = snapshot.parse("Fly to New York")
        assert analysis.accepted and not snapshot.parse("to fly Rome").accepted
        assert [(slot.name, slot.text) for slot in analysis.slots] == [("city", "New York")]


def test_a_format_1_state_goes_on_whole(tmp_path):
    state = shutil.copytree(FORMAT_1 / "state", tmp_path / "state")
    assert ablstream("learn", FORMAT_1 / "trips.txt", "--state", state).stdout.startswith("0 new")
    with Engine(Settings(state=state)) as engine:
        assert [engine.status()[k] for k in ("retained", "rejected", "snapshot")] == [41, 1, 5]
        [city] = engine.edits.names
        engine.add(Batch(["fly to bern"] * 10))
        members = engine.publish().grammar.classes[city].members
        assert set(members) == {"rome", "new york", "lima", "ulan bator", "bern"}


def test_a_format_2_snapshot_finds_the_same_named_slots():
    stored = Snapshot.load(FORMAT_2 / "snapshot.msgpack")
    expected = [
        [(s["start"], s["end"], s["name"]) for s in r["slots"] if s["name"]] for r in PARSED
    ]
    for snapshot in (stored, Snapshot.from_bytes(stored.to_json())):
        analyses = snapshot.parser.parse(TEXTS)
        assert [[(s.start, s.end, s.name) for s in each.slots] for each in analyses] == expected


def test_a_format_2_snapshot_recalls_what_it_was_taught():
    snapshot = Snapshot.load(FORMAT_2 / "snapshot.msgpack")
    intents = snapshot.grammar.intents.values()
    taught = [example.phrase for intent in intents for example in intent.annotated[: intent.taught]]
    assert len(taught) == 46
    assert snapshot.parser.understand(snapshot.tokenizer.number(taught)).recalled.all()


def test_a_format_2_snapshot_gives_the_same_intents_and_exports():
    stored = Snapshot.load(FORMAT_2 / "snapshot.msgpack")
    for snapshot in (stored, Snapshot.from_bytes(stored.to_json())):
        for row, found in zip(PARSED, snapshot.parser.parse(TEXTS), strict=True):
            intent = row["intent"] or {}
            assert (found.intent or ())[:2] == tuple(intent.values())[:2]
            if intent and found.score >= 0.5:
                assert found.intent.confidence == pytest.approx(intent["confidence"], abs=0.01)
                assert found.accepted == (not intent["name"] or intent["confidence"] >= 0.5)
        assert snapshot.parse(CONFIDED).intent[1:] == ("confide", 1)
        assert snapshot.parse(CONFIDED).accepted
        assert all(export_snapshot(snapshot, name).content for name in FORMATS)
        assert b"weather" in export_snapshot(snapshot, "hassil").content
