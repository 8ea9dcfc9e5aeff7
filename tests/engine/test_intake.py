import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from ablstream import Engine
from ablstream.demo import sample_stream
from ablstream.errors import DiskFullError, SettingsError, StateError, StateInUseError
from ablstream.store.store import Store
from ablstream.text.batch import Batch


def test_every_record_is_accounted_for_across_a_restart(open_engine):
    texts = ["Go home", "", "w " * 2001, "go HOME!", "go out", "?", "just go"]
    with open_engine() as engine:
        receipt = engine.add(Batch(texts, positions={"file": 7}))
        assert (receipt.accepted, receipt.skipped, len(receipt.rejections)) == (4, 2, 1)
    with open_engine() as engine:
        status = engine.status()
        assert [status[k] for k in ("sentences", "words", "retained", "distinct")] == [4, 8, 4, 3]
        assert status["rejections"] == {"too_many_words": 1}
        assert engine.positions() == {"file": 7}
        assert engine.phrase("Go")["count"] == 4


def test_rejections_are_numbered_through_the_whole_call():
    with Engine() as engine:
        receipt = engine.learn("w " * 2001 if n in (5, 9000) else "ok" for n in range(9001))
        large = engine.add(Batch(["w " * (2001 if n == 290 else 2000) for n in range(300)]))
        assert engine.status()["retained"] == 8999 + 299
    assert [rejection.record for rejection in receipt.rejections] == [5, 9000]
    assert [rejection.record for rejection in large.rejections] == [290]


def test_a_key_counts_once_even_at_once_and_after_a_restart(open_engine):
    batch = Batch(["one", "two", "\ud800"])
    with open_engine() as engine, ThreadPoolExecutor(4) as threads:
        receipts = list(threads.map(lambda _: engine.add(batch, "key"), range(8)))
    with open_engine() as engine:
        assert [engine.add(batch, "key")] * 8 == receipts
        assert engine.status()["sentences"] == 2


def test_threads_feed_publish_and_query_at_once(open_engine):
    stream = sample_stream(1200)

    def work(start):
        engine.learn(stream[start : start + 20])
        engine.phrase("to")
        engine.strongest()
        if start % 400 == 0:
            engine.publish()

    with open_engine() as engine, ThreadPoolExecutor(6) as threads:
        list(threads.map(work, range(0, 1200, 20)))
        assert engine.phrase("to")["count"] == sum(t.split().count("to") for t in stream)
        assert engine.publish().sentences == 1200
        assert not engine.status()["pending"]


@pytest.mark.parametrize("step", ["append_batch", "count", "move", "keep_receipt"])
def test_a_commit_that_fails_at_any_step_leaves_nothing(open_engine, monkeypatch, step):
    def full(*_):
        raise sqlite3.OperationalError

    batch = Batch(["hello"], positions={"file": 1})
    with open_engine() as engine:
        assert engine.positions() == {}
        with monkeypatch.context() as patched, pytest.raises(StateError, match="Cannot use"):
            patched.setattr(Store, step, full)
            engine.add(batch, "key")
        assert (engine.status()["sentences"], engine.positions()) == (0, {})
        engine.add(batch, "key")
    with open_engine() as engine:
        assert engine.status()["retained"] == 1


def test_a_failure_after_the_commit_stops_the_engine_and_loses_nothing(open_engine, monkeypatch):
    with open_engine() as engine:
        with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
            patched.setattr("ablstream.trees.suffix_tree.SuffixTree.add", lambda *_: 1 / 0)
            engine.learn(["stored"])
        with pytest.raises(ZeroDivisionError):
            engine.learn(["refused"])
    with open_engine() as engine:
        assert engine.status()["retained"] == 1


def test_a_full_disk_is_named_and_intake_resumes(open_engine):
    with open_engine() as engine:
        engine.learn(["kept"])
        engine.store.query("PRAGMA max_page_count = 1")
        with pytest.raises(DiskFullError, match="is full"):
            engine.learn(sample_stream(3000))
        engine.store.query("PRAGMA max_page_count = 100000")
        engine.learn(["also kept"])
    with open_engine() as engine:
        assert engine.status()["retained"] == 2


def test_the_state_fixes_the_tokenizer_and_has_one_writer(open_engine):
    with open_engine(), pytest.raises(StateInUseError):
        open_engine()
    with open_engine(tokenizer="whitespace") as engine:
        engine.learn(["now it is fixed"])
    with pytest.raises(SettingsError, match="--tokenizer whitespace"):
        open_engine(tokenizer="unicode")
    with open_engine() as engine:
        assert engine.tokenizer.name == "whitespace"


def test_personal_details_never_reach_the_disk(open_engine, state):
    with open_engine() as engine:
        engine.learn(["mail kim@example.org or ring 202 555 0199, see https://example.org/k9"] * 12)
        engine.publish()
        stored = b"".join(file.read_bytes() for file in state.iterdir())
    assert b"<email>" in stored
    assert not any(detail in stored for detail in (b"kim", b"0199", b"example.org"))
