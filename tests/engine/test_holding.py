from ablstream.demo import sample_stream
from ablstream.grammar.snapshot import Snapshot


def test_edits_under_a_hold_decode_each_snapshot_at_most_once(open_engine, monkeypatch):
    decoded, decode = [], Snapshot.from_bytes
    monkeypatch.setattr(Snapshot, "from_bytes", lambda data: decoded.append(data) or decode(data))
    with open_engine() as engine:
        engine.learn(sample_stream(300))
        held = engine.publish()
        engine.hold(held.version)
        engine.new_class("town", [f"town{letter}" for letter in "abcdefghijklmnopqrstuvwxyzäöüéè"])
        named = engine.name("town", "place")
        assert engine.snapshot() is held and engine.snapshots.newest() is named
        assert not decoded
    with open_engine() as engine:
        renamed = engine.name("place", "city")
        assert engine.snapshot().version == held.version
        assert len(decoded) == 2
        engine.release()
        assert engine.snapshot() is renamed
