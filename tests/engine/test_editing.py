import pytest
from click.testing import CliRunner

from ablstream.cli.main import main
from ablstream.config import Settings
from ablstream.engine.engine import Engine
from ablstream.errors import EditError

CITIES = ("rome", "oslo", "new york", "lima")
LINES = [*(f"fly to {city}" for city in CITIES), "play jazz", "play rock", "play hip hop"] * 10


@pytest.fixture
def engine(tmp_path):
    with Engine(Settings(state=tmp_path / "state")) as engine:
        engine.learn(LINES)
        engine.publish()
        engine.name(class_of(engine, "rome"), "city")
        yield engine


def class_of(engine, phrase):
    [member] = engine.members(phrase, exact=True)
    return member["class"]


def slots(snapshot, text):
    return [(slot.name, text[slot.start : slot.end]) for slot in snapshot.parse(text).slots]


def run(engine, *arguments):
    engine.close()
    result = CliRunner().invoke(main, [*arguments, "--state", str(engine.settings.state)])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_a_named_class_of_wording_becomes_a_slot(engine):
    verb = class_of(engine, "play")
    assert not engine.publish().grammar.classes[verb].slot
    assert ("verb", "play") in slots(engine.name(verb, "verb"), "play jazz")
    assert not engine.unname("verb").grammar.classes[verb].slot


def test_intents_may_share_a_name_that_is_no_id(engine):
    ids = list(engine.publish().grammar.intents)
    for label in ids:
        named = engine.name(label, "request")
    assert {intent.name for intent in named.grammar.intents.values()} == {"request"}
    assert engine.unname(ids[0]).grammar.intents[ids[0]].name is None
    with pytest.raises(EditError, match="looks like an id"):
        engine.name(ids[0], "i7")
    with pytest.raises(EditError, match="no class called"):
        engine.pin("rome", ids[0])


def test_a_removed_member_leaves_one_class_and_no_other(engine):
    engine.pin("oslo rock", class_of(engine, "jazz"))
    engine.remove("Oslo", "city")
    engine.learn(LINES)
    snapshot = engine.publish()
    assert slots(snapshot, "fly to oslo") == []
    assert class_of(engine, "oslo rock") == class_of(engine, "jazz")
    assert slots(engine.unremove("oslo", "city"), "fly to oslo") == [("city", "oslo")]
    with pytest.raises(EditError, match="not a member"):
        engine.remove("jazz", "city")


def test_a_class_of_ones_own_is_read_anywhere_and_outlives_relearning(engine):
    engine.new_class("favourite", ["Oslo", "rock of ages"])
    own = class_of(engine, "oslo")
    engine.learn(["stop it now", "call mum", "call dad"] * 10)
    snapshot = engine.publish()
    assert snapshot.grammar.classes[own].members.keys() == {"oslo", "rock of ages"}
    assert slots(snapshot, "fly to oslo") == [("favourite", "oslo")]
    assert ("favourite", "rock of ages") in slots(snapshot, "play rock of ages")
    for name, phrases in (("city", ["bergen"]), ("empty", [])):
        with pytest.raises(EditError):
            engine.new_class(name, phrases)


def test_a_pin_returns_when_its_block_is_lifted(engine):
    engine.pin("amazon prime", "city")
    assert b"prime" not in engine.block("prime").to_bytes()
    assert slots(engine.unblock("prime"), "fly to amazon prime") == [("city", "amazon prime")]


def test_a_block_outlives_the_erasing_of_its_text(engine):
    engine.block("new york")
    engine.forget("york")
    assert "york" not in repr(engine.edits) + repr(engine.store.get("memory"))
    engine.learn(LINES)
    engine.publish()
    assert engine.members("new york") == []
    with pytest.raises(EditError, match="blocked"):
        engine.pin("new york city", "city")
    assert slots(engine.unblock("New York"), "fly to new york") == [("city", "new york")]


def test_a_block_takes_the_words_that_join_more_to_it(engine):
    forms = ["ostrow's", "mr.ostrow", "ostrow-hale", "ostrowski"]
    lines = [f"{verb} {form} now" for form in forms for verb in ("call", "ring", "text")] * 10
    engine.learn(lines)
    engine.teach([{"text": "page dr.ostrow", "intent": "page"}])
    engine.publish()
    assert len(engine.members("ostrow")) >= 3
    published = engine.block("ostrow").to_bytes()
    assert published.count(b"ostrow") == published.count(b"ostrowski") > 0
    with pytest.raises(EditError, match="blocked"):
        engine.pin("ostrow's farm", "city")
    engine.forget("ostrow")
    engine.learn(lines)
    published = engine.publish().to_bytes()
    assert published.count(b"ostrow") == published.count(b"ostrowski") > 0
    assert b"ostrow's" in engine.unblock("ostrow").to_bytes()


def test_a_korean_name_is_found_before_its_particles(engine):
    engine.learn(["김민수에게 전화해", "김민수가 누구야", "김민지에게 전화해"] * 10)
    engine.publish()
    published = engine.block("김민수").to_bytes().decode(errors="ignore")
    assert "김민수" not in published and "김민지" in published
    assert engine.forget("김민수") == 20


def test_edits_find_a_phrase_in_any_case(engine):
    engine.learn(["fly to gießen"] * 10)
    engine.publish()
    assert "gießen" not in engine.block("GIESSEN").to_json().decode()
    assert slots(engine.unblock("Gießen"), "fly to gießen") == [("city", "gießen")]


def test_a_block_says_what_it_takes(engine):
    city = class_of(engine, "rome")
    assert f"It takes 'new york' from city ({city})." in run(engine, "block", "york")


def test_a_pin_says_which_named_class_it_leaves(engine):
    genre = class_of(engine, "jazz")
    assert "It takes 'lima' from city" in run(engine, "pin", "lima", genre)
    assert "It takes 'rome' from city" in run(engine, "new-class", "capital", "rome", "paris")
    assert "It takes" not in run(engine, "pin", "paris", "capital")


def test_an_edit_says_when_another_version_is_held(engine):
    engine.hold(1)
    assert "Snapshot 1 is held" in run(engine, "remove", "oslo", "city")
