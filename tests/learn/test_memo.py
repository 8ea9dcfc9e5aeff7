"""A snapshot costs what is new, and nothing that is kept outlives what it was learned from."""

import gc
import weakref

import numpy as np
import pytest

from ablstream import Engine, Settings, Snapshot
from ablstream.demo import sample_answers
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.learn import composer
from ablstream.learn.answers import load_answers
from ablstream.learn.memo import TOLERANCE, Memo, Reading
from ablstream.teach.labels import read_labels
from ablstream.teach.scores import is_exact, try_snapshot
from tests.learn.test_intents import ids, requests, texts

LABELLED = sample_answers(6000)
LINES = [row["text"] for row in LABELLED]
SECRET = [f"call zorblat {when}" for when in ("now", "today", "again", "tonight")] * 10


def reading(first, last, traffic=1000):
    return Reading(np.arange(first, last), traffic)


def later(memo):
    return memo.successor(frozenset())


@pytest.fixture
def engine():
    with Engine() as engine:
        engine.learn(LINES + SECRET)
        engine.publish()
        yield engine


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        (reading(0, 1010), True),
        (reading(10, 1010, 1010), True),
        (reading(0, 1100), False),
        (reading(100, 1100), False),
        (reading(0, 900), False),
        (reading(0, 1000, 1100), False),
    ],
)
def test_a_step_is_kept_until_its_utterances_or_their_traffic_drift(now, is_kept):
    memo = Memo()
    first = memo.get("step", None, object, reading(0, 1000))
    assert (later(memo).get("step", None, object, now) is first) == is_kept


def test_a_result_of_none_is_kept_too():
    memo, calls = Memo(), []
    for inputs in "aab":
        memo.get("step", inputs, lambda: calls.append(1))
    assert len(calls) == 2


def test_the_least_drift_adds_up_over_snapshots_but_not_over_edits():
    memo, snapshots = Memo(), 0
    first = memo.get("step", None, object, reading(0, 999))
    assert all(memo.get("step", None, object, reading(0, 1000)) is first for _ in range(100))
    while (memo := later(memo)).get("step", None, object, reading(0, 1000)) is first:
        snapshots += 1
    assert snapshots == pytest.approx(1000 * TOLERANCE, abs=2)


def test_only_what_the_last_model_used_and_has_a_reading_is_inherited():
    memo = Memo(frozenset("ab"))
    memo.keep("plain", None, 1)
    memo.keep("read", "inputs", 2, stream := reading(0, 10))
    assert memo.successor(frozenset("abc")).find("read", "inputs", stream) == 2
    assert memo.successor(frozenset("abc")).find("read", "others", stream) is None
    assert memo.successor(frozenset("abc")).find("plain", None) is None
    assert memo.successor(frozenset("ac")).find("read", "inputs", stream) is None
    unused = memo.successor(frozenset("ab"))
    assert unused.successor(frozenset("ab")).find("read", "inputs", stream) is None


def test_one_more_sentence_is_counted_and_the_rest_is_kept(engine):
    before = engine.teach(LABELLED[:60])
    engine.learn(["call zorblat now"])
    after = engine.publish()
    for part in ("context", "sequences", "assistant"):
        assert getattr(after, part) is getattr(before, part)
    assert after.classifier.linear is before.classifier.linear
    assert after.grammar.classes == before.grammar.classes
    label = after.parse("call zorblat now").intent.id
    old, new = (each.grammar.intents[label] for each in (before, after))
    assert (after.sentences, new.uses) == (before.sentences + 1, old.uses + 1)
    assert [rule.text for rule in new.rules] == [rule.text for rule in old.rules]
    Snapshot.from_bytes(after.to_bytes())


def test_a_new_topic_appears_at_once_and_moves_nothing_else():
    with Engine() as engine:
        engine.learn(texts(old := requests(6000)))
        before = engine.publish()
        engine.learn(set(texts(requests(40, names=["pay"]))))
        after = engine.publish()
    assert after.context is before.context
    paying = requests(50, seed=1, names=["pay"])
    found = [after.grammar.intents[label] for label in set(ids(after, paying))]
    assert before.grammar.intents.keys().isdisjoint(ids(after, paying))
    assert len(found) <= 2
    assert all(intent.title and intent.rules for intent in found)
    assert np.mean([each.accepted for each in after.parser.parse(texts(paying))]) > 0.8
    assert np.mean(np.array(ids(before, old)) == ids(after, old)) > 0.98


def knows_the_city(snapshot):
    return any("zanzibar" in entry.members for entry in snapshot.grammar.classes.values())


def with_a_new_city(engine):
    engine.learn([line.replace("london", "zanzibar") for line in LINES if "london" in line][:12])
    assert not knows_the_city(engine.publish())


def test_a_trickle_is_learned_in_the_end(engine):
    with_a_new_city(engine)
    for line in LINES[:20]:
        engine.learn([line])
        snapshot = engine.publish()
    assert knows_the_city(snapshot)


def test_so_is_the_last_text_before_the_stream_falls_quiet(engine):
    with_a_new_city(engine)
    for _ in range(20):
        engine.rest()
    assert knows_the_city(caught_up := engine.publish())
    for _ in range(1000):
        engine.rest()
    assert engine.publish() is caught_up


def test_finishing_catches_up(engine):
    with_a_new_city(engine)
    assert knows_the_city(engine.finish())


def test_what_is_kept_holds_on_to_no_earlier_sample(engine):
    engine.teach(LABELLED[:60])
    sample = weakref.ref(engine._publisher._composer.model.utterances)
    engine.learn(LINES[:1])
    engine.publish()
    gc.collect()
    assert sample() is None


def test_a_restart_catches_up(tmp_path):
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(LINES)
        engine.publish()
        with_a_new_city(engine)
    for is_pending in (True, False):
        with Engine(Settings(state=tmp_path)) as engine:
            assert engine.status()["pending"] == is_pending
            assert knows_the_city(engine.publish())


@pytest.mark.parametrize("remove", [Engine.forget, Engine.block])
def test_nothing_kept_outlives_forgetting_or_blocking(engine, remove):
    assert b"zorblat" in engine.teach(LABELLED[:60]).to_bytes()
    remove(engine, "zorblat")
    for line in LINES[:2]:
        engine.learn([line])
        assert b"zorblat" not in engine.publish().to_bytes()


def test_nor_what_the_memory_budget_drops(engine):
    stream = engine._stream
    with stream.upkeep:
        rebuilt = stream.rebuild_without(lambda history: np.arange(len(history.said)) == 0)
        with stream.replacing(rebuilt):
            before = engine.snapshots.load()
    assert engine.publish().context is not before.context


def test_nor_an_answer_that_is_withdrawn(engine):
    one, other = sorted({row["intent"] for row in LABELLED[:100]})[:2]
    voices = [{"text": f"quuxing {word}", "intent": other} for word in "ab"]
    answers = [*LABELLED[:100], {"text": "quuxing", "intent": one}, *voices]
    assert b"quuxing" in engine.teach(answers).to_bytes()
    assert b"quuxing" not in engine.withdraw("quuxing a").to_bytes()


def test_a_block_reaches_a_word_whose_usual_spelling_has_changed(engine):
    engine.learn([f"fly to straße {word}" for word in "abc"] * 100)
    assert "straße".encode() in engine.publish().to_bytes()
    engine.learn([f"fly to straße {word}" for word in "abc"] * 100)
    engine.learn([f"fly to strasse {word}" for word in "abc"] * 199)
    engine.publish()
    engine.learn([f"fly to strasse {word}" for word in "abc"] * 2)
    engine.publish()
    published = engine.block("strasse").to_bytes()
    assert "straße".encode() not in published
    assert b"strasse" not in published


@pytest.fixture
def much_taught(engine, monkeypatch):
    monkeypatch.setattr(composer, "SUBSAMPLE", 100)
    monkeypatch.setattr(composer, "PLENTY", 1)
    return engine.teach(LABELLED[:400])


def is_further(snapshot, earlier):
    """For its assistant and its tagger: whether it goes on from the earlier one's fit."""
    return (
        snapshot.assistant.features is earlier.assistant.features,
        snapshot.tagger.vocabulary is earlier.tagger.vocabulary,
    )


def test_one_of_very_many_answers_is_served_at_once_and_fitted_in_the_end(engine, much_taught):
    taught = {row["text"] for row in LABELLED[:400]}
    answer = next(row for row in LABELLED[400:] if row["slots"] and row["text"] not in taught)
    after = engine.teach([answer], public=True)
    assert all(is_further(after, much_taught))
    assert len(after.recall.hashes) == len(much_taught.recall.hashes) + 1
    assert len(after.tagger.taught.hashes) == len(much_taught.tagger.taught.hashes) + 1
    intent = after.grammar.intents[after.parse(answer["text"]).intent.id]
    assert " ".join(engine.tokenizer.split(answer["text"])) in [e.phrase for e in intent.annotated]
    for _ in range(10):
        engine.rest()
    assert not any(is_further(engine.publish(), much_taught))


def test_a_correction_among_very_many_answers_carries_over_and_unsettles_little(
    engine, much_taught
):
    before = much_taught.parse("call zorblat today")
    row = next(row for row in LABELLED if row["slots"] and row["intent"] != before.intent.name)
    name = row["slots"][0]["name"]
    assert name not in [slot.name for slot in before.slots]
    slots = [{"start": 5, "end": 12, "name": name}]
    after = engine.teach([{"text": "call zorblat now", "intent": row["intent"], "slots": slots}])
    assert all(is_further(after, much_taught))
    found = Snapshot.from_bytes(after.to_bytes()).parse("call zorblat now please")
    assert found.intent.name == row["intent"]
    assert (name, "zorblat") in [(slot.name, slot.text) for slot in found.slots]
    old, new = (
        sum(is_exact(*pair) for pair in try_snapshot(snapshot, LABELLED[400:1400]))
        for snapshot in (much_taught, after)
    )
    assert new >= old - 10


def test_a_private_value_leaves_no_trace_in_what_is_taught_further(much_taught, engine):
    row = next(row for row in LABELLED if row["slots"])
    slots = [{"start": 5, "end": 11, "name": row["slots"][0]["name"]}]
    composer, edits = engine._publisher._composer, engine._publisher.edits
    models = []
    for value in ("timers", "playin"):  # their letter groups have weights
        answer = {"text": f"call {value} now", "intent": row["intent"], "slots": slots}
        rows = read_labels([answer], engine.tokenizer, False, True, print).rows
        after = composer.compose(edits, [*engine._publisher.answers, *load_answers(rows)], 9)
        assert all(is_further(after, much_taught))
        models.append((after.assistant.to_dict(), after.tagger.weights.tolist()))
    assert models[0] == models[1]


def test_a_new_name_is_fitted_at_once_however_many_answers_there_are(engine, much_taught):
    found = engine.teach([{"text": "reboot", "intent": "new"}]).parse("reboot please")
    assert found.accepted and found.intent.name == "new"


def test_so_is_each_refusal(engine, much_taught):
    for text in ("do not play jazz", "never set a timer"):
        after = engine.teach([{"text": text, "intent": OUT_OF_SCOPE}])
        assert not is_further(after, much_taught)[0]
        much_taught = after


def test_each_item_is_worked_on_once_while_the_list_only_grows():
    memo, given = Memo(), []

    def doubled(items):
        given.append(items)
        return [2 * item for item in items]

    for items in ([1, 2], [1, 2, 3], [1, 5, 3], [1]):
        assert memo.each("step", items, doubled) == [2 * item for item in items]
    assert given == [[1, 2], [3], [1, 5, 3], [1]]
