import shutil
import tempfile

import pytest

from ablstream import Engine, Settings, Snapshot
from ablstream.engine.migration import upgrade_store
from ablstream.learn.answers import written_out
from ablstream.store.counters import Counters
from ablstream.store.store import Store
from ablstream.text.packing import pack_sentences
from ablstream.text.sentences import Sentences
from tests import processes
from tests.forking import Daemon, Forked, ablstream
from tests.learn.test_intents import requests, texts
from tests.store.test_released_formats import FORMAT_1, FORMAT_2, PARSED

AS_STORED = ["my card is 4000 1234 5678 9010", "rooms 101 102 103", "may 27 2027 7 pm"]


@pytest.fixture
def state(tmp_path):
    """Format 1, with sentences whose commas its tokenizer dropped."""
    state = shutil.copytree(FORMAT_1 / "state", tmp_path / "state")
    with Store(state, write=True) as store, store.transaction():
        store.append_batch(pack_sentences(Sentences.from_words(map(str.split, AS_STORED))))
        store.count(Counters(sentences=3))
    return state


def test_numbers_that_should_have_been_masked_are_masked_for_good(state):
    with Store(state) as reader:
        assert (reader.format, reader.totals.retained) == (1, 44)
    with Engine(Settings(state=state)) as engine:
        stored = set(map(" ".join, engine.share()[0].sample))
        assert stored >= {"my card is <number>", *AS_STORED[1:], "fly to rome"}
        assert engine.status()["pending"] and engine.status()["retained"] == 44
        assert not any(b"9010" in file.read_bytes() for file in state.iterdir())
    with Store(state) as reader:
        assert reader.format == 3


def test_a_migration_that_fails_leaves_the_old_state_whole(state, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Store, "count", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            Engine(Settings(state=state))
    with Store(state) as reader:
        assert reader.format == 1 and b"9010" in reader.batch(reader.batch_range()[1])
    with Engine(Settings(state=state)) as engine:
        assert engine.status()["retained"] == 44


@pytest.fixture
def taught(tmp_path):
    return shutil.copytree(FORMAT_2 / "state", tmp_path / "taught")


def assert_whole(state):
    with Store(shutil.copytree(FORMAT_2 / "state", state.with_name("old"))) as old:
        answers, before = written_out(old.get("answers")), Snapshot.from_bytes(old.snapshot())
    with Engine(Settings(state=state)) as engine:
        after = engine.publish()
        assert engine.status()["retained"] == 500 and engine.answers() == answers
        assert engine.edits.names == {"i12": "weather"} and len(engine.edits.examples["i12"]) > 5
    for answer in answers:
        found = after.parse(answer["text"])
        assert found.accepted and found.intent.name == answer["intent"]
    old, new = before.grammar.intents, after.grammar.intents
    assert {i.name for i in old.values()} == {i.name for i in new.values()}
    assert all(old[label].name == intent.name for label, intent in new.items() if intent.name)
    assert b"psoriasis" in before.to_bytes()
    assert not any(word in after.to_json() for word in (b"psoriasis", b"zorblat", b"is 7394"))


def test_a_format_2_state_goes_on_whole_and_its_answers_become_private(taught):
    assert_whole(taught)


def test_a_name_from_format_2_keeps_its_meaning(taught):
    others = texts(requests(3000, names=["on", "off", "pay", "cancel", "show"]))
    weather = [row["text"] for row in PARSED if (row["intent"] or {}).get("id") == "i12"]
    with Engine(Settings(state=taught)) as engine:
        engine.learn(others)
        parser = engine.publish().parser
    assert {(a.intent.name, a.accepted) for a in parser.parse(weather)} == {("weather", True)}
    assert not any(a.accepted and a.intent.name == "weather" for a in parser.parse(others))


@pytest.mark.parametrize("key", ["edits", "upgrading", "outdated"])
def test_a_failure_in_the_second_step_loses_nothing(taught, monkeypatch, key):
    with Store(taught, write=True) as store:
        upgrade_store(store)
    put = Store.put
    with monkeypatch.context() as patch:
        patch.setattr(Store, "put", lambda s, k, value: 1 / 0 if k == key else put(s, k, value))
        with pytest.raises(ZeroDivisionError):
            Engine(Settings(state=taught))
    assert_whole(taught)


@pytest.mark.parametrize("step", ["upgrade_names", "Publisher.draft"])
def test_a_killed_upgrade_is_finished_and_published_with_no_new_text(taught, step):
    patch = "import os; from ablstream.engine import core\n"
    patch += f"core.{step} = lambda *_: os.kill(os.getpid(), 9)"
    with tempfile.NamedTemporaryFile() as log:
        killed = Forked(["run", "--state", str(taught), "--listen", "127.0.0.1:0"], log, patch)
        assert killed.wait(processes.PATIENCE) == -9
    with Daemon(taught, "--snapshot-every", 3600) as daemon:
        daemon.wait_for_status(snapshot=4)
        assert "psoriasis" not in daemon.http.get("/v1/snapshots/latest").text
    assert_whole(taught)


def test_forgetting_any_sentence_erases_the_snapshots_that_spell_answers(taught):
    processes.ablstream("learn", "-", "--state", taught, input="xyzzy\n")
    assert ablstream("forget", "xyzzy", "--state", taught).stdout.startswith("Erased 1 ")
    with Store(taught) as store:
        [only] = store.snapshots()
        assert b"psoriasis" not in store.snapshot(only.version)
    assert_whole(taught)
