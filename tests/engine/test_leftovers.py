"""What `forget` reports, and that its remedies work."""

import json

import pytest
from click.testing import CliRunner

from ablstream.cli.main import main
from ablstream.demo import sample_stream
from ablstream.text.erased import Erased
from tests.engine.test_forgetting import bytes_in
from tests.forking import Daemon

NAMES = ("ostrow", "hale")


def answer(text, intent, slot):
    return {"text": text, "intent": intent, "slots": [{"start": 0, "end": 4, "name": slot}]}


def test_each_kind_of_erased_text_is_counted(open_engine):
    with open_engine() as engine:
        engine.learn([*sample_stream(300), *["call ostrow now"] * 12])
        engine.name(engine.publish().parse("call ostrow now").intent.id, "call")
        engine.new_class("people", ["ostrow", "ann ostrow", "hale"])
        engine.teach([{"text": "ring ostrow", "intent": "call"}])
        typical = sum("ostrow" in text for own in engine.edits.examples.values() for text in own)
        kept, erased = len(engine.versions()), engine.forget("ostrow")
        assert erased == 12 and json.dumps(erased) == "12" and typical
        counts = {"sentences": 12, "answers": 1, "typical_utterances": typical, "pins": 2}
        assert erased.to_dict()["erased"] == counts | {
            "removals": 0,
            "values": 0,
            "snapshots": kept,
        }
        assert erased.left == []
        assert engine.forget("ostrow").to_dict() == Erased().to_dict()


@pytest.mark.parametrize("form", ["{}_ostrow", "{}Ostrow"])
def test_names_are_reported_and_go_once_they_are_changed(open_engine, state, form):
    intent, slot, group, named = map(form.format, ["call", "verb", "kin", "fly"])
    with open_engine() as engine:
        engine.learn(sample_stream(300))
        label = next(iter(engine.publish().grammar.intents))
        engine.name(label, named)
        engine.new_class(group, ["hale"])
        engine.teach([answer("ring my doctor", intent, slot)])
        engine.teach([answer("ring my doctor now", "ostrowski", "verb")])
        assert engine.store.get("answers")[1]["guess"]["intent"] == intent
        left = engine.forget("ostrow").left
        assert [(entry["kind"], entry["name"]) for entry in left] == [
            ("intent", named),
            ("class", group),
            ("intent", intent),
            ("slot", slot),
        ]
        assert f"ablstream name {label} NAME" in left[0]["remedy"]
        engine.name(label, "fly")
        engine.name(group, "kin")
        engine.teach([answer("ring my doctor", "call", "verb")])
        erased = engine.forget("ostrow")
        assert erased.snapshots and not (erased or erased.left or erased.answers)
        assert len(engine.answers()) == 2
        assert not any(name.encode() in bytes_in(state) for name in (intent, slot, group, named))


def test_the_command_says_the_same_alone_and_through_a_daemon(open_engine, state):
    def forget(phrase):
        return CliRunner().invoke(main, ["forget", phrase, "--state", str(state)]).stdout

    with open_engine() as engine:
        engine.teach([{"text": f"ring {name}", "intent": f"call_{name}"} for name in NAMES])
        engine.teach([{"text": "ring my doctor", "intent": "call_ostrow_hale"}])
        engine.new_class("people", NAMES)
    alone = forget("ostrow")
    with Daemon(state):
        served = forget("hale")
    for said in (alone, served):
        assert "Erased 1 taught answer.\nErased 1 pin.\n" in said
        assert said.count("Left:") == 1
        assert "the intent name 'call_ostrow_hale'. Change it with `ablstream rename" in said
