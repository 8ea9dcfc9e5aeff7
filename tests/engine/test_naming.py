"""A name is the typical utterances that its intent had."""

from collections import Counter

import pytest

from ablstream import Engine, Snapshot
from ablstream.demo import sample_stream
from ablstream.errors import EditError
from tests.engine.test_forgetting import bytes_in, new_words
from tests.learn.test_intents import requests, texts
from tests.test_privacy import outputs

TOPICS = ["weather", "music", "shop"]
STREAM = texts(requests(400, names=TOPICS))
RARE = "play some zydeco music for quillon"


def id_of(snapshot, topic):
    return Counter(a.intent.id for a in parse(snapshot, topic)).most_common(1)[0][0]


def parse(snapshot, topic):
    return snapshot.parser.parse(texts(requests(60, 1, [topic])))


def acted_on(snapshot, topic):
    """How many of 60 new utterances, by name."""
    return Counter(a.intent.name for a in parse(snapshot, topic) if a.accepted and a.intent.name)


def name_all(engine, topic, name):
    labels = sorted({analysis.intent.id for analysis in parse(engine.publish(), topic)})
    return [engine.name(label, name) for label in labels][-1], labels


@pytest.fixture
def engine(open_engine):
    with open_engine() as engine:
        engine.learn(STREAM)
        yield engine


def test_a_name_is_acted_on_for_its_topic_alone_also_after_a_restart(engine, open_engine):
    named, labels = name_all(engine, "weather", "forecast")
    engine.close()
    with open_engine() as again:
        again.learn(texts(requests(50, 2, TOPICS)))
        for snapshot in (named, Snapshot.from_bytes(again.publish().to_json())):
            assert acted_on(snapshot, "weather")["forecast"] >= 57
            assert not acted_on(snapshot, "music") and not acted_on(snapshot, "shop")
            assert {snapshot.grammar.intents[label].name for label in labels} == {"forecast"}


def test_two_topics_may_have_one_name(engine):
    name_all(engine, "weather", "either")
    snapshot, _ = name_all(engine, "music", "either")
    assert min(acted_on(snapshot, topic)["either"] for topic in ("weather", "music")) >= 57
    assert not acted_on(snapshot, "shop")
    assert len([each for each in engine.intents() if each["name"]]) == 1


def test_renaming_keeps_the_examples_and_undoing_drops_them(engine):
    before = engine.publish()
    label = id_of(before, "weather")
    right = acted_on(engine.name(label, "first"), "weather")["first"]
    examples = engine.edits.examples
    assert examples[label] and set(examples[label]) <= set(STREAM)
    assert acted_on(engine.name("first", "second"), "weather") == {"second": right}
    assert engine.edits.examples == examples
    after = engine.unname("second")
    assert engine.edits.examples == {}
    assert after.to_dict() | {"version": 1, "checksum": 0} == before.to_dict() | {"checksum": 0}


def test_an_intent_that_a_name_took_over_can_still_be_named(engine):
    label = id_of(engine.publish(), "music")
    taught = [{"text": text, "intent": "play"} for text in texts(requests(30, 3, ["music"]))]
    snapshot = engine.teach(taught)
    assert label not in snapshot.grammar.intents
    with pytest.raises(EditError, match="only through its answers"):
        engine.name(id_of(snapshot, "music"), "other")
    with pytest.raises(EditError, match="no class, intent or topic"):
        engine.name("i999", "other")
    assert engine.name(label, "play").grammar.intents[label].name == "play"
    assert all(text.startswith("play") for text in engine.edits.examples[label])


def test_a_name_keeps_its_meaning_when_its_traffic_is_gone(small_budget, engine):
    _, labels = name_all(engine, "weather", "forecast")
    for start in range(0, 8000, 1000):
        others = texts(requests(100, start, ["fly", "pay", "on"]))
        engine.learn(new_words(start, start + 1000) + others)
        snapshot = engine.publish()
    assert engine.phrase("weather")["count"] == 0
    assert acted_on(snapshot, "weather")["forecast"] >= 54
    for topic in ("fly", "pay", "on"):
        assert not acted_on(snapshot, topic) and id_of(snapshot, topic) not in labels


def test_a_cluster_that_no_longer_fits_its_name_goes_by_another_id(engine):
    label = id_of(engine.publish(), "music")
    engine.name(label, "jukebox")
    weather = [text for text in STREAM if "weather" in text][:40]
    with engine.store.transaction():  # as if the cluster had drifted from there
        engine.store.put("edits", engine.edits.to_dict() | {"examples": {label: weather}})
    heirs = set()
    for seed in (4, 5):
        engine.learn(texts(requests(3, seed, TOPICS)))
        snapshot = engine.publish()
        assert not acted_on(snapshot, "music")
        assert snapshot.parse(weather[0]).intent.name == "jukebox"
        heirs.add(id_of(snapshot, "music"))
    assert len(heirs) == 1 and label not in heirs


@pytest.fixture
def named(open_engine):
    """With a rare utterance of one speaker's among the examples."""
    with open_engine() as engine:
        said = [f"play some {genre} music" for genre in ("jazz", "rock", "folk", "soul")] * 3
        said += texts(requests(150, names=["weather", "shop"]))
        engine.learn([RARE, *said], ["eve", *(f"u{n % 30}" for n in range(len(said)))])
        engine.name(engine.publish().parse(RARE).intent.id, "music")
        assert RARE in repr(engine.edits.examples)
        yield engine


def test_examples_are_in_no_output(named):
    published = str(outputs(named.publish())) + str([named.intents(), named.status()])
    assert "music" in published and "zydeco" not in published and "quillon" not in published


@pytest.mark.parametrize(("erase", "what"), [("forget", "zydeco"), ("forget_speaker", "eve")])
def test_forgetting_reaches_examples(named, state, erase, what):
    assert getattr(named, erase)(what) == 1
    assert b"quillon" not in bytes_in(state)
    assert named.publish().parse("play some jazz music").intent.name == "music"


def test_forgetting_a_phrase_reaches_examples_whose_sentences_are_gone(small_budget, named, state):
    for start in range(0, 8000, 1000):
        named.learn(new_words(start, start + 1000))
    before = named.publish().version
    assert named.forget("zydeco") == 0
    assert b"quillon" not in bytes_in(state)
    assert [info.version > before for info in named.snapshots.list()] == [True]


def test_a_block_hides_examples_until_it_is_undone(named):
    before = named.publish().to_dict()["assistant"]
    assert named.block("play").assistant is None
    assert named.unblock("play").to_dict()["assistant"] == before


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_topics_keep_their_ids_and_can_be_named_when_one_takes_over_another(order):
    with Engine() as engine:
        engine.learn(sample_stream(3000))
        topics = engine.publish().topics()
        for place in order:
            topic, name = topics[place], f"topic_{place}"
            named = engine.name(topic["id"], name).grammar
            assert {named.intents[label].name for label in topic["intents"]} == {name}
            assert place != order[0] or topic["id"] in named.topics


def test_a_named_topic_leaves_the_others_unnamed(open_engine):
    texts = sample_stream(2000)
    with open_engine() as engine:
        engine.learn(texts)
        before = engine.publish()
        topic = next(each for each in before.topics() if "flight" in each["title"])
        inside = [each.intent.id in topic["intents"] for each in before.parser.parse(texts)]
        after = engine.name(topic["id"], "travel").parser.parse(texts)
    acted = [each.accepted and each.intent.name == "travel" for each in after]
    assert sum(a != b for a, b in zip(inside, acted, strict=True)) <= sum(inside) / 50
