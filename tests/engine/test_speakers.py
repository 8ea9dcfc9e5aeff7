import pytest

from ablstream import Engine
from ablstream.demo import sample_stream
from ablstream.errors import EditError, InputError
from ablstream.text.batch import Batch
from ablstream.trees.evidence_format import pack_evidence
from tests.engine.test_forgetting import bytes_in, new_words

STREAM = sample_stream(400)
PEOPLE = [f"person{n % 50}@home" for n in range(len(STREAM))]


def test_nothing_that_one_or_two_speakers_send_is_enough():
    spam = [f"buy zorkcoin {when}" for when in ("now", "today", "please")] * 20
    with Engine() as engine:
        engine.learn(STREAM + spam * 2, PEOPLE + ["eve"] * 60 + ["mal"] * 60)
        assert b"zorkcoin" not in engine.publish().to_json()
        assert engine.phrase("zorkcoin")["count"] == 0
        engine.learn(spam[:1], ["third"])
        assert b"zorkcoin" in engine.publish().to_json()


def test_a_flood_of_repeats_sets_no_weight():
    found = []
    for repeats in (3, 5000):
        with Engine() as engine:
            engine.learn(STREAM + STREAM[:1] * repeats, PEOPLE + ["eve"] * repeats)
            found.append(engine.publish().to_bytes())
            assert engine.status()["retained"] == engine.share()[1].retained == 400 + repeats
    assert found[0] == found[1]


def test_nor_does_a_flood_of_different_utterances():
    flood = [f"{STREAM[0]} {tail}" for tail in new_words(0, 3000)]
    with Engine() as engine:
        engine.learn(STREAM + flood, PEOPLE + ["eve"] * len(flood))
        snapshot = engine.publish()
    assert snapshot.sentences == 430
    assert max(intent.uses for intent in snapshot.grammar.intents.values()) < 200


def test_forgetting_a_speaker_leaves_what_others_said(open_engine, state):
    with open_engine() as engine:
        engine.learn(STREAM, PEOPLE)
        engine.learn(["call zebulon"] * 5 + STREAM[:3], ["eve@example"] * 8)
        engine.publish()
        assert not any(name in bytes_in(state) for name in (b"eve@example", b"@home"))
    with open_engine() as engine:
        assert engine.forget_speaker("nobody") == 0
        assert [info.version for info in engine.snapshots.list()] == [1]
        assert engine.forget_speaker("eve@example") == 8
        assert [info.version for info in engine.snapshots.list()] == [2]
        assert b"zebulon" not in bytes_in(state)
    with open_engine() as engine:
        assert engine.status()["retained"] == 400
        assert engine.forget_speaker(PEOPLE[0]) == 8


def test_speakers_outlive_eviction(open_engine, small_budget):
    with open_engine() as engine:
        for start in range(0, 12_000, 500):
            names = [f"u{n}" for n in range(start, start + 500)]
            engine.learn([*new_words(start, start + 500), *["buy gold"] * 4], names + ["eve"] * 4)
        engine.publish()
    with open_engine() as engine:
        assert engine.status()["forgotten"] > 0
        assert engine.phrase("buy gold")["count"] == 0
        assert engine.forget_speaker("u0") == 0
        assert engine.forget_speaker("eve") == 96


def test_a_speaker_cannot_be_forgotten_in_evidence_from_elsewhere():
    with Engine() as shard, Engine() as merger:
        shard.learn(STREAM, PEOPLE)
        evidence, counters = shard.share()
        merger.remote.put("shard 0/1", pack_evidence(evidence), counters, {})
        with pytest.raises(EditError, match="every shard"):
            merger.forget_speaker(PEOPLE[0])


def test_a_log_of_one_speaker_says_why_nothing_is_learned(caplog):
    with Engine() as engine:
        engine.learn(STREAM, ["default"] * len(STREAM))
        assert not any(entry.members for entry in engine.publish().grammar.classes.values())
    assert "fewer than three speakers" in caplog.text


def test_each_text_needs_its_speaker():
    with Engine() as engine:
        with pytest.raises(InputError, match="2 texts have 1 speakers"):
            engine.add(Batch(["a", "b"], speakers=["ana"]))
        assert engine.learn(["a", "", "b"], [7, "x", None]).accepted == 2
        assert engine.forget_speaker("7") == 1


@pytest.mark.parametrize("count", [4500, 5001])
def test_lists_of_different_lengths_store_nothing(count):
    with Engine() as engine:
        with pytest.raises(InputError, match=f"5,000 texts have {count:,} speakers"):
            engine.learn(["hello"] * 5000, ["ana"] * count)
        with pytest.raises(InputError, match="fewer speakers"):
            engine.learn(["hello"] * 3, iter(["ana"]))
        assert engine.status()["sentences"] == 0


def test_forgetting_a_speaker_erases_the_answers_for_what_only_they_said(open_engine, state):
    with open_engine() as engine:
        engine.learn(STREAM, PEOPLE)
        engine.learn(["Call Zebulon Groß", STREAM[0]], ["eve", "eve"])
        texts = ["CALL ZEBULON GROSS!", STREAM[0], "call home"]
        engine.teach({"text": text, "intent": "call"} for text in texts)
        assert engine.forget_speaker("eve") == 2
        assert [answer["text"] for answer in engine.answers()] == texts[1:]
        assert b"zebulon" not in bytes_in(state).lower()
