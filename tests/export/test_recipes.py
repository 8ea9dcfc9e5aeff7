"""The shell and Python blocks of docs/recipes.md, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest

from ablstream import Engine, Settings

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "recipes.md").read_text("utf-8")
RECIPES = dict(section.split("\n", 1) for section in PAGE.split("\n## ")[1:])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    with Engine(Settings(state=folder / "state")) as engine:
        engine.learn([f"fly to {city}" for city in ("rome", "paris", "san diego")] * 12)
        classes = engine.publish().grammar.classes
        engine.name(next(label for label in classes if "rome" in classes[label].members), "city")
        engine.name("i1", "book_flight")
    return folder


def follow(recipe, folder):
    """Gives the names that its Python defined."""
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    command = 'ablstream() { python -m ablstream "$@"; }\n'
    names = {}
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", RECIPES[recipe], re.DOTALL):
        if language == "sh":
            subprocess.run(["sh", "-ec", command + code], cwd=folder, env=environment, check=True)
        else:
            with chdir(folder):
                exec(code, names)
    return names


def test_a_bot(folder):
    follow("From a log to a bot", folder)
    with Engine(Settings(state=folder / "bot")) as engine:
        parsed = engine.snapshot().parse("Turn off the desk lamp")
    assert (parsed.accepted, parsed.intent.name) == (True, "HassTurnOff")
    assert [(slot.name, slot.text) for slot in parsed.slots] == [("name", "desk lamp")]


def test_home_assistant(folder):
    result = follow("Sentences for Home Assistant", folder)["result"]
    assert (result.intent.name, result.entities["city"].value) == ("book_flight", "rome")


def test_rasa(folder):
    follow("Training data for Rasa", folder)
    assert "- fly to [rome](city)" in (folder / "data" / "learned.yml").read_text()
    assert "- Fly to [Paris](city)!" in (folder / "data" / "log.yml").read_text()


@pytest.mark.skipif(not shutil.which("flite"), reason="flite is needed to speak a request")
def test_pocketsphinx(folder):
    speak = ["flite", "-voice", "slt", "-t", "fly to san diego", "-o", "request.wav"]
    subprocess.run(speak, cwd=folder, check=True)
    assert follow("PocketSphinx", folder)["decoder"].hyp().hypstr == "fly to san diego"


def test_gbnf(folder):
    allowed = follow("A language model with GBNF", folder)["allowed"]
    assert bytes(byte for byte in range(256) if allowed[byte // 8] >> byte % 8 & 1) == b"prs"
