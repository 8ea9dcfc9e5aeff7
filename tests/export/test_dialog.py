"""What dialog systems get besides acceptance: intents, slots and values."""

from dataclasses import replace
from types import SimpleNamespace

import hassil
import pytest

from ablstream.errors import ExportError
from ablstream.export import export_snapshot
from ablstream.export.formats.rasa import write_labelled
from ablstream.grammar.rules.rule import Part, Rule
from tests.export.grammars import built, phrases, wording
from tests.export.loaders import read_hassil, read_rasa


def heard(snapshot, text, **options):
    intents = read_hassil(export_snapshot(snapshot, "hassil", **options).content)
    result = hassil.recognize_best(text, intents)
    return result and (result.intent.name, {n: e.value for n, e in result.entities.items()})


def journeys():
    classes = {
        "x1": wording("go from", name="travel"),
        "x2": phrases("kyiv", "são tomé", "(x)", unknown=10, name="city"),
        "x3": wording("to"),
    }
    return built(classes, {"x1 x2 x3 x2": 50})


def test_hassil_gives_each_use_of_a_class_a_slot_of_its_own():
    assert heard(journeys(), "Go from São Tomé, to (x)!") == (
        "travel__city__x3__city",
        {"travel": "go from", "city": "são tomé", "x3": "to", "city__2": "(x)"},
    )


def test_a_rule_without_guards_takes_only_listed_values():
    assert heard(journeys(), "go from kyiv to la paz") is None


def test_home_assistants_retry_has_few_ways_to_try():
    """Where nothing matches, it lets each list take any words."""
    classes = {f"x{n}": phrases(f"v{n}", f"w{n}", name=f"slot{n}") for n in range(1, 5)}
    snapshot = built(classes, {"x1": 9})
    slots = Part({f"{{x{n}}}": 10 - n for n in range(1, 5)}, skipped=5)
    rule = Rule("play", 9, (Part({"play": 9}), *[slots] * 6), listed=9)
    intents = {"i1": replace(snapshot.grammar.intents["i1"], rules=(rule,))}
    grammar = replace(snapshot.grammar, intents=intents, openings={"please": 5, "now": 3})
    snapshot = replace(snapshot, grammar=grammar)
    loaded = read_hassil(export_snapshot(snapshot, "hassil").content)
    tried = hassil.recognize_all("play it again", loaded, allow_unmatched_entities=True)
    assert len(list(tried)) <= 6  # of 15,625 ways through the rule
    assert not any(hassil.recognize_all("never play v1", loaded, allow_unmatched_entities=True))
    for text in ("play v1", "please play v1", "now play v1"):
        assert heard(snapshot, text)[1] == {"slot1": "v1"}


@pytest.mark.parametrize("text", ["Große Straße", "grosse strasse"])
def test_german_matches_with_either_spelling(text):
    snapshot = built({"x1": phrases("grosse strasse")}, {"x1": 10})
    assert heard(snapshot, text, language="de-CH") == ("x1", {"x1": "grosse strasse"})


def test_rasa_annotates_and_lists_slots():
    classes = {"x1": wording("飞 往"), "x2": phrases("广 州", "<email>", name="null")}
    examples, lookups = read_rasa(export_snapshot(built(classes, {"x1 x2": 9}), "rasa").content)
    assert examples == [
        ("x1__null", "飞往广州", [("广州", "null")]),
        ("x1__null", "飞往name@host.invalid", [("name@host.invalid", "null")]),
    ]
    assert lookups == {"null": ["广州"]}


def test_classes_with_one_name_fill_one_slot():
    classes = {"x1": phrases("kyiv", name="city"), "x2": phrases("bath", name="city")}
    snapshot = built(classes, {"x1": 5, "x2": 5, "x2 x1": 5})
    assert heard(snapshot, "bath")[1]["city"] == "bath"
    assert heard(snapshot, "bath kyiv")[1] == {"city": "bath", "city__2": "kyiv"}
    examples, lookups = read_rasa(export_snapshot(snapshot, "rasa").content)
    assert {entity for _, _, found in examples for _, entity in found} == {"city"}
    assert lookups == {"city": ["kyiv", "bath"]}


def test_a_role_is_a_name_that_a_handler_can_read():
    snapshot = built({"x1": phrases("kyiv", name="city.origin")}, {"x1": 5})
    assert heard(snapshot, "kyiv")[1] == {"city_origin": "kyiv"}


def test_values_that_differ_in_a_number_take_any_number():
    times = phrases("5 minutes", "10 minutes", "1 hour", name="time")
    snapshot = built({"x1": wording("wait"), "x2": times}, {"x1 x2": 5})
    assert heard(snapshot, "wait 47 minutes")[1]["time"] == "47 minutes"
    assert heard(snapshot, "wait 47 hour") is heard(snapshot, "wait minutes") is None


@pytest.mark.parametrize(("language", "ignored"), [("en", False), ("zh-CN", True)])
def test_only_a_language_without_spaces_changes_a_setting(language, ignored):
    snapshot = built({"x1": wording("play"), "x2": phrases("宇 多 田")}, {"x1 x2": 5})
    content = export_snapshot(snapshot, "hassil", language=language).content
    assert read_hassil(content).settings.ignore_whitespace == ignored
    assert heard(snapshot, "play 宇多田", language=language)[1]["x2"] == "宇多田"


def test_intents_can_be_chosen_by_name_or_id():
    classes = {f"x{n}": phrases(word, name=word) for n, word in enumerate(["on", "off", "up"], 1)}
    snapshot = built(classes, {"x1": 9, "x2": 8, "x3": 7})
    for chosen in ("on, i3", ["on", "up"]):
        content = export_snapshot(snapshot, "hassil", intents=chosen).content
        assert set(read_hassil(content).intents) == {"on", "up"}
    with pytest.raises(ExportError, match="'down'"):
        export_snapshot(snapshot, "hassil", intents="on,down")


def test_rasa_gets_at_most_one_slash_in_a_name_and_the_report_says_so():
    export = export_snapshot(built({"x1": wording("hi", name="a/b/c")}, {"x1": 9}), "rasa")
    assert {intent for intent, *_ in read_rasa(export.content)[0]} == {"a_b/c"}
    assert "retrieval intent" in str(export.report)


def test_rasa_reports_the_lookup_values_that_it_cannot_match():
    snapshot = built({"x1": phrases("go", "c++")}, {"x1": 9}, "whitespace")
    assert "1 lookup value that cannot match, as 'c++'" in str(
        export_snapshot(snapshot, "rasa").report
    )


@pytest.mark.parametrize(
    ("text", "value", "written"),
    [
        ("fly to Rome,please", "Rome", "fly to [Rome](city) ,please"),
        ("a lima-rome flight", "rome", "a lima- [rome](city) flight"),
        ('to "Rome", now', "Rome", 'to "[Rome](city)", now'),
        ("Rome's airport", "Rome", "[Rome](city)'s airport"),
        ("fly to北京", "北京", "fly to北京"),
    ],
)
def test_a_rasa_entity_is_whole_tokens(text, value, written):
    slot = SimpleNamespace(start=text.index(value), end=text.index(value) + len(value), name="city")
    intent = SimpleNamespace(name="fly")
    log = {text: [slot], "hello": [], "good day": []}
    content = write_labelled((t, SimpleNamespace(intent=intent, slots=s)) for t, s in log.items())
    assert f"- {written}\n" in content
