import msgpack
import pytest

from ablstream.demo import sample_stream
from ablstream.learn.classes import tuning
from tests.learn.learning import FLIGHTS, homes, learn, tangled


def stored(memory):
    return msgpack.unpackb(msgpack.packb(memory))


def test_a_new_value_joins_its_class_and_nothing_else_changes():
    before, memory = learn(FLIGHTS * 10)
    after, _ = learn([*FLIGHTS, "fly to lima"] * 10, stored(memory))
    assert homes(after) == homes(before) | {"lima": homes(before)["rome"]}


@pytest.mark.parametrize("stream", [sample_stream, tangled])
def test_phrases_keep_their_class_after_a_tenth_more_text(stream):
    lines = stream(3300)
    before, memory = learn(lines[:3000])
    now = homes(learn(lines, stored(memory))[0])
    kept = [now.get(phrase) == label for phrase, label in homes(before).items()]
    assert sum(kept) >= 0.9 * len(kept)


def test_the_same_text_gives_the_same_grammar_again():
    lines = tangled(2000)
    grammar, memory = learn(lines)
    assert learn(lines, stored(memory)) == (grammar, memory)


def test_a_new_topic_gets_new_classes_even_when_all_are_taken(monkeypatch):
    monkeypatch.setattr(tuning, "MOST_CLASSES", 300)
    lines = tangled(4000)
    before, memory = learn(lines)
    assert len(before.classes) > 0.95 * tuning.MOST_CLASSES
    after, _ = learn(lines + sample_stream(1000), memory)
    city = homes(after)["london"]
    assert city not in before.classes
    assert city == homes(after)["paris"] != homes(after)["monday"]
    assert homes(before).keys().isdisjoint(after.classes[city].members)


def test_ids_are_never_reused():
    memory, retired = None, set()
    for lines in (FLIGHTS, ["play jazz", "play rock"], [], ["call mum", "call dad"], FLIGHTS):
        grammar, memory = learn(lines * 10, stored(memory))
        assert retired.isdisjoint(grammar.classes)
        retired.update(grammar.classes)


def test_memory_drops_what_the_stream_no_longer_holds():
    _, memory = learn([*FLIGHTS, "fly to zanzibar"] * 10)
    _, memory = learn(FLIGHTS * 10 + ["fly to zanzibar"], memory)
    assert b"zanzibar" not in msgpack.packb(memory)


def test_fifty_instalments_end_as_well_as_one():
    lines, memory = sample_stream(1000), None
    for end in range(20, 1001, 20):
        grammar, memory = learn(lines[:end], memory)
    home = homes(grammar)
    assert home["london"] == home["new york"] == home["paris"] == home["tokyo"] != home["monday"]
