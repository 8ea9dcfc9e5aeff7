"""What a release wrote must open in every later one. Never regenerate the files in format-1."""

import shutil
from pathlib import Path

from ablstream import Engine, Settings, Snapshot
from ablstream.text.batch import Batch
from tests.processes import ablstream

FORMAT_1 = Path(__file__).parent / "format-1"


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
