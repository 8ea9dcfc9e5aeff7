from dataclasses import replace

import pytest

from ablstream.demo import sample_stream
from ablstream.learn.edits import Edits
from tests.learn.learning import FLIGHTS, homes, learn, phrases_of, tangled

LINES = [*FLIGHTS, "play jazz", "play rock", "play hip hop"] * 10


@pytest.fixture(scope="module")
def learned():
    grammar, memory = learn(LINES)
    return homes(grammar), memory


def test_a_name_changes_nothing_else():
    lines = sample_stream(1500)
    before, memory = learn(lines)
    city = homes(before)["london"]
    after, _ = learn(lines, memory, Edits(names={city: "city"}))
    named = replace(before.classes[city], name="city")
    assert after == replace(before, classes=before.classes | {city: named})


def test_a_named_class_keeps_its_members_through_other_text(learned):
    home, memory = learned
    edits = Edits(names={home["rome"]: "city", home["jazz"]: "genre"})
    confusing = [f"{verb} {x}" for verb in ("fly to", "play") for x in ("rome", "oslo", "jazz")]
    after, _ = learn(LINES + confusing * 10 + tangled(3000), memory, edits)
    assert after.classes[homes(after)["rome"]].name == "city"
    assert after.classes[homes(after)["jazz"]].name == "genre"


def test_a_named_class_keeps_the_members_that_the_stream_forgets(learned):
    home, memory = learned
    after, _ = learn(["stop"] * 10, memory, Edits(names={home["rome"]: "city"}))
    assert after.classes[home["rome"]].members.keys() == {"rome", "oslo", "new york"}
    assert ("new york", home["rome"]) in phrases_of(after, "stop in new york")


@pytest.mark.parametrize("phrase", ["zurich", "rio de janeiro", "jazz", "new hop"])
def test_a_pin_is_a_member_whether_unseen_or_moved(learned, phrase):
    home, memory = learned
    after, _ = learn(LINES, memory, Edits(pins={phrase: home["rome"]}))
    assert homes(after) == home | {phrase: home["rome"]}
    assert phrases_of(after, f"fly to {phrase}")[1:] == [(phrase, home["rome"])]


def test_a_block_removes_every_member_that_contains_it(learned):
    home, memory = learned
    after, memory = learn(LINES, memory, Edits(pins={"york city": home["rome"]}, blocks=("york",)))
    assert homes(after) == {phrase: label for phrase, label in home.items() if phrase != "new york"}
    assert "york" not in repr(after)
    assert homes(learn(LINES, memory)[0]) == home


def test_a_block_matches_whole_words():
    assert Edits(blocks=("new york",)).blocked_among(["in new york", "new yorker"]) == {
        "in new york"
    }
