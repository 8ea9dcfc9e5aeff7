"""The graph and the rules, in the real loaders."""

import random
import re
from dataclasses import replace
from itertools import product

import pytest

from ablstream import Engine, export_snapshot
from ablstream.export.content.graph import Graph
from ablstream.grammar.model import Intent
from ablstream.grammar.rules.rule import Part, Rule
from tests.export.grammars import (
    built,
    phrases,
    wording,
)
from tests.export.loaders import LOADERS

FORMATS = ["srgs", "gbnf", "nltk"]


def load(snapshot, format, **options):
    return LOADERS[format](export_snapshot(snapshot, format, **options).content)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_format_accepts_exactly_what_its_graph_or_its_rules_do(format, seed):
    members = {
        "x1": ["new", "new york"],
        "x2": ["york", "year new"],
        "x3": ["newark", "newark year"],
    }
    rng, classes = random.Random(seed), {key: phrases(*texts) for key, texts in members.items()}
    paths = [rng.choices([*members], k=size) for size in (1, 2, 3)]
    snapshot = built(classes, dict.fromkeys(map(" ".join, paths), 30))
    accepts, graph = load(snapshot, format), Graph.of(snapshot)
    for size in range(1, 5) if format != "gbnf" else ():
        for states in product(range(1, 4), repeat=size):
            if graph.weights[graph.targets[[0, *states]], (*states, 0)].all():
                paths.append([graph.labels[state] for state in states])
    language = {
        " ".join(texts) for path in paths for texts in product(*(members[label] for label in path))
    }
    words = ["new", "york", "year", "newark"]
    sentences = [" ".join(run) for size in range(1, 5) for run in product(words, repeat=size)]
    expected = language.intersection(sentences)
    assert 0 < len(expected) < len(sentences)
    assert set(filter(accepts, sentences)) == expected


def test_gbnf_reads_members_that_share_their_first_letters():
    texts = ["".join(run) for size in range(1, 6) for run in product('a"\\', repeat=size)]
    members = random.Random(0).sample(texts, 150)
    accepts = load(built({"x1": phrases(*members, "a <number>")}, {"x1": 9}, "whitespace"), "gbnf")
    assert set(filter(accepts, texts)) == set(members)
    assert accepts("a 5550100")


@pytest.mark.parametrize("format", ["gbnf", "jsgf"])
def test_openings_and_closings_go_with_any_rule(format):
    snapshot = built({"x1": wording("fly to"), "x2": phrases("oslo")}, {"x1 x2": 9, "x2": 9})
    grammar = replace(snapshot.grammar, openings={"could you": 5}, closings={"please": 5})
    accepts = load(replace(snapshot, grammar=grammar), format)
    assert all(map(accepts, ["could you fly to oslo please", "oslo please", "oslo"]))
    assert not any(map(accepts, ["could you please", "please oslo", "could youoslo"]))


@pytest.mark.parametrize("format", ["srgs", "gbnf"])
@pytest.mark.parametrize("members", [["unknown"], []])
def test_a_class_of_private_codes_is_a_pattern(format, members):
    codes = replace(phrases(*members, unknown=30), patterns=("9999", "AA99", "9th 9999"))
    accepts = load(built({"x1": wording("pin"), "x2": codes}, {"x1 x2": 40}), format)
    space = " " * (format == "srgs")
    assert accepts(f"pin {space.join('4071')}") and not accepts(f"pin {space.join('407')}")
    assert accepts("pin kl12") == (format == "gbnf")


@pytest.fixture
def switching():
    classes = {"x1": wording("turn on", "turn off"), "x2": phrases("lamp", "ceiling fan")}
    snapshot = built(classes, {"x1 x2": 40})

    def intent(name, verb):
        parts = Part({"please": 5}, 15), Part({verb: 20}), Part({"the": 9}, 11), Part({"{x2}": 20})
        return Intent(name, 20, 0.5, (), rules=(Rule("", 20, parts, 20),))

    intents = {"i1": intent("switch_on", "turn on"), "i2": intent(None, "turn off")}
    return replace(snapshot, grammar=replace(snapshot.grammar, intents=intents))


@pytest.mark.parametrize(
    ("format", "root", "rule"),
    [
        ("srgs", rb'root="root"', 'root="switch_on"'),
        ("gbnf", rb"^root ::= .*", "root ::= switch-on"),
    ],
)
def test_each_intent_has_a_rule_of_its_own(switching, format, root, rule):
    content = export_snapshot(switching, format).content
    accepts = LOADERS[format](re.sub(root, rule.encode(), content))
    assert accepts("please turn on the ceiling fan") and accepts("turn on lamp")
    assert not accepts("turn off lamp") and not accepts("please turn on")


def test_the_root_of_gbnf_has_room_for_hundreds_of_intents():
    snapshot = built({"x1": wording("hello")}, {"x1": 9})
    verbs = {"show": 9, "list": 5, "give me": 3}
    rules = (
        Rule("", 9, (Part(verbs), Part({"the": 5}, 4), Part({f"w{n}": 9})), 9) for n in range(700)
    )
    intents = {f"i{n}": Intent(None, 9, 0, (), rules=(rule,)) for n, rule in enumerate(rules)}
    accepts = load(replace(snapshot, grammar=replace(snapshot.grammar, intents=intents)), "gbnf")
    assert accepts("show the w699") and not accepts("the w699")


def test_gbnf_reads_a_sentence_of_hundreds_of_words():
    accepts = load(built({"x1": phrases("ha", "ho ho")}, {"x1 " * 300: 9}), "gbnf")
    assert accepts(" ".join(["ha", "ho ho"] * 150)) and not accepts("ha ho ho")


def test_gbnf_loads_where_a_list_of_one_repeats_a_choice():
    snapshot = built({"x1": phrases("to"), "x2": phrases("rome", "oslo")}, {"x1 x2": 9})
    parts = Part({"go {x1}": 5, "go to": 5, "brand new": 5}), Part({"{x2}": 15})
    intents = {"i1": Intent(None, 15, 1.0, (), rules=(Rule("", 15, parts, 15),))}
    snapshot = replace(snapshot, grammar=replace(snapshot.grammar, intents=intents))
    assert load(snapshot, "gbnf", templates=1)("go to rome")


@pytest.mark.parametrize("format", FORMATS)
def test_the_rules_alone_can_be_asked_for(switching, format):
    both, one = load(switching, format, templates=9), load(switching, format, templates=1)
    assert both("please turn on the lamp") and both("turn off ceiling fan")
    assert one("turn on lamp") and not one("turn off lamp")
    assert not both("please the lamp")


@pytest.fixture(scope="module")
def edited():
    cities = ["rome", "oslo", "lima", "new york", "paris"]
    with Engine() as engine:
        engine.learn([f"{go} to {city}" for go in ("fly", "drive") for city in cities] * 12)
        engine.learn([f"play some {genre}" for genre in ("jazz", "rock", "pop")] * 12)
        classes = engine.publish().grammar.classes
        engine.pin("la paz", next(label for label in classes if "rome" in classes[label].members))
        engine.new_class("genre", ["jazz", "rock", "cumbia"])
        engine.block("paris")
        return engine.publish()


@pytest.mark.parametrize("format", ["arpa", *FORMATS])
def test_edits_reach_the_exports(edited, format):
    accepts = load(edited, format)
    assert accepts("fly to la paz") and accepts("play some pop")
    assert format == "gbnf" or (accepts("play some cumbia") and accepts("play some jazz"))
    assert b"paris" not in export_snapshot(edited, format).content
    assert format == "arpa" or not accepts("play some la paz")


def test_jsgf_has_every_intent_before_any_rarer_wording(switching, monkeypatch):
    monkeypatch.setattr("ablstream.export.formats.jsgf.WORD_BUDGET", 21)
    export = export_snapshot(switching, "jsgf")
    accepts = LOADERS["jsgf"](export.content)
    assert accepts("please turn on the lamp") and accepts("turn off lamp")
    assert not accepts("please turn off the lamp") and 0.5 < export.report.coverage < 1
