import pytest

from ablstream.demo import sample_stream
from ablstream.engine.publisher import Publisher
from ablstream.errors import EditError

SHEET = """\
text,intent
fly from [rome](city.origin) to [oslo](city),fly
get me to [lima](city.target),travel
weather in [oslo](cityscape),city
"""


def names(engine):
    return [(a["intent"], *(slot["name"] for slot in a["slots"])) for a in engine.answers()]


def test_an_intent_keeps_its_id_and_its_guesses_across_a_restart(open_engine):
    with open_engine() as engine:
        before = engine.teach(SHEET).parse("fly from rome to oslo").intent
        engine.teach([{"text": "fly from rome to lima", "intent": "fly"}])
        accuracy = engine.accuracy()["intent_accuracy"]
        engine.rename("fly", "book")
        assert engine.accuracy()["intent_accuracy"] == accuracy == 100
        assert (
            engine.teach([{"text": "a fly", "intent": "fly"}]).parse("a fly").intent.id != before.id
        )
    with open_engine() as engine:
        engine.learn(["something new"])
        after = engine.publish().parse("fly from rome to oslo").intent
        assert (after.id, after.name) == (before.id, "book")


def test_roles_and_classes_follow_a_slot_and_intents_merge(open_engine):
    with open_engine() as engine:
        engine.learn(sample_stream(300))
        label = next(iter(engine.publish().grammar.intents))
        engine.name(label, "travel")
        engine.new_class("city", ["kyiv"])
        engine.teach(SHEET)
        with pytest.raises(EditError, match="both an intent and a slot"):
            engine.rename("city", "place")
        engine.rename("city", "place", "slot")
        snapshot = engine.rename("travel", "fly")
        assert names(engine) == [
            ("fly", "place.origin", "place"),
            ("fly", "place.target"),
            ("city", "cityscape"),
        ]
        assert sorted(engine.edits.names.values()) == ["fly", "place"]
        parsed = snapshot.parse("get me to lima")
        assert (parsed.intent.name, parsed.slots[0].name) == ("fly", "place.target")


def test_a_refusal_or_a_failure_changes_nothing(open_engine, monkeypatch):
    with open_engine() as engine:
        intent, before = engine.teach(SHEET).parse("get me to lima").intent, names(engine)
        for old, new in (("gone", "a"), ("fly", "i7"), ("fly", " "), ("city.origin", "x" * 65)):
            with pytest.raises(EditError):
                engine.rename(old, new)
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Publisher, "write", lambda *_: 1 / 0)
            engine.rename("travel", "go")
        assert names(engine) == before
        snapshot = engine.teach([{"text": "hello", "intent": "greet"}])
        assert snapshot.parse("get me to lima").intent.id == intent.id
