"""Catalogues, types, affixes, roles and replies, on a small bot."""

import json
import re
import tracemalloc

import hassil
import pytest

from ablstream import Engine, Snapshot
from ablstream.engine.publisher import Publisher
from ablstream.errors import EditError, InputError
from ablstream.teach.catalogues import read_entries
from tests.export.loaders import read_hassil

NOW = "2027-01-06T10:00+01:00"
BOT = """\
nlu:
- intent: order
  examples: |
    - i want a pizza with [ham](topping)
    - a pizza with [olives](topping) please
    - order a pizza with [onion](topping) and [tuna](topping)
    - can i get [two](count) pizzas with [salami](topping) please
    - i want [3](count) pizzas with [ham](topping)
    - order [four](count) pizzas please
- intent: fly
  examples: |
    - fly from [Lima](origin) to [Oslo](destination)
    - book a flight from [Rome](origin) to [Paris](destination)
    - i need a flight from [Oslo](origin) to [NYC]{"entity": "destination", "value": "New York"}
    - fly from [Paris](origin) to [Lima](destination) on [May 5th](date)
    - book a flight from [Cairo](origin) to [Rome](destination) [tomorrow](date)
    - book a flight on [June 1st](date)
- intent: locate
  examples: |
    - where is [Mira](person)'s phone
    - find [Omar](person)'s keys
    - where is [Lena](person)
    - where is [Tariq](person)'s bag
- intent: cancel
  examples: |
    - cancel that
    - cancel my order
    - never mind
    - stop
- synonym: New York
  examples: |
    - the big apple
"""
TOPPINGS = {"Smoked Tofu": ["smoky bean curd"], "Ham": [], "Tofu": [], "Please": [], "Order": []}


@pytest.fixture
def engine(open_engine):
    with open_engine() as engine:
        engine.teach(BOT, public=True)
        engine.set_values("topping", TOPPINGS)
        engine.set_type("count", "number")
        engine.set_type("date", "datetime")
        yield engine


def slots(engine, text, **turn):
    found = engine.snapshot().parse(text, now=NOW, **turn)
    assert all(text[slot.start : slot.end] == slot.text for slot in found.slots)
    return [(slot.name, slot.text, slot.value) for slot in found.slots]


def test_an_entry_is_found_whole_and_with_a_slip(engine):
    for said in ("smoked tofu", "Smoekd tofu", "smoked tofo", "smokedtofu", "smoky bean curd"):
        text = f"order a pizza with {said} please"
        assert slots(engine, text) == [("topping", said, "Smoked Tofu")]
    assert slots(engine, "i want a pizza with jam") == [("topping", "jam", None)]
    assert slots(engine, "please cancel my order") == []
    assert slots(engine, "fly from Rome to the big apple")[1][1:] == ("the big apple", "New York")


def test_a_lookup_alone_adds_to_the_catalogue(engine):
    engine.teach("nlu:\n- lookup: topping\n  examples: |\n    - Wild Boar\n")
    found = slots(engine, "order a pizza with wild boar and ham")
    assert [value for *_, value in found] == ["Wild Boar", "Ham"]


def test_what_could_be_two_values_is_neither(engine):
    engine.set_values("topping", {"Peach": ["fruit", "perch"], "Perch": [], "Beach": ["fruit"]})
    for said, value in ("fruit", None), ("leach", None), ("perch", "Perch"):
        assert slots(engine, f"a pizza with {said}") == [("topping", said, value)]


def test_types_affixes_and_roles(engine):
    assert slots(engine, "order twelve pizzas please") == [("count", "twelve", 12)]
    assert slots(engine, "book a flight on March 3rd") == [("date", "March 3rd", "2027-03-03")]
    assert slots(engine, "where is Xanthe’s phone") == [("person", "Xanthe", None)]
    assert slots(engine, "where is Mira's phone") == [("person", "Mira", None)]
    engine.set_values("person", {"Ann Lee": [], "Papa John's": []})
    assert slots(engine, "find Ann Lee's keys") == [("person", "Ann Lee", "Ann Lee")]
    assert slots(engine, "where is Papa John's") == [("person", "Papa John's", "Papa John's")]
    for text in ("fly to Oslo from Lima", "book a flight to Quito from Accra", "to Rome from Oslo"):
        assert [name for name, _, _ in slots(engine, text)] == ["destination", "origin"]


def test_a_value_that_was_taught_in_one_role_can_take_the_other():
    sheet = "text,intent\n"
    for first, second in ("Lima", "Oslo"), ("New York", "Rome"), ("Paris", "Bern"):
        sheet += f"fly from [{first}](city.from) to [{second}](city.to),fly\n"
    with Engine() as engine:
        engine.teach(sheet)
        for first, second in ("Rome", "Lima"), ("Paris", "New York"), ("Oslo", "Bern"):
            found = slots(engine, f"fly from {first} to {second}")
            assert found == [("city.from", first, None), ("city.to", second, None)]


def test_an_article_goes_and_cues_may_follow():
    sheet = (
        "text,intent\nشغل ال[مكيف](device),on\nشغل ال[مصباح](device),on\nأطفئ ال[ضوء](device),off\n"
    )
    for first, second in ("東京", "大阪"), ("京都", "奈良"), ("大阪", "札幌"):
        sheet += f"[{first}](origin)から[{second}](destination)まで行きたい,go\n"
    with Engine() as engine:
        engine.teach(sheet)
        assert slots(engine, "شغل التلفاز") == [("device", "تلفاز", None)]
        found = slots(engine, "京都まで札幌から行きたい")
        assert found == [("destination", "京都", None), ("origin", "札幌", None)]


@pytest.mark.parametrize(
    ("text", "expect", "said", "value"),
    [
        ("March 3rd", "date", "March 3rd", "2027-03-03"),
        ("the day after tomorrow.", "date", "the day after tomorrow", "2027-01-08"),
        ("seven", "count", "seven", 7),
        ("just two", "count", "two", 2),
        ("with smoked tofu", "topping", "smoked tofu", "Smoked Tofu"),
        ("Lima", "destination", "Lima", None),
        ("Lima", "origin", "Lima", None),
        ("to Oslo", "destination", "Oslo", None),
        ("Xanthe Quill", "person", "Xanthe Quill", None),
    ],
)
def test_a_reply_fills_the_slot_and_starts_no_request(engine, text, expect, said, value):
    assert slots(engine, text, expect=expect) == [(expect, said, value)]
    found = engine.snapshot().parse(text, expect=expect)
    assert (found.intent, found.accepted, found.alternatives) == (None, False, [])


def test_a_new_request_is_still_one(engine):
    texts = [
        "stop",
        "cancel that",
        "cancel it",
        "cancel",
        "where is Omar's phone",
        "a pizza with ham",
        "",
        "book a flight on March 3rd",
    ]
    for expect in ("date", "destination", "person", "topping"):
        assert engine.parse(texts, expect=expect, now=NOW) == engine.parse(texts, now=NOW)


def test_only_the_allowed_intents_are_chosen(engine):
    parse = engine.snapshot().parse
    assert parse("fly from Oslo to Rome", intents="fly, cancel").accepted
    for text in ("cancel that", "a pizza with ham"):
        found = parse(text, intents=["fly", "locate"])
        assert not found.accepted
        assert {each.name for each in (found.intent, *found.alternatives)} == {"fly", "locate"}
    with pytest.raises(InputError, match=r"No intent is named 'flie'.*cancel, fly"):
        parse("hello", intents=["flie"])
    with pytest.raises(InputError, match="No slot is named 'day'"):
        parse("hello", expect="day")


def test_values_outlive_restarts_and_renaming(engine, open_engine, monkeypatch):
    engine.rename("topping", "extra")
    engine.rename("count", "amount")
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        write = Publisher.write
        patched.setattr(Publisher, "write", lambda *given: write(*given) or 1 / 0)
        engine.remove_values("extra")
    engine.close()
    with open_engine() as again:
        again.learn(["something new"])
        copy = Snapshot.from_bytes(again.publish().to_json())
        assert [s.value for s in copy.parse("i want 5 pizzas with tofu").slots] == [5, "Tofu"]
        assert again.values("extra")[0]["entries"] == TOPPINGS
        again.remove_values("amount")
        assert [row["slot"] for row in again.values()] == ["date", "destination", "extra"]
        with pytest.raises(EditError, match="no values or type"):
            again.remove_values("amount")


def test_values_obey_block_and_forget(engine, state):
    assert b"curd" not in engine.block("curd").to_bytes()
    assert engine.values("topping")[0]["entries"]["Smoked Tofu"] == []
    assert b"curd" in engine.unblock("curd").to_bytes()
    engine.block("tofu")
    assert engine.forget("tofu").values == 3
    assert b"tofu" not in engine.set_values("topping", {"Ham": []}).to_bytes().lower()
    assert not any(b"tofu" in file.read_bytes().lower() for file in state.iterdir())
    assert b"tofu" not in engine.set_values("topping", TOPPINGS).to_bytes().lower()


def test_exports_hold_catalogues_and_ranges(engine):
    intents = read_hassil(engine.export("hassil"))
    found = hassil.recognize_best("i want 47 pizzas with smoky bean curd", intents)
    values = {name: entity.value for name, entity in found.entities.items()}
    assert values == {"count": 47, "topping": "Smoked Tofu"}
    with Engine() as other:
        [line] = other.teach(engine.export("rasa")).parser.parse(["a pizza with smoky bean curd"])
        assert json.loads(line.to_json())["slots"][0]["value"] == "Smoked Tofu"


def test_exports_give_a_value_without_its_affix(engine):
    engine.teach("text,intent\nشغل ال[مكيف](device),on\nشغل ال[مصباح](device),on\n", public=True)
    engine.set_values("person", {"Ann Lee": [], "Omar Said": ["omar"]})
    intents = read_hassil(engine.export("hassil"))
    for text, value in {
        "where is mira's phone": "mira",
        "where is mira": "mira",
        "find omar's keys": "Omar Said",
        "find ann lee's keys": "Ann Lee",
        "شغل المكيف": "مكيف",
    }.items():
        assert [e.value for e in hassil.recognize_best(text, intents).entities_list] == [value]
    rasa = engine.export("rasa").decode()
    assert "[mira](person)'s phone" in rasa and "    - mira\n" in rasa and "'s]" not in rasa
    assert '- synonym: "مكيف"\n  examples: |\n    - المكيف\n' in rasa


def test_any_words_in_an_export_lose_their_affix_too():
    names = [f"{first}{last}" for first in ("ka", "mo", "ti", "ve") for last in "bdfglmnprs"]
    lines = [f"find [{name}](person)'s keys" for name in names]
    lines += [f"{verb} [mira](person)'s keys" for verb in ("find", "get", "fetch", "seek")]
    with Engine() as engine:
        engine.learn([re.sub(r"\[|\]\(person\)", "", line) for line in lines])
        engine.teach("text,intent\n" + "".join(f"{line},locate\n" for line in lines))
        found = hassil.recognize_best("find xanthe's keys", read_hassil(engine.export("hassil")))
    assert found.entities["person"].value == "xanthe"


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("value\n", "no row under its header"),
        ("value\nWashington, D.C.\n", "line 2: has more cells"),
        ("Places,\ntown,ways\nRome,roma\n", "remove any title"),
        ("value,ways\n,nyc\n", "line 2: has no value"),
        ('value,ways\n"Rome,roma\n', "line 2: unexpected end"),
        ("Cities\n\ntown\nRome\n", 'line 1: may be a title.*Put "value"'),
        ("Export of 5 May\ntown\nRome\n", "line 1: may be a title"),
        ("City\nName\nRome\n", "line 1: may be a title"),
        ("New York\nRome\n", "line 1: may be a title, the header or a value"),
        ("Synonyms,city\nNYC,New York\n", "line 1: has the ways to say a value first"),
        ('{"Rome": []}', "is no table"),
        ("value\n:)\n", "no value.*no word"),
        pytest.param("value\n" + "".join(f"v{n}\n" for n in range(100_001)), "100,000", id="many"),
    ],
)
def test_a_bad_table_is_refused(tmp_path, content, fault):
    (path := tmp_path / "cities.csv").write_text(content)
    with Engine() as engine, pytest.raises((InputError, EditError), match=fault):
        engine.set_values("city", path)


@pytest.mark.parametrize(
    "above",
    [
        "Cities,\n,\ncity,ways\n",
        "# Exported today\n# From the atlas\nValue,ways\n",
        "```csv\ncity,ways\n",
        "sep=,\ncity,ways\n",
        "city,ways\n\n",
    ],
)
def test_what_stands_above_the_header_is_passed_over(tmp_path, above):
    (path := tmp_path / "cities.csv").write_text(f'{above}Rome,roma|rom\n"Washington, D.C."\n')
    assert read_entries(path) == {"Rome": ["roma", "rom"], "Washington, D.C.": []}


@pytest.mark.parametrize(
    ("above", "header"),
    [
        ("value\n\n", None),
        ("City name\n", None),
        ("town\n", "line 1, 'town'"),
        ("Cities\ncity\n", "line 2, 'city'"),
        ("City\n\nName\n", "line 3, 'Name'"),
        ("Cities, by size\n# 5 May\n\nValues\n", "line 4, 'Values'"),
    ],
)
def test_one_column_has_its_header_found_or_said(tmp_path, above, header):
    (path := tmp_path / "cities.csv").write_text(f"{above}Mexico City\nRome\n")
    notes = []
    assert list(read_entries(path, "city.to", report=notes.append)) == ["Mexico City", "Rome"]
    assert notes == ([f"Taken as the header: 1 ({path}: {header})."] if header else [])


def test_a_column_that_may_hold_something_else_is_named(tmp_path):
    (path := tmp_path / "cities.csv").write_text('city,aliases,country\n"New\nYork","NY\nNYC",US\n')
    notes = []
    assert read_entries(path, "city", report=notes.append) == {"New York": ["NY", "NYC", "US"]}
    assert notes == [f"Columns taken as ways to say the value: 1 ({path}: 'country')."]


def test_what_nobody_could_say_is_left_out_and_said(engine):
    entries = {
        "Ham": ["555 123 4567"],
        "9876543210": [],
        "1234567890": ["special"],
        "a " * 2001: [],
    }
    notes = []
    engine.set_values("topping", entries | {":)": []}, report=notes.append)
    assert engine.values("topping")[0]["entries"] == {"Ham": [], "1234567890": ["special"]}
    assert (
        notes[0].startswith("Values of topping left out") and "3 (first '9876543210')" in notes[0]
    )
    assert notes[1].startswith("Ways to say") and notes[1].endswith("1 (first '555 123 4567').")


def test_block_and_forget_reach_a_value_with_a_masked_detail(engine, state):
    entries = {"Ostrow@example.org": ["the boss"], "Ann": []}
    engine.set_values("person", entries)
    assert b"ostrow" not in engine.block("ostrow").to_bytes().lower()
    engine.unblock("ostrow")
    for is_replaced in (False, True):
        engine.set_values("person", entries)
        if is_replaced:  # only the earlier snapshots have it
            engine.set_values("person", {"Ann": []})
        engine.forget("ostrow")
        assert not any(b"ostrow" in file.read_bytes().lower() for file in state.iterdir())


def test_a_forgotten_block_holds_within_a_compound(engine):
    engine.block("ostrow")
    engine.forget("ostrow")
    assert b"ostrow" not in engine.set_values("person", {"Ostrow's": []}).to_bytes().lower()
    with pytest.raises(EditError, match="not blocked"):
        engine.unblock("ostrow's")


def test_a_role_keeps_its_values_when_it_leaves_its_entity(engine):
    engine.rename("origin", "city.origin")
    engine.set_values("city", {"Lima, Peru": ["lima"]})
    engine.rename("city.origin", "start")
    assert slots(engine, "fly from Lima to Oslo")[0] == ("start", "Lima", "Lima, Peru")
    engine.rename("start", "city.from")
    engine.remove_values("city.from")
    engine.rename("city", "place")
    assert [row["slot"] for row in engine.values() if row["count"] == 1] == ["destination", "place"]


def test_long_words_are_not_remembered(engine):
    parse = engine.snapshot().parse
    parse("hello", expect="person")
    tracemalloc.start()
    for size in range(50_000, 50_040):
        parse("a" * size, expect="person")
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 1_000_000
