import shutil

import pytest

from ablstream import Engine, Settings
from ablstream.store import migration
from ablstream.store.counters import Counters
from ablstream.store.store import Store
from ablstream.text.packing import pack_sentences
from ablstream.text.sentences import Sentences
from tests.store.test_released_formats import FORMAT_1

AS_STORED = ["my card is 4000 1234 5678 9010", "rooms 101 102 103", "may 27 2027 7 pm"]


@pytest.fixture
def state(tmp_path, monkeypatch):
    """Format 1, with sentences whose commas its tokenizer dropped."""
    state = shutil.copytree(FORMAT_1 / "state", tmp_path / "state")
    with monkeypatch.context() as patch:
        patch.setattr(migration, "migrate", lambda _: None)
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
        assert reader.format == 2


def test_a_migration_that_fails_leaves_the_old_state_whole(state, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Store, "count", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            Store(state, write=True)
    with Store(state) as reader:
        assert reader.format == 1 and b"9010" in reader.batch(reader.batch_range()[1])
    with Engine(Settings(state=state)) as engine:
        assert engine.status()["retained"] == 44
