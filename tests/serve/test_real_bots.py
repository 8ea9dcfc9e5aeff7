"""Home Assistant and Rasa themselves. Each needs a Python of its own, which a variable names."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.processes import PATIENCE, wait_until
from tests.serve.home import answers
from tests.serve.served import TOKENS, serving


def run(variable, script, *arguments, cwd):
    python = os.environ.get(variable) or pytest.skip(f"needs {variable}")
    command = [python, Path(__file__).with_name(script), *map(str, arguments)]
    variables = {"PATH": os.environ["PATH"], "HOME": cwd, "RASA_TELEMETRY_ENABLED": "false"}
    done = subprocess.run(command, cwd=cwd, env=variables, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.splitlines()


@pytest.fixture
def home():
    with serving(wyoming="127.0.0.1:0", learn_parsed=True, **TOKENS) as served:
        served.engine.teach(answers())
        yield served


def test_home_assistant_switches_a_light(home, tmp_path):
    outcomes = {
        "Can you switch on the desk lamp": ["on", None],
        "Zebras hum quietly": ["on", "no_intent_match"],
        "Turn off the Desk Lamp!": ["off", None],
        "Fly from Oslo to Rome": ["off", "From Oslo to Rome"],
    }
    port = home.server.wyoming.url.rpartition(":")[2]
    lines = run(
        "HOME_ASSISTANT_PYTHON", "home_assistant.py", tmp_path, port, *outcomes, cwd=tmp_path
    )
    assert list(map(json.loads, lines)) == list(outcomes.values())


def test_a_rasa_bot_follows_its_rules(home, tmp_path):
    replies = {
        "Fly from Oslo to Rome": "None: from Oslo to Rome",
        '/book_flight{"name": "Ann"}': "Ann: from Oslo to Rome",
        "When do you close?": "Always",
        "Zebras hum quietly": "Sorry",
    }
    lines = run(
        "RASA_PYTHON", "rasa_bot.py", home.url, TOKENS["read_token"], *replies, cwd=tmp_path
    )
    assert json.loads(lines[-1]) == list(replies.values())
    wait_until(lambda: home.engine.status()["retained"] == 3)
    assert home.engine.forget_speaker("ann") == 3
