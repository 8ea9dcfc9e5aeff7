import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ablstream.cli.main import main


def run(*arguments, status=0):
    result = CliRunner().invoke(main, arguments, env={"ABLSTREAM_STATE": "state"})
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.fixture(autouse=True)
def sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("demo", "--files", ".")


def test_from_a_log_to_a_tested_assistant():
    run("learn", "log.txt")
    assert "200 answers" in run("teach", "answers.jsonl")
    assert "Slot F1" in run("test", "test.jsonl", "--fail-under", "50")
    assert "wholly right" in run("test", "test.jsonl", "--fail-under", "100", status=1)

    Path("next.jsonl").write_text(run("suggest", "-n", "5", "--format", "json"))
    assert "205 answers" in run("teach", "next.jsonl")
    answers = list(map(json.loads, run("answers").splitlines()))
    assert answers[:200] == list(map(json.loads, Path("answers.jsonl").read_text().splitlines()))
    Path("nlu.yml").write_text(run("answers", "--format", "rasa"))
    assert json.loads(run("test", "nlu.yml", "--format", "json"))["exact"] == 100

    Path("bad.jsonl").write_text('{"text": "hi", "intent": "greet"}\n{"text": "bye"}\n')
    assert "bad.jsonl: line 2: " in run("teach", "bad.jsonl", status=1)
    run("answers", "--withdraw", answers[0]["text"])
    assert len(run("answers", "--format", "text").splitlines()) == 204
    Path("rare.jsonl").write_text('{"text": "call xanthe", "intent": "call"}')
    run("teach", "rare.jsonl")
    assert "Erased 1 taught answer." in run("forget", "xanthe")


def test_the_demo_ends_with_an_intent_and_its_slots_and_overwrites_nothing():
    assert [line.split(None, 1) for line in run("demo").splitlines()[-4:]] == [
        ["intent", "book_flight"],
        ["origin", "Oslo"],
        ["destination", "New York"],
        ["day", "next Friday"],
    ]
    assert "already has log.txt" in run("demo", "--files", ".", status=1)
