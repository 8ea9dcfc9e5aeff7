"""Intents, through the engine."""

import random
import tracemalloc
from collections import Counter
from itertools import chain, product

import numpy as np
import pytest

from ablstream import Engine, Settings, Snapshot
from ablstream.demo import sample_stream
from ablstream.learn.intents.paradigms import find_values
from ablstream.text.sentences import Sentences
from tests.learn.learning import rare_words

CITIES = "rome oslo lima paris cairo tokyo quito delhi accra riga new_york hong_kong"
VALUES = {
    "city": CITIES,
    "day": "today tomorrow tonight on_monday on_friday on_sunday next_week",
    "device": "lamp fan heater radio oven kettle printer router",
    "room": "kitchen hall garage attic cellar study",
    "genre": "jazz rock blues folk soul reggae opera techno",
    "item": "milk bread eggs rice soap tea honey apples",
    "booking": "booking reservation order appointment",
    "sum": "five ten twenty fifty ninety",
    "payee": "mum dad gran the_landlord the_plumber the_school",
}
WORDINGS = {
    "weather": ["what is the weather in {city} {day}", "will it rain in {city} {day}"],
    "fly": ["book a flight from {city} to {city}", "i need a flight to {city} {day}"],
    "on": ["turn on the {device} in the {room}", "turn on the {device}"],
    "off": ["turn off the {device} in the {room}", "turn off the {device}"],
    "music": ["play some {genre} music", "play {genre} in the {room}"],
    "shop": ["add {item} and {item} to my shopping list", "put {item} on my shopping list"],
    "cancel": ["cancel my {booking} in {city} {day}"],
    "show": ["show my {booking} in {city} {day}"],
    "pay": ["transfer {sum} euros to {payee}", "send {payee} {sum} euros from savings"],
}
OLD = [name for name in WORDINGS if name != "pay"]


def requests(count, seed=0, names=OLD):
    rng, found = random.Random(seed), []
    for name in rng.choices(names, k=count):
        words = rng.choice(WORDINGS[name]).split()
        words = [rng.choice(VALUES[w[1:-1]].split()) if w[0] == "{" else w for w in words]
        found.append((" ".join(words).replace("_", " ") + rng.choice(["", "", " please"]), name))
    return found


def texts(labelled):
    return [text for text, _ in labelled]


def ids(snapshot, labelled):
    return [analysis.intent.id for analysis in snapshot.parser.parse(texts(labelled))]


@pytest.fixture
def engine():
    with Engine() as engine:
        engine.learn(texts(requests(2000)))
        engine.publish()
        yield engine


def test_each_intent_asks_for_one_thing_and_there_are_few(engine):
    snapshot, new = engine.publish(), requests(500, seed=1)
    pairs = Counter(zip(ids(snapshot, new), (name for _, name in new), strict=True))
    intents = snapshot.grammar.intents
    assert sum(max(pairs[i, name] for name in OLD) for i in intents) >= 490
    assert len(OLD) - 2 <= len(intents) <= sum(len(WORDINGS[name]) for name in OLD)
    assert sum(intent.uses for intent in intents.values()) == 2000
    assert sum(intent.share for intent in intents.values()) == pytest.approx(1, abs=1e-3)
    assert "shopping" in intents[snapshot.parse("put tea on my shopping list").intent.id].keywords


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("wording", "rivals"),
    [
        ("turn {} the {} in the {}", ["on", "off"]),
        ("switch the {1} in the {2} {0}", ["on", "off"]),
        ("{} my {} for the {}", ["cancel", "show"]),
    ],
)
def test_opposites_are_told_apart(wording, rivals, seed):
    values = list(product(VALUES["device"].split(), VALUES["room"].split()))
    with Engine(Settings(seed=seed)) as engine:
        engine.learn(wording.format(rival, *rest) for rival in rivals for rest in values)
        engine.learn(texts(requests(300 * seed, names=["fly", "music"])))
        snapshot = engine.publish()
    for rest in values:
        one, other = (snapshot.parse(wording.format(rival, *rest)) for rival in rivals)
        slots = [[slot.text for slot in analysis.slots] for analysis in (one, other)]
        assert one.intent.id != other.intent.id or slots[0] != slots[1]


@pytest.mark.parametrize("things", [["light"], ["fan", "oven"], ["fan", "oven", "lamp", "radio"]])
def test_opposites_are_told_apart_among_a_few_fixed_commands(things):
    pairs = [[f"turn {how} the {thing}" for how in ("on", "off")] for thing in things]
    pairs.append(["cancel my order", "show my order"])
    with Engine() as engine:
        engine.learn([*chain(*pairs), "what time is it", "play some jazz"] * 12)
        snapshot = engine.publish()
    for one, other in map(snapshot.parser.parse, pairs):
        slots = [[slot.text for slot in analysis.slots] for analysis in (one, other)]
        assert one.intent.id != other.intent.id or slots[0] != slots[1]


def test_values_make_no_intent_and_opposites_do_in_a_script_with_no_slots():
    cities = ["กรุงเทพ", "เชียงใหม่", "ภูเก็ต", "ขอนแก่น", "หาดใหญ่", "พัทยา", "อุดรธานี", "ระยอง"]
    ends = ["", "หน่อย", "ครับ", "ค่ะ"]
    things, rooms = ["ไฟ", "แอร์", "ทีวี", "พัดลม", "วิทยุ"], ["ห้องนอน", "ห้องครัว", "ห้องน้ำ", "ห้องทำงาน"]
    flights = ["จองตั๋วเครื่องบินจาก{}ไป{}".format(*each) for each in product(cities, cities)]
    on, off = (
        ["{}{}{}ใน{}{}".format(*each) for each in product(["", "ช่วย"], [verb], things, rooms, ends)]
        for verb in ("เปิด", "ปิด")
    )
    with Engine() as engine:
        engine.learn(flights + on + off)
        parse = engine.publish().parser.parse
    flights, on, off = ({found.intent.id for found in parse(own)} for own in (flights, on, off))
    assert len(flights) == 1 and on.isdisjoint(off)


def test_rare_values_that_are_said_together_are_found():
    rng, cities = random.Random(0), rare_words(12)
    common = cities[:8]
    trips = [rng.sample(common, 2) for _ in range(800)]
    trips += [rng.sample([common[n], cities[8 + n]], 2) for n in range(4) for _ in range(25)]
    ways = ["flights from {} to {}", "show flights from {} to {} today"]
    sentences = Sentences.from_words(rng.choice(ways).format(*trip).split() for trip in trips)
    valued = find_values(sentences, np.ones(len(sentences.words), bool), 0)
    assert {sentences.words[word] for word in sentences.text[valued]} >= set(cities)


def test_a_list_of_names_that_are_all_alike_takes_little_memory():
    names = [f"name{n}" for n in range(2000)]
    ways = ["please call {} now", "where is {} now", "i want to meet {} now"]
    sentences = Sentences.from_words(way.format(name).split() for name in names for way in ways)
    tracemalloc.start()
    valued = find_values(sentences, np.ones(len(sentences.words), bool), 0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len({sentences.words[word] for word in sentences.text[valued]} & set(names)) > 1900
    assert peak < 64 << 20


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_request_with_few_wordings_does_not_join_its_nearest_neighbour(seed):
    with Engine() as engine:
        engine.learn(sample_stream(seed=seed))
        snapshot = engine.publish()
    for pair in [
        ("skip this song", "add this song to my party playlist"),
        ("what is on my shopping list", "remove milk from my shopping list"),
        ("what is on my shopping list", "add milk to my shopping list"),
    ]:
        one, other = snapshot.parser.parse(list(pair))
        assert one.intent.id != other.intent.id


def test_ids_stay_and_a_new_topic_gets_new_ones(engine):
    first, old = engine.publish(), requests(500, seed=2)
    engine.learn(texts(requests(100, seed=3) + requests(100, names=["pay"])))
    second = engine.publish()
    kept = sum(a == b for a, b in zip(ids(first, old), ids(second, old), strict=True))
    assert kept >= 0.9 * len(old)
    assert len({*zip(ids(second, old), (name for _, name in old), strict=True)}) == len(
        set(ids(second, old))
    )
    assert first.grammar.intents.keys().isdisjoint(ids(second, requests(50, 4, ["pay"])))


def test_an_id_is_never_used_again(tmp_path):
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(texts(requests(300, names=["fly", "music"])))
        used = set(engine.publish().grammar.intents)
        engine.forget("play")
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(texts(paying := requests(200, names=["pay"])))
        assert used.isdisjoint(ids(engine.publish(), paying))


@pytest.mark.parametrize(
    "lines", [["stop"] * 30, ["fly to rome", "fly to oslo", "fly to new york"] * 10]
)
def test_a_tiny_stream_has_one_intent(lines):
    with Engine() as engine:
        engine.learn(lines)
        snapshot = engine.publish()
    [(label, intent)] = snapshot.grammar.intents.items()
    assert (intent.uses, intent.share, intent.examples[0] in lines) == (30, 1, True)
    assert lines[0].split()[0] in intent.keywords
    assert snapshot.parse(lines[0]).intent == (label, None, 1)
    assert snapshot.parse("zzz qqq").intent is None


@pytest.mark.parametrize("lines", [[], ["said once"], ["a b", "c d", "e f"]])
def test_a_stream_with_nothing_public_has_none(lines):
    with Engine() as engine:
        engine.learn(lines)
        snapshot = Snapshot.from_bytes(engine.publish().to_bytes())
        assert sorted(found["text"] for found in engine.suggest(5)) == lines
    assert not snapshot.grammar.intents
    assert snapshot.parse("said once").intent is None


def test_intents_that_share_a_name_are_not_each_others_rivals(engine):
    for label in engine.publish().grammar.intents:
        snapshot = engine.name(label, "anything")
    analysis = snapshot.parse("weather music")
    assert (analysis.intent.name, analysis.accepted, analysis.alternatives) == (
        "anything",
        True,
        [],
    )


def test_answers_spread_over_their_topic_and_no_further(engine):
    snapshot = engine.teach([{"text": "add milk and tea to my shopping list", "intent": "shop"}])
    new = [(text, name) for text, name in requests(300, seed=5) if not text.startswith("put")]
    for analysis, (_, name) in zip(snapshot.parser.parse(texts(new)), new, strict=True):
        assert analysis.intent.name == ("shop" if name == "shop" else None)


def test_the_first_questions_show_more_values_than_a_random_draw(engine):
    def values(questions):
        said = {word for question in questions for word in question["text"].split()}
        return len(said & set(" ".join(VALUES.values()).replace("_", " ").split()))

    assert values(engine.suggest(20)) > values(engine.suggest(20, random=True))


def test_suggested_answers_teach_every_intent_and_a_new_topic_comes_first(engine):
    name_of = dict(requests(2000) + (paying := requests(60, names=["pay"])))
    engine.teach([{"text": s["text"], "intent": name_of[s["text"]]} for s in engine.suggest(30)])
    new = requests(300, seed=6)
    found = engine.publish().parser.parse(texts(new))
    assert sum(a.intent.name == name for a, (_, name) in zip(found, new, strict=True)) >= 290
    engine.learn(texts(paying))
    assert {a.intent.name for a in engine.publish().parser.parse(texts(paying))} == {None}
    assert name_of[engine.suggest(1)[0]["text"]] == "pay"


def test_an_answer_outranks_the_stream_and_may_use_new_words(engine):
    answers = {
        "play some jazz music": "mine",
        "sudo reboot": "restart",
        "play some rock music": "x",
    }
    snapshot = engine.teach([{"text": text, "intent": name} for text, name in answers.items()])
    for loaded in (snapshot, Snapshot.from_bytes(snapshot.to_json())):
        assert {text: loaded.parse(text).intent.name for text in answers} == answers
        assert loaded.parse("reboot").intent.name == "restart"


def test_a_blocked_word_leaves_the_classifier(engine):
    before = engine.publish().parse("play some jazz music").intent.id
    snapshot = engine.block("shopping")
    assert b"shopping" not in snapshot.to_bytes()
    assert (
        Snapshot.from_bytes(snapshot.to_bytes()).parse("play some jazz music").intent.id == before
    )


def answers_for(labelled):
    return [{"text": text, "intent": name} for text, name in labelled]


@pytest.mark.parametrize("lines", [[], ["said once"], ["good morning"] * 10])
def test_answers_alone_give_intents(lines):
    with Engine() as engine:
        engine.learn(lines)
        snapshot = Snapshot.from_bytes(engine.teach(answers_for(requests(150))).to_bytes())
        assert engine.test(answers_for(requests(200, seed=7)))["intent_accuracy"] >= 95
        engine.learn(texts(requests(300, seed=8)))
        assert engine.publish().parse("play some folk music").intent.name == "music"
    assert {intent.name for intent in snapshot.grammar.intents.values()} - {None} == set(OLD)
    assert not any(a.accepted and a.intent.name for a in snapshot.parser.parse(lines))


def test_answers_about_what_nobody_asks_name_nothing_in_the_stream(engine):
    taught = ["what is my balance", "i need to freeze my card", "transfer ten euros to the school"]
    snapshot = engine.teach([{"text": text, "intent": "bank"} for text in taught])
    assert snapshot.parse("freeze my card").intent.name == "bank"
    assert {a.intent.name for a in snapshot.parser.parse(texts(requests(300, 9)))} == {None}


def test_a_frequent_utterance_that_is_like_no_other_has_its_own_intent(engine):
    lone = ["stop", "thank you", "never mind the rest"]
    for some in (lone[:1], lone[1:]):
        engine.learn(some * 100)
        snapshot = engine.publish()
        for analysis in snapshot.parser.parse(some):
            assert snapshot.grammar.intents[analysis.intent.id].uses == 100
            assert analysis.intent.confidence > 0.8


def test_a_frequent_request_is_not_lost_among_others_about_the_same_thing(engine):
    engine.learn(["what is on my shopping list"] * 50)
    snapshot = engine.publish()
    assert (
        snapshot.grammar.intents[snapshot.parse("what is on my shopping list").intent.id].uses == 50
    )
