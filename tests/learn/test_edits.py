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


def requests(verbs, things, values):
    starts = ("please", "now", "can you", "just")
    return [f"{s} {v} {t} on {x}" for s in starts for v in verbs for t in things for x in values]


SONGS = requests(("play", "stream"), ("jazz", "rock", "soul"), ("spotify", "deezer", "itunes"))
TRIPS = requests(("book", "find"), ("seats", "rooms", "cabs"), ("sunday", "monday", "friday"))


def test_a_named_class_takes_only_phrases_that_are_used_like_its_members():
    before, memory = learn(SONGS)
    service = homes(before)["spotify"]
    more = ["now play jazz on tidal", "just stream soul on tidal", "please play rock on tidal"]
    stray = [f"{what} leave on tuesdays" for what in ("flights", "trains", "ferries")]
    after, _ = learn(SONGS + more + stray + TRIPS, memory, Edits(names={service: "service"}))
    assert after.classes[service].members.keys() == {"spotify", "deezer", "itunes", "tidal"}


def test_a_name_keeps_its_meaning_while_its_topic_is_away():
    grammar, memory = learn(SONGS)
    service = homes(grammar)["spotify"]
    edits = Edits(names={service: "service"})
    elsewhere = TRIPS + requests(("book", "find"), ("seats", "rooms"), ("itunes",))
    for lines in (elsewhere, elsewhere + tangled(300), [], TRIPS + SONGS):
        grammar, memory = learn(lines, memory, edits)
        assert grammar.classes[service].members.keys() == {"spotify", "deezer", "itunes"}
    assert ("deezer", service) in phrases_of(grammar, "play jazz on deezer")


def test_a_named_class_lets_go_of_what_is_erased(learned):
    home, memory = learned
    edits = Edits(names={home["rome"]: "city"})
    _, memory = learn(["fly to oslo", "stop"] * 10, memory, edits)
    erasing = edits.forgetting(lambda phrase: "york" in phrase)
    after, memory = learn(["stop"] * 10, memory, erasing)
    # "oslo" was public only through sentences that have just been erased.
    assert after.classes[home["rome"]].members.keys() == {"rome"}
    assert not any(word in repr(memory["members"]) + repr(after) for word in ("york", "oslo"))
