"""The tagger's word classes outlive the stream, and erasing reaches them."""

import numpy as np
import pytest

from ablstream import Engine, Settings
from ablstream.demo import sample_answers
from ablstream.engine.budget import Budget
from ablstream.learn.slots.lexicon import GRAINS, Lexicon
from tests.learn.learning import tangled

LABELLED = sample_answers(1000)
TEXTS = [row["text"] for row in LABELLED]
UNSEEN = [row for row in sample_answers(400, seed=1) if row["text"] not in TEXTS]
# Without intents, so that the classifier has no part in the scores.
ANSWERS = [{"text": row["text"], "slots": row["slots"]} for row in LABELLED[:40]]
UNTAUGHT = "helsinki"


def lexicon(*classes):
    words = [(word, number) for number, each in enumerate(classes, 2) for word in each.split()]
    numbers = np.int32([[number] * len(GRAINS) for _, number in words])
    return Lexicon([word for word, _ in words], [], numbers)


def test_the_lexicon_that_the_answers_bear_out_is_chosen():
    labelled = [("oslo", "city"), ("rome", "city"), ("from", ""), ("to", "")]
    good, bad = lexicon("rome oslo", "to from"), lexicon("rome to", "oslo from")
    for chosen in (good.or_else(bad, labelled), bad.or_else(good, labelled)):
        assert chosen.to_dict() == good.to_dict()


def test_a_new_topic_leaves_the_old_ones_values_a_class_of_their_own():
    labelled = [(word, "city") for word in ("rome", "oslo", "lima")] + [("jazz", "genre")]
    labelled += [(word, "") for word in ("to", "from", "via")]
    chosen = lexicon("rome oslo lima", "to from via").or_else(lexicon("jazz soul", "um"), labelled)
    jazz, soul, *others = chosen.classes_of(["jazz", "soul", "rome", "to", "um"])
    assert (jazz == soul).all() and not (jazz == others).any()
    assert "um" not in chosen.words


@pytest.fixture
def open_engine(tmp_path, monkeypatch):
    """It holds about 15,000 words."""
    monkeypatch.setattr(Budget, "of", lambda _: Budget(kept=3 << 20, crowded=5 << 20, full=6 << 20))
    monkeypatch.setattr("ablstream.engine.stream.PIECE_WORDS", 1000)
    return lambda: Engine(Settings(state=tmp_path))


def teach_and_flood(open_engine):
    """Returns the slot F1 before the flood."""
    assert not any(UNTAUGHT in row["text"] for row in ANSWERS)
    with open_engine() as engine:
        engine.learn(TEXTS)
        engine.teach(ANSWERS)
        before = engine.test(UNSEEN)["slot_f1"]
    with open_engine() as engine:
        for seed in range(20):
            engine.learn(tangled(500, seed))
        engine.publish()
        assert UNTAUGHT not in engine.share()[0].words
    return before


def test_slots_are_still_found_once_their_stream_is_forgotten(open_engine):
    before = teach_and_flood(open_engine)
    with open_engine() as engine, Engine() as streamless:
        engine.learn(tangled(100, seed=99))
        engine.publish()
        streamless.teach(ANSWERS)
        after, without = (each.test(UNSEEN)["slot_f1"] for each in (engine, streamless))
    assert before - after < (before - without) / 3


@pytest.mark.parametrize("erase", [Engine.forget, Engine.block])
def test_forget_and_block_reach_a_kept_word(open_engine, tmp_path, erase):
    teach_and_flood(open_engine)
    with open_engine() as engine:
        assert engine.publish().tagger.knows(UNTAUGHT)
        erase(engine, UNTAUGHT)
        assert UNTAUGHT.encode() not in engine.publish().to_bytes()
        assert UNTAUGHT not in engine.store.get("lexicon")["words"]
    if erase is Engine.forget:
        assert not any(UNTAUGHT.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_word_that_is_no_longer_public_without_a_speaker_is_not_kept():
    texts = [f"fly from zorblat to {city}" for city in ("rome", "oslo", "lima")]
    slots = [{"start": 9, "end": 16, "name": "origin"}]
    with Engine() as engine:
        engine.learn(TEXTS)
        engine.learn(texts, ["ann", "bob", "cy"])
        assert engine.teach([*ANSWERS, {"text": texts[0], "slots": slots}]).tagger.knows("zorblat")
        engine.forget_speaker("cy")
        assert b"zorblat" not in engine.publish().to_bytes()


def test_nothing_is_kept_without_a_taught_slot():
    with Engine() as engine:
        engine.learn(TEXTS)
        engine.teach(ANSWERS)
        assert UNTAUGHT in engine.store.get("lexicon")["words"]
        engine.withdraw({row["text"] for row in ANSWERS})
        assert engine.store.get("lexicon") is None
