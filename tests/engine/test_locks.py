"""Calls that meet on different threads."""

import threading
from concurrent.futures import Future

import pytest

from ablstream.demo import sample_stream
from ablstream.engine.snapshot_history import SnapshotHistory
from ablstream.errors import StateError
from ablstream.learn.model import Learner

PATIENCE = 240  # only a deadlock, or compiling, takes long


def started(call, *arguments):
    """On a thread that a deadlock cannot keep alive."""
    future = Future()

    def run():
        try:
            future.set_result(call(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


def overlap(monkeypatch, first, second):
    """Start `second` while `first` is learning."""
    learn, futures = Learner.learn, []

    def learn_beside(*arguments):
        if not futures:
            futures.append(started(second))
            with pytest.raises(TimeoutError):
                futures[0].result(0.3)
        return learn(*arguments)

    monkeypatch.setattr(Learner, "learn", learn_beside)
    return started(first).result(PATIENCE), futures[0]


@pytest.fixture
def engine(open_engine):
    with open_engine() as engine:
        engine.learn([*sample_stream(200), *["call ostrow"] * 20])
        yield engine


def test_forget_during_finish_is_refused_and_harms_nothing(engine, open_engine, monkeypatch):
    snapshot, forgetting = overlap(monkeypatch, engine.finish, lambda: engine.forget("ostrow"))
    assert snapshot.sentences == 220
    with pytest.raises(StateError, match="closed"):
        forgetting.result(PATIENCE)
    with open_engine() as reopened:
        assert reopened.forget("ostrow") == 20


def test_finish_during_forget_waits_for_it(engine, monkeypatch):
    erased, finishing = overlap(monkeypatch, lambda: engine.forget("ostrow"), engine.finish)
    assert erased == 20
    assert b"ostrow" not in finishing.result(PATIENCE).to_bytes()


def test_the_gate_loads_no_snapshot_while_it_has_the_store(
    engine, open_engine, tmp_path, monkeypatch
):
    engine.finish()
    (gate := tmp_path / "gate.jsonl").write_text('{"text": "call ostrow", "intent": "call"}\n')
    newest = SnapshotHistory.newest

    def beside_a_reader(history):
        assert started(history.read, 1).result(20)
        return newest(history)

    with open_engine(gate=gate) as reopened:
        monkeypatch.setattr(SnapshotHistory, "newest", beside_a_reader)
        reopened.prepare()
        assert reopened.status()["gate"]["newest"] == 0
