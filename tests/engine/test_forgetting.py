import resource
import threading

import pytest

from ablstream.demo import sample_stream
from ablstream.engine.budget import Budget
from ablstream.errors import EditError, StateError
from ablstream.learn.model import Learner
from ablstream.store.store import Store
from ablstream.text.batch import Batch

NAMES = ("Zebulon", "barnaby")


def new_words(start, stop):
    return [f"say a{n:x}z b{n:x}z c{n:x}z" for n in range(start, stop)]


def retained(engine):
    engine.publish()  # waits for a rebuild under way
    sample = engine.share()[0].sample
    return dict(zip(map(" ".join, sample), sample.weights.tolist(), strict=True))


def bytes_in(state):
    return b"".join(file.read_bytes() for file in state.iterdir())


def test_the_least_recently_seen_go_first_and_size_stays_flat(open_engine, small_budget):
    with open_engine() as engine:
        sizes = []
        for start in range(0, 60_000, 500):
            engine.learn([*new_words(start, start + 500), "still here"])
            status = engine.status()
            assert status["index_bytes"] < 1.2 * small_budget.full
            sizes.append(engine.store.query("PRAGMA page_count")[0][0])
        assert sizes[-1] < 1.5 * sizes[len(sizes) // 4]
        kept = retained(engine)
        assert kept.pop("still here") == 120
        assert set(kept) == set(new_words(60_000 - len(kept), 60_000))
        assert 1000 < len(kept) < 8000
    with open_engine() as engine:
        status = engine.status()
        assert status["sentences"] == 60_120 == status["retained"] + status["forgotten"]
        assert status["vocabulary"] <= 3 * status["distinct"]


def test_a_flood_of_one_utterance_evicts_nothing_and_takes_no_disk(open_engine, small_budget):
    with open_engine() as engine:
        engine.learn(new_words(0, 1000))
        for _ in range(60):
            engine.add(Batch(["stop the music now please"] * 10_000))
        assert retained(engine)["stop the music now please"] == 600_000
        assert engine.status()["forgotten"] == 0
        assert engine.store.query("SELECT total(length(value)) FROM batches")[0][0] < 8 << 20
    with open_engine() as engine:
        assert engine.status()["retained"] == 601_000


def test_a_restart_with_a_smaller_budget_keeps_the_newest(open_engine, request):
    with open_engine() as engine:
        for start in range(0, 20_000, 500):
            engine.learn(new_words(start, start + 500))
    request.getfixturevalue("small_budget")
    with open_engine() as engine:
        kept = retained(engine)
        assert set(kept) == set(new_words(20_000 - len(kept), 20_000))
        assert len(kept) < 8000


def test_class_ids_outlive_eviction(open_engine, small_budget):
    with open_engine() as engine:
        engine.learn(stream := sample_stream(1500))
        before = engine.publish()
        for start in range(0, 6000, 500):
            engine.learn(stream + new_words(start, start + 500))
        after = engine.publish()
        assert engine.status()["forgotten"] > 0
    pairs = [
        {(m, k) for k, c in s.grammar.classes.items() for m in c.members} for s in (before, after)
    ]
    assert len(pairs[0] & pairs[1]) > 0.7 * len(pairs[0])


def test_no_budget_lets_an_index_overflow():
    assert Budget.of(10**9).full / 8 < 2**31


def test_forget_leaves_no_byte_behind(open_engine, state):
    secret = [f"{verb} zebulon quartz about wombats" for verb in ("call", "text", "ask")] * 4
    with open_engine() as engine:
        engine.learn(sample_stream(500) + secret)
        first = engine.publish()
        engine.pin("zebulon quartz junior", next(iter(first.grammar.classes)))
        for *_, label in first.parse(secret[0]).phrases:
            engine.name(label, "named, so kept")
        engine.hold(1)
        last = engine.publish().version
        assert b"zebulon" in bytes_in(state)
        assert engine.forget("Zebulon Quartz") == 12
        assert not any(word in bytes_in(state) for word in (b"zebulon", b"quartz", b"wombats"))
        assert engine.phrase("zebulon")["count"] == 0
        assert [info.version for info in engine.snapshots.list()] == [last + 1]
        assert engine.publish().version == engine.snapshots.latest.version == last + 1
    with open_engine() as engine:
        assert [engine.status()[k] for k in ("sentences", "retained")] == [512, 500]


def test_forget_discards_the_snapshot_being_built(open_engine, monkeypatch):
    building, asked, published = threading.Event(), threading.Event(), []
    learn = Learner.learn

    def slowly(*arguments, **options):
        building.set()
        asked.wait()
        return learn(*arguments, **options)

    monkeypatch.setattr(Learner, "learn", slowly)
    with open_engine() as engine:
        engine.learn(["call zebulon", "call home"] * 10)
        thread = threading.Thread(target=lambda: published.append(engine.publish()))
        thread.start()
        building.wait()
        threading.Timer(0.3, asked.set).start()
        engine.forget("zebulon")
        thread.join()
    assert published[0].version == 1
    assert b"zebulon" not in published[0].to_bytes()


def test_forgetting_everything_or_nothing(open_engine):
    with open_engine() as engine:
        engine.learn(["call home"] * 10)
        engine.publish()
        assert engine.forget("never said") == 0
        assert engine.snapshots.list()[0].version == 1
        assert engine.forget("home") == 10
        engine.learn(["again"])
    with open_engine() as engine:
        assert engine.status()["retained"] == 1


def test_forget_takes_a_word_out_of_what_punctuation_joins_it_to(open_engine, state):
    gone = ["Ostrow's pin", "ask Mr.Ostrow", "Ostrow-Hale is in", "user ostrow_99", "OSTROW"]
    stays = ["call ostrowski", "mail lee@example.org", "learn c", "hale"]
    with open_engine() as engine:
        engine.learn([*gone, *stays, "learn c++", "learn c#", "in der STRASSE", "jean luc"])
        assert engine.forget("ostrow") == 5
        assert engine.forget("email") == 0
        assert [engine.forget(p) for p in ("C++", "c#", "Straße", "Jean-Luc")] == [1, 1, 1, 1]
        assert len(retained(engine)) == len(stays)
    assert bytes_in(state).count(b"ostrow") == bytes_in(state).count(b"ostrowski")


def test_a_forget_that_matches_no_word_changes_nothing(open_engine):
    with open_engine() as engine:
        engine.learn(["call alice", "set an alarm"] * 10)
        engine.publish()
        engine.hold(1)
        assert [engine.forget(phrase) for phrase in ("al", "version", "alarm alice")] == [0, 0, 0]
        assert [info.version for info in engine.snapshots.list()] == [engine.snapshots.held] == [1]


def test_a_block_outlives_forget_without_its_text(open_engine, state):
    secret = ["call zebulon", "call home"] * 10
    with open_engine() as engine:
        engine.learn(secret)
        engine.block("zebulon")
        engine.forget("zebulon")
        assert b"zebulon" not in bytes_in(state)
        taught = engine.teach([{"text": "ring Zebulon", "intent": "call"}])
        assert b"zebulon" not in taught.to_json()
    with open_engine() as engine:
        engine.learn(secret)
        assert b"zebulon" not in engine.publish().to_json()


def test_forget_erases_answers_and_the_snapshots_that_knew_them(open_engine, state):
    slots = [{"start": 5, "end": 12, "name": "who"}]
    with open_engine() as engine:
        engine.learn(sample_stream(200))
        engine.teach([{"text": f"call {who}", "intent": "call", "slots": slots} for who in NAMES])
        assert engine.forget("zebulon") == 0
        assert [answer["text"] for answer in engine.answers()] == ["call barnaby"]
        assert b"zebulon" not in bytes_in(state).lower()


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("step", ["replace_batches", "scrub"])
def test_a_forget_that_the_disk_stops_is_finished_at_the_next_chance(
    open_engine, state, monkeypatch, step, restart
):
    limits, work = resource.getrlimit(resource.RLIMIT_FSIZE), getattr(Store, step)

    def on_a_full_disk(*arguments):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
        return work(*arguments)

    engine = open_engine()
    engine.learn(["call zebulon", "call home"] * 10)
    with monkeypatch.context() as patch:
        patch.setattr(Store, step, on_a_full_disk)
        try:
            with pytest.raises(StateError, match="will be finished"):
                engine.forget("zebulon")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    if restart:
        engine.close()
        engine = open_engine()
    with engine:
        engine.learn(["call home"])
        assert b"zebulon" not in bytes_in(state)
        assert engine.status()["retained"] == 11


def test_forgetting_one_address_does_not_erase_all_of_them(open_engine):
    with open_engine() as engine:
        engine.learn(["mail lee@example.org"])
        with pytest.raises(EditError, match="masked"):
            engine.forget("kim@example.org")
        assert engine.forget("<email>") == 1
