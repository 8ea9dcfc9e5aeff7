"""Rules as an engine learns them, and as edits and answers change them."""

import random
from dataclasses import replace
from itertools import product

import hassil
import numpy as np
import pytest

from ablstream import Engine, Snapshot, export_snapshot
from ablstream.config import Settings
from ablstream.demo import sample_stream
from ablstream.errors import ExportError, SnapshotError
from ablstream.grammar.intents.merged import merged_intents
from ablstream.grammar.model import Intent, PhraseClass
from ablstream.grammar.rules.rule import Part, Rule
from tests.export.loaders import LOADERS, read_hassil, read_rasa

CITIES = ["rome", "oslo", "lima", "new york", "cairo"]
ROUTES = [(a, b) for a, b in product(CITIES, repeat=2) if a != b]
FLIGHTS = [
    f"{p}fly from {a} to {b}{d}"
    for p in ("", "please ")
    for a, b in ROUTES
    for d in ("", " tomorrow")
]
LIGHTS = [
    f"{verb} {how} the {what}{where}"
    for verb, how, what in product(("turn", "switch"), ("on", "off"), ("lamp", "fan", "radio"))
    for where in ("", " in the hall", " in the den", " in the attic")
]


def made_up(count, seed=0):
    rng = random.Random(seed)
    return ["".join(rng.choices("bcdfgklmnprstvz", k=9)) for _ in range(count)]


SONGS = [f"play the song {title} on my speaker" for title in made_up(40)]


@pytest.fixture
def engine():
    with Engine() as engine:
        engine.learn(FLIGHTS + LIGHTS + SONGS)
        engine.publish()
        yield engine


def rules_of(snapshot):
    return [rule for topic in merged_intents(snapshot.grammar) for rule in topic.rules]


def heard(snapshot, text, **options):
    intents = read_hassil(export_snapshot(snapshot, "hassil", **options).content)
    result = hassil.recognize_best(text, intents)
    return result and (result.intent.name, {n: e.value.strip() for n, e in result.entities.items()})


def flight(a, b):
    text = f"fly from {a} to {b}"
    origin = {"start": 9, "end": 9 + len(a), "name": "city.origin"}
    goal = {"start": len(text) - len(b), "end": len(text), "name": "city.destination"}
    return {"text": text, "intent": "book flight", "slots": [origin, goal]}


def test_a_few_rules_say_the_whole_stream_and_nothing_scrambled(engine):
    snapshot = engine.publish()
    assert len(rules_of(snapshot)) <= 2 * len(snapshot.grammar.intents)
    assert sum(rule.uses for rule in rules_of(snapshot)) == snapshot.sentences
    accepts = LOADERS["hassil"](export_snapshot(snapshot, "hassil", all_intents=True).content)
    assert all(map(accepts, FLIGHTS + LIGHTS + SONGS))
    wrong = ["fly rome oslo", "turn the lamp", "the lamp turn on", "fly from rome to the lamp"]
    assert not any(map(accepts, wrong))


def test_any_words_stand_only_beside_listed_ones(engine):
    snapshot = engine.publish()
    _, slots = heard(snapshot, "play the song blue train on my speaker", all_intents=True)
    assert "blue train" in slots.values()
    for text in ("play chess", "blue train", "what is the time in the hall"):
        assert heard(snapshot, text, all_intents=True) is None


def test_a_rule_takes_any_words_in_several_places(engine):
    rare = [made_up(30, seed) for seed in (1, 2, 3)]
    engine.learn(map("{} renew prescription {} today {}".format, *rare))
    snapshot, text = engine.publish(), "hello there renew {} for ana today if you can"
    assert heard(snapshot, text.format("prescription"), all_intents=True)
    assert not heard(snapshot, text.format("passport"), all_intents=True)


def test_the_index_finds_every_rule_that_matches(monkeypatch):
    """Apart from what a rule without guards takes by any words, which no export holds."""

    def learn():
        with Engine() as engine:
            engine.learn(sample_stream(900))
            rules = rules_of(engine.publish())
            return {(rule.text, rule.listed, rule.open and rule.uses) for rule in rules}

    def under_every_token(tokens, table):
        rules, size = np.arange(len(table.intents)), len(tokens.is_open) + 2
        return np.arange(size + 1, dtype=np.int32) * np.int32(len(rules)), np.tile(rules, size)

    indexed = learn()
    monkeypatch.setattr("ablstream.learn.rules.matching._index", under_every_token)
    assert indexed and indexed == learn()


def test_hassil_holds_named_intents_and_says_what_to_do_without_any(engine):
    with pytest.raises(ExportError, match=r"ablstream name i\d+ NAME.*--all-intents"):
        export_snapshot(engine.publish(), "hassil")
    named = engine.name(engine.publish().parse(SONGS[0]).intent.id, "no")
    assert heard(named, SONGS[0])[0] == "no" and heard(named, "turn on the lamp") is None
    intents = read_hassil(export_snapshot(named, "hassil").content)
    assert all(name.startswith("abl_") for name in [*intents.slot_lists, *intents.expansion_rules])


def test_taught_slots_keep_their_roles_and_a_public_answer_is_a_rule(engine):
    answers = [flight(*route) for route in ROUTES[::2]]
    spell = {"text": "abracadabra", "intent": "magic", "slots": []}
    assert b"abracadabra" not in export_snapshot(engine.teach([*answers, spell]), "rasa").content
    snapshot = engine.teach([spell | {"public": True}])
    slots = {"city_origin": "oslo", "city_destination": "new york"}
    assert heard(snapshot, "Please fly from Oslo to New York!") == ("book flight", slots)
    assert heard(snapshot, "abracadabra") == ("magic", {})
    content = export_snapshot(snapshot, "rasa").content
    assert b'fly from [rome]{"entity": "city", "role": "origin"} to [oslo]' in content
    magic = [text for name, text, _ in read_rasa(content)[0] if name == "magic"]
    assert magic[0] == "abracadabra" and len(magic) > 1  # Rasa needs two


def test_an_unnamed_topic_shows_no_slot_that_was_taught_for_another(engine):
    engine.learn(f"convert my balance from {a} to {b}" for a, b in product(made_up(9), repeat=2))
    engine.publish()
    intents = engine.teach([flight(*route) for route in ROUTES[::2]]).grammar.intents.values()
    shown = {intent.name for intent in intents for rule in intent.rules if "{city" in rule.text}
    assert shown == {"book flight"}


@pytest.mark.parametrize("learning_again", [False, True])
def test_a_named_class_is_a_slot(engine, learning_again):
    classes = engine.publish().grammar.classes.items()
    snapshot = engine.name(next(k for k, entry in classes if "tomorrow" in entry.members), "date")
    if learning_again:
        engine.learn(["fly from rome to oslo"])
        snapshot = engine.publish()
    assert any("{date}" in rule.text for rule in rules_of(snapshot))
    slots = heard(snapshot, "fly from rome to lima tomorrow", all_intents=True)[1]
    assert slots["date"] == "tomorrow"


@pytest.mark.parametrize("phrase", ["switch", "please fly", "my speaker", "attic"])
def test_a_block_leaves_the_rules_and_an_unblock_brings_it_back(engine, phrase):
    before = engine.publish().grammar
    snapshot = Snapshot.from_bytes(engine.block(phrase).to_bytes())
    assert phrase not in repr(snapshot.grammar.intents)
    accepts = LOADERS["hassil"](export_snapshot(snapshot, "hassil", all_intents=True).content)
    assert not any(accepts(text) for text in FLIGHTS + LIGHTS + SONGS if phrase in text)
    assert accepts("turn on the lamp") and accepts("fly from rome to oslo")
    assert rules_of(engine.unblock(phrase)) == [r for t in merged_intents(before) for r in t.rules]


def test_a_block_reaches_a_word_that_a_rule_escapes():
    with Engine(Settings(tokenizer="whitespace")) as engine:
        engine.learn(f"{text} {{sic}}" for text in LIGHTS)
        assert "sic" in repr(rules_of(engine.publish()))
        assert "sic" not in repr(engine.block("{sic}").grammar.intents)


def test_no_rule_holds_what_two_utterances_said(engine):
    others = ["ana is here", "ask ana", "ana called", "ruiz left", "ring ruiz", "ruiz won"]
    engine.learn([*others, "turn on the lamp ana ruiz", "turn off the fan ana ruiz"])
    rules = rules_of(engine.publish())
    said = [" ".join(choice for part in rule.parts for choice in part.choices) for rule in rules]
    assert not any("ana" in words.split() and "ruiz" in words.split() for words in said)


def test_a_stream_of_one_request_with_rare_values_has_its_rule():
    with Engine() as engine:
        engine.learn(SONGS)
        assert [rule.text for rule in rules_of(engine.publish())] == [
            "play the song {…} on my speaker"
        ]


def test_private_numbers_match_by_their_pattern(engine):
    engine.learn(
        [f"my code is {number}" for number in random.Random(0).sample(range(1000, 9999), 60)]
    )
    snapshot = engine.publish()
    assert "0007" in heard(snapshot, "my code is 0007", all_intents=True)[1].values()
    assert rb"\d\d\d\d" in export_snapshot(snapshot, "rasa").content


@pytest.mark.parametrize(("format", "options"), [("hassil", {"all_intents": True}), ("jsgf", {})])
@pytest.mark.parametrize("limit", [None, 5])
def test_a_report_gives_what_the_real_loader_accepts(engine, format, options, limit):
    lines = [*sample_stream(300), *map(" ".join, zip(made_up(60, 1), made_up(60, 2), strict=True))]
    engine.learn(lines)
    snapshot, lines = engine.publish(), [*lines, *FLIGHTS, *LIGHTS, *SONGS]
    export = export_snapshot(snapshot, format, templates=limit, **options)
    spoken = [" ".join(snapshot.tokenizer.split(line)) for line in lines]
    accepted = sum(map(LOADERS[format](export.content), lines if options else spoken))
    assert export.report.coverage == pytest.approx(accepted / len(lines), abs=0.05)


@pytest.mark.parametrize(
    "damage",
    [
        {"parts": ()},
        {"parts": (Part({}),), "steps": ()},
        {"parts": (Part({"{x99999}": 1}),), "steps": ()},
        {"parts": (Part({"a  b": 1}),), "steps": ()},
        {"steps": (1, 1, 1)},
        {"steps": (0, 999, 1)},
        {"uses": -1},
    ],
)
def test_a_malformed_rule_is_refused(engine, damage):
    snapshot = engine.publish()
    label, intent = next(iter(snapshot.grammar.intents.items()))
    broken = {label: replace(intent, rules=(replace(intent.rules[0], **damage),))}
    grammar = replace(snapshot.grammar, intents=snapshot.grammar.intents | broken)
    with pytest.raises(SnapshotError, match="malformed"):
        Snapshot.from_bytes(replace(snapshot, grammar=grammar).to_bytes())


@pytest.fixture
def orders(engine):
    rng = random.Random(0)
    forms = ("cancel my order {} please", "ship order {} to rome", "ship order {} to oslo")
    engine.learn(form.format(rng.randrange(10**5, 10**6)) for form in forms for _ in range(20))
    return engine


def test_a_private_code_is_a_slot_by_itself(orders):
    snapshot = orders.publish()
    for text in ("cancel my order 000700 please", "ship order 000700 to oslo"):
        assert "000700" in heard(snapshot, text, all_intents=True)[1].values()
    assert all("999999}" in rule.text for rule in rules_of(snapshot) if "order" in rule.text)
    assert not heard(snapshot, "cancel my order please", all_intents=True)


def test_a_private_code_is_not_the_value_of_a_slot_of_words(orders):
    rng = random.Random(1)
    orders.learn(f"fly from {rng.randrange(1000, 9999)} to rome" for _ in range(6))
    orders.teach([flight(a, b) for a, b in ROUTES[:8]])
    snapshot = orders.publish()
    assert not any(entry.patterns for entry in snapshot.grammar.slots.values() if entry.name)
    assert "city.origin" not in heard(snapshot, "fly from 0007 to rome", all_intents=True)[1]


@pytest.mark.parametrize(
    "text", ["weather in flanders", "weather at the chief", "weather of golf x"]
)
def test_a_wildcard_and_a_listed_value_do_not_share_a_word(engine, text):
    snapshot = engine.publish()
    choices = {"in {state} {…}": 5, "at {…} {state}": 5, "of {…}": 5}
    parts = Part({"weather": 9}, guard=True), Part(choices), Part({"{state}": 1}, 9)
    states = PhraseClass({"fl": 5, "ef": 5, "lf x": 5}, False, True, name="state")
    intents = {"i1": Intent("weather", 9, 1.0, (), rules=(Rule("", 9, parts),))}
    grammar = replace(snapshot.grammar, intents=intents, slots={"state": states})
    snapshot = replace(snapshot, grammar=grammar)
    assert heard(snapshot, "weather in fl today")[1]["state"] == "fl"
    assert "state" not in (heard(snapshot, text) or ("", {}))[1]


def test_a_rule_that_another_includes_is_not_kept():
    rng, rooms = random.Random(0), ["", "", "", " in the hall", " in the den", " in the attic"]
    plays = [f"play {rng.choice(CITIES)}{rng.choice(rooms)}" for _ in range(300)]
    with Engine() as engine:
        engine.learn(plays + ["set it to \u22125"] * 12)
        snapshot = engine.publish()
    assert len(rules_of(snapshot)) == len(snapshot.grammar.intents)
    assert all(heard(snapshot, f"set it to {sign}5", all_intents=True) for sign in "-\u2212")


def test_rules_count_only_the_utterances_of_their_own_intent(engine):
    """The rule for flights also matches the one that is taught as something else."""
    answers = [flight(a, b) for a, b in ROUTES[1:]]
    answers += [flight(*ROUTES[0]) | {"intent": "go home"}]
    answers += [{"text": text, "intent": "switch"} for text in LIGHTS[:8]]
    for snapshot in (engine.publish(), engine.teach(answers)):
        for topic in merged_intents(snapshot.grammar):
            assert sum(rule.uses for rule in topic.rules) <= topic.uses
            assert sum(rule.listed for rule in topic.rules) <= topic.uses
