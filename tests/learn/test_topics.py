"""The tree of topics, titles and hypotheses."""

import json
import math
from collections import Counter
from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

from ablstream import Engine, Settings, Snapshot
from ablstream.cli.main import main
from ablstream.demo import sample_stream
from ablstream.errors import EditError, InputError, SnapshotError
from tests.learn.learning import rare_words
from tests.learn.test_intents import answers_for, requests, texts

STREAM = texts(requests(2000))


@pytest.fixture
def engine():
    with Engine() as engine:
        engine.learn(STREAM)
        engine.publish()
        yield engine


def topic_of(snapshot, text, count=None):
    intent = snapshot.parse(text).intent.id
    return next(topic for topic in snapshot.topics(count) if intent in topic["intents"])


def assert_every_cut_is_a_partition(snapshot):
    intents = snapshot.grammar.intents
    leaves = len({intent.name or label for label, intent in intents.items()})
    for count in range(1, leaves + 2):
        topics = snapshot.topics(count)
        assert len(topics) == min(count, leaves)
        assert sorted(label for topic in topics for label in topic["intents"]) == sorted(intents)
        assert all(topic["title"] for topic in topics)
        assert [t["share"] for t in topics] == sorted((t["share"] for t in topics), reverse=True)


def test_topics_group_the_wordings_of_one_request(engine):
    snapshot = engine.snapshot()
    assert_every_cut_is_a_partition(snapshot)
    topics = engine.topics()
    assert [topic["id"] for topic in topics] == [f"t{n + 1}" for n in range(len(topics))]
    on, off, adding = (
        topic_of(snapshot, text)
        for text in ("turn on the fan", "turn off the fan", "put tea on my shopping list")
    )
    assert on == off != adding and "shopping list" in adding["title"]
    assert topic_of(snapshot, "add tea and rice to my shopping list", 5) == topic_of(
        snapshot, "put tea on my shopping list", 5
    )
    with pytest.raises(InputError, match="at least 1"):
        engine.topics(0)


def test_the_number_of_intents_follows_the_log_and_not_its_size():
    counts = []
    for lines in (texts(requests(6000)), sample_stream(2000)):
        with Engine() as engine:
            engine.learn(lines)
            counts.append(len(engine.publish().grammar.intents))
    assert counts[0] <= 16 and 27 <= counts[1] <= 70


@pytest.mark.parametrize("seed", [0, 21])
def test_a_common_opening_makes_no_topic(seed):
    with Engine() as engine:
        engine.learn(sample_stream(seed=seed))
        snapshot = engine.publish()
    for one, other in [
        ("how much time is left on my timer", "how much is a flight from paris to rome"),
        ("do i need an umbrella today", "how do i get to the airport"),
        ("i need a taxi to the airport at noon", "i need a table for two tomorrow at noon"),
        ("i want to eat thai food", "i want to fly to rome tomorrow"),
    ]:
        assert topic_of(snapshot, one) != topic_of(snapshot, other)
    assert topic_of(snapshot, "set an alarm for noon") == topic_of(
        snapshot, "cancel my alarm for noon"
    )


def test_a_frequent_lone_utterance_is_a_topic_and_its_own_title(engine):
    engine.learn(["never mind the rest"] * 100)
    snapshot = engine.publish()
    [label] = topic_of(snapshot, "never mind the rest")["intents"]
    assert snapshot.grammar.intents[label].title == "never mind the rest"


def test_ids_outlive_new_text_and_a_restart_and_are_not_used_again(tmp_path):
    said = ["turn on the fan", "play some jazz music", "put tea on my shopping list"]
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(STREAM)
        first = engine.publish()
    for more in (["turn on the big fan"], texts(requests(150, names=["pay"]))):
        with Engine(Settings(state=tmp_path)) as engine:
            engine.learn(more)
            later = engine.publish()
        assert [topic_of(later, s)["id"] for s in said] == [topic_of(first, s)["id"] for s in said]
    assert topic_of(later, "transfer ten euros to mum")["id"] not in first.grammar.topics


def test_a_topic_is_named_in_one_step_and_keeps_its_id(engine):
    before = engine.snapshot()
    label = topic_of(before, "turn on the fan")["id"]
    for name in ("switch", "home"):
        snapshot = engine.name(label, name)
        for text in ("turn on the oven in the hall", "turn off the radio"):
            assert (topic := topic_of(snapshot, text))["id"] == label
            assert topic["name"] == snapshot.parse(text).intent.name == name
    assert snapshot.version == before.version + 2 and all(engine.edits.examples.values())
    assert snapshot.parse("play some jazz music").intent.name is None
    assert_every_cut_is_a_partition(snapshot)
    assert topic_of(engine.unname(label), "turn on the fan") == topic_of(before, "turn on the fan")


def test_naming_a_topic_takes_no_name_away(engine):
    music = engine.snapshot().parse("play some jazz music").intent.id
    [everything] = engine.name(music, "music").topics(1)
    found = engine.name(everything["id"], "rest").parser.parse(
        ["play some rock", "turn on the fan"]
    )
    assert [analysis.intent.name for analysis in found] == ["music", "rest"]
    with pytest.raises(EditError, match="have names already"):
        engine.name(everything["id"], "both")


@pytest.mark.parametrize("lines", [[], STREAM])
def test_taught_intents_are_in_topics_even_with_no_traffic(lines):
    unheard = [("freeze my card", "freeze"), ("sudo reboot", "restart")]
    with Engine() as engine:
        engine.learn(lines)
        snapshot = engine.teach(answers_for(requests(60) + unheard))
    assert_every_cut_is_a_partition(Snapshot.from_bytes(snapshot.to_bytes()))
    assert snapshot.grammar.intents[snapshot.parse("sudo reboot").intent.id].title == "restart"


def phrases_of(snapshot):
    grammar = snapshot.grammar
    titles = [each.title for each in (*grammar.intents.values(), *grammar.topics.values())]
    return {*titles, *(hypothesis.phrase for hypothesis in grammar.hypotheses)}


def test_titles_and_hypotheses_are_public_and_obey_block_and_forget(engine):
    engine.learn(["put the ostrow dossier on my shopping list"] * 9)
    assert all(engine.phrase(phrase)["count"] for phrase in phrases_of(engine.publish()))
    for edit, phrase in ((engine.block, "shopping list"), (engine.forget, "flight")):
        assert any(phrase in each for each in phrases_of(engine.snapshot()))
        edit(phrase)
        assert not any(phrase in each for each in phrases_of(engine.snapshot()))
        assert_every_cut_is_a_partition(engine.snapshot())


def test_titles_are_whole_phrases_in_scripts_without_spaces():
    cities, days = ["北京", "上海", "广州", "深圳"], ["วันนี้", "พรุ่งนี้", "คืนนี้", ""]
    lines = [f"{asking}{city}的天气" for asking, city in product(["", "请问", "查"], cities)]
    lines += [f"ตั้งนาฬิกาปลุก{day}{end}" for day, end in product(days, ["", "หน่อย", "ครับ"])]
    with Engine() as engine:
        engine.learn(lines * 3)
        snapshot = engine.publish()
        assert {topic["title"] for topic in snapshot.topics(2)} == {"的天气", "ตั้งนาฬิกาปลุก"}
        blocked = engine.block("ตั้งนาฬิกาปลุก")
    assert not any("ตั้งนาฬิกาปลุก" in phrase for phrase in phrases_of(blocked))


def test_a_title_holds_no_number(engine):
    engine.learn(f"rate {book} {n % 5} out of 6" for n, book in enumerate(rare_words(200)))
    snapshot = engine.publish()
    assert snapshot.grammar.intents[snapshot.parse("rate it 3 out of 6").intent.id].title == "rate"


def test_a_title_follows_what_is_often_repeated(engine):
    engine.learn(STREAM + [f"ok fine {word}" for word in rare_words(5)] + ["ok"] * 200)
    engine.learn(["ok thanks", "ok then", "ok sure"] * 40)
    snapshot = engine.publish()
    assert snapshot.grammar.intents[snapshot.parse("ok").intent.id].title == "ok"


def test_hypotheses_are_the_strongest_by_brute_force():
    lines = sorted(
        {text for text, name in requests(2000) if name != "fly"}
    )  # no phrase twice in one
    with Engine() as engine:
        engine.learn(lines)
        found = engine.publish().grammar.hypotheses
    places = {}
    for number, words in enumerate(map(str.split, lines)):
        around = [-number - 1, *words, -number - 1]  # each edge is a word of its own
        for start, length in product(range(1, len(words)), range(2, 9)):
            if start + length < len(around):
                phrase = " ".join(around[start : start + length])
                places.setdefault(phrase, []).append((around[start - 1], around[start + length]))

    def entropy(side):
        return -sum(n / len(side) * math.log2(n / len(side)) for n in Counter(side).values())

    strengths = {
        phrase: math.log2(len(sides)) * min(map(entropy, zip(*sides, strict=True)))
        for phrase, sides in places.items()
    }
    best = sorted(strengths.values(), reverse=True)[:100]
    assert [each.strength for each in found] == pytest.approx(best, abs=0.01)
    assert all(each.count == len(places[each.phrase]) for each in found)


@pytest.mark.parametrize("number", [1, 2])
def test_an_old_snapshot_gets_topics_and_titles(number):
    path = Path(__file__).parents[1] / "store" / f"format-{number}" / "snapshot.msgpack"
    snapshot = Snapshot.load(path)
    assert_every_cut_is_a_partition(snapshot)
    assert Snapshot.from_bytes(snapshot.to_json()).topics() == snapshot.topics()


@pytest.mark.parametrize("damage", [list.pop, list.clear, lambda own: own.append("i999")])
def test_a_damaged_tree_is_refused(engine, damage):
    data = engine.snapshot().to_dict()
    damage(data["topics"]["t1"]["intents"])
    with pytest.raises(SnapshotError, match="no tree"):
        Snapshot.from_bytes(json.dumps(data).encode())


def test_the_commands_list_and_open_topics(engine, tmp_path):
    (path := tmp_path / "snapshot").write_bytes(engine.snapshot().to_bytes())

    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--snapshot", str(path)]).output

    assert json.loads(run("topics", "--count", "3", "--format", "json")) == engine.topics(3)
    assert all(f'{t["id"]}: "{t["title"]}"' in run("topics") for t in engine.topics())
    assert all(f" {label}: " in run("show", "t1") for label in engine.topics()[0]["intents"])
