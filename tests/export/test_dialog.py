"""What dialog systems get besides acceptance: intents, slots and values."""

import hassil
import pytest

from ablstream.export import export_snapshot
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


def test_a_wildcard_takes_only_the_end_of_a_sentence_and_only_if_asked():
    assert heard(journeys(), "go from kyiv to la paz") is None
    assert heard(journeys(), "go from kyiv to la paz", wildcards=True)[1]["city__2"] == "la paz"
    assert heard(journeys(), "leave from kyiv to la paz", wildcards=True) is None
    exact, wild = (export_snapshot(journeys(), "hassil", wildcards=w) for w in (False, True))
    assert exact.report.coverage < wild.report.coverage <= 1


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
