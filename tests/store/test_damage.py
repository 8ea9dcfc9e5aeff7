import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from ablstream import Engine, Settings
from ablstream.demo import sample_stream
from ablstream.errors import AblstreamError, StateError
from ablstream.store.store import Store


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    state = tmp_path_factory.mktemp("original")
    with Engine(Settings(state=state)) as engine:
        for seed in range(3):
            engine.learn(sample_stream(100, seed))
        engine.publish()
    return state


@pytest.fixture
def state(original, tmp_path):
    return shutil.copytree(original, tmp_path / "state")


def execute(state, sql):
    with closing(sqlite3.connect(state / "state.db", isolation_level=None)) as connection:
        connection.execute(sql)


@pytest.mark.parametrize(
    "harm",
    [
        lambda state: (state / "state.db").unlink(),
        lambda state: (state / "state.db").write_bytes(b""),
        lambda state: (state / "state.db").write_bytes(b"garbage" * 999),
        lambda state: (state / "state.db").write_bytes((state / "state.db").read_bytes()[:20000]),
        lambda state: (state / "commits").write_bytes(b"garbage"),
        lambda state: execute(state, "DELETE FROM batches WHERE key = 2"),
        lambda state: execute(state, "DELETE FROM batches"),
        lambda state: execute(state, "DROP TABLE settings"),
        lambda state: execute(state, "UPDATE batches SET value = zeroblob(99)"),
    ],
)
def test_damage_is_named_and_never_an_empty_restart(state, harm):
    harm(state)
    for _ in range(2):
        with pytest.raises(StateError, match="is damaged"):
            Engine(Settings(state=state))


def test_a_lost_log_is_noticed(state, tmp_path):
    with Engine(Settings(state=state)) as engine:
        engine.learn(["acknowledged"])
        crashed = shutil.copytree(state, tmp_path / "crashed")
    (crashed / "state.db-wal").write_bytes(b"garbage")
    with pytest.raises(StateError, match="last commits are lost"):
        Engine(Settings(state=crashed))
    (crashed / "commits").unlink()
    with Engine(Settings(state=crashed)) as engine:
        assert engine.status()["retained"] == 300


def test_a_later_format_is_left_alone(state):
    execute(state, "PRAGMA user_version = 4")
    with pytest.raises(StateError, match="has format 4"):
        Engine(Settings(state=state))


def test_random_damage_gives_an_error_or_the_true_state(original, state):
    content, rng = (original / "state.db").read_bytes(), random.Random(0)
    with Store(original) as store:
        snapshot = store.snapshot()
    for _ in range(150):
        damaged = bytearray(content)
        page = rng.randrange(len(content) // 4096) * 4096
        # Page headers and the ends of pages hold the structure.
        place = page + rng.choice([rng.randrange(120), rng.randrange(3900, 4092)])
        damaged[place : place + 4] = rng.randbytes(4)
        shutil.rmtree(state)
        shutil.copytree(original, state)
        (state / "state.db").write_bytes(damaged)
        try:
            with Engine(Settings(state=state)) as engine:
                found = (engine.status()["retained"], engine.snapshots.read())
        except AblstreamError:
            continue
        assert found == (300, snapshot)


def test_a_backup_of_a_live_state_is_a_state(state, tmp_path):
    with Engine(Settings(state=state)) as engine, Store(state) as reader:
        engine.learn(["one more"])
        reader.copy_to(tmp_path / "backup")
        engine.learn(["too late"])
        with pytest.raises(StateError, match="not empty"):
            reader.copy_to(tmp_path / "backup")
    with Engine(Settings(state=tmp_path / "backup")) as engine:
        assert (engine.status()["retained"], engine.snapshots.load().version) == (301, 1)
