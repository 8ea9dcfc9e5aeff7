import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from ablstream.cli.commands.grammar import generate, show
from ablstream.config import Settings
from ablstream.engine.engine import Engine
from ablstream.text.batch import Batch

CITIES = ["rome", "oslo", "new york", "[bold]\x1b[2j"]


def state_of(folder, lines):
    with Engine(Settings(state=folder, tokenizer="whitespace")) as engine:
        engine.add(Batch(lines))
        classes = engine.publish().grammar.classes
        for label in (label for label, entry in classes.items() if "rome" in entry.members):
            engine.name(label, "city")
    return folder


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    return state_of(tmp_path_factory.mktemp("state"), [f"fly to {city}" for city in CITIES] * 10)


def run(command, state, *arguments):
    done = CliRunner().invoke(command, [*arguments, "--state", str(state)], catch_exceptions=False)
    assert "\x1b[2j" not in done.output
    return done.output


def test_show_has_intents_rules_and_slots(state):
    screen = run(show, state)
    assert re.search(
        r'100.0%  t1: "fly to"\n(.*\n)+ 100.0%  i1: "fly to"\n +fly to {city}\n', screen
    )
    assert "city  [bold]\\x1b[2j, new york, oslo, rome" in screen


def test_show_lists_a_class_by_its_name(state):
    assert "10  new york" in run(show, state, "city")


def test_show_gives_one_intent_by_its_id(state):
    screen = run(show, state, "i1")
    assert screen.startswith("i1: 40 utterances, 100.0% of the stream; about 0 unfamiliar.")
    assert "40  fly to {city}" in screen and "  fly to new york" in screen


def test_show_has_the_templates_of_format_1():
    saved = Path(__file__).parents[1] / "store" / "format-1" / "snapshot.msgpack"
    screen = CliRunner().invoke(show, ["--snapshot", str(saved)]).output
    assert "x1__city" in screen and "fly to {city}" in screen


def test_show_says_why_a_small_stream_has_nothing(tmp_path):
    assert "Nothing to show yet" in run(show, state_of(tmp_path, ["said once"]))


@pytest.mark.parametrize("flags", [(), ("--templates",), ("--graph",)])
def test_generate_prints_utterances(state, flags):
    lines = run(generate, state, "-n", "50", *flags).splitlines()
    assert len(lines) == 50
    assert {"fly to rome", "fly to new york"} < set(lines)
