import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from ablstream.cli.main import main
from tests.forking import Daemon, ablstream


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


def write(name, *rows):
    Path(name).write_text("\n".join(map(json.dumps, rows)))
    return name


def test_only_teach_makes_a_state_and_only_from_a_good_file():
    greeting = {"text": "good day", "intent": "greet"}
    bad = write("bad.jsonl", greeting, greeting | {"intent": "part"})
    assert "bad.jsonl: line 2: line 1 has the same words" in run("teach", bad, status=1)
    for command in (["suggest"], ["answers", "--withdraw", "hi"], ["block", "hi"]):
        assert "There is no state" in run(*command, status=1)
    assert not Path("state").exists()
    good = write("good.jsonl", greeting, {"text": "call 202 555 0143", "intent": "call"})
    assert "Made a new state" in run("teach", good, "--no-mask")
    assert "0143" in run("answers")
    assert "Made" not in run("teach", good)


def test_a_rasa_project_is_taught_tested_and_renamed():
    Path("data").mkdir()
    Path("data/nlu.yml").write_text("nlu:\n- intent: hi\n  examples: |\n    - hey\n    - :)\n")
    Path("data/rules.yml").write_text("rules:\n- rule: greet\n")
    Path("more.csv").write_text("Query,Label\nto [Rome](city),fly\n")
    printed = run("teach", "data", "more.csv")
    assert "no word: 1 (data/nlu.yml: line 5)" in printed and "data/rules.yml" in printed
    assert json.loads(run("test", "data", "more.csv", "-f", "json"))["exact"] == 100
    assert "2 answers" in run("rename", "hi", "greet")
    assert run("answers", "-f", "text") == "hey  -> greet\nto [Rome](city)  -> fly\n"
    assert "No intent or slot is called 'hi'" in run("rename", "hi", "greet", status=1)


def test_an_assistant_that_acts_on_nothing_fails_its_test():
    run("learn", "log.txt")
    text = Path("log.txt").read_text().splitlines()[0]
    file = write("own.jsonl", {"text": text, "intent": "ask"})
    assert "0.0% are wholly right" in run("test", file, "--fail-under", "1", status=1)
    assert "         1    0.0%    0.0%  100.0%  ask" in run("test", file)
    run("test", write(file, {"text": text, "intent": "out_of_scope"}), "--fail-under", "100")


def test_answers_are_taught_listed_and_withdrawn_beside_a_daemon():
    given = [{"text": f"call {name}", "intent": "call"} for name in ("xanthe", "ysolde")]
    with Daemon(Path("state")) as daemon:
        assert "Too rare" not in run("teach", write("own.jsonl", *given), "--public")
        assert json.loads(run("answers").splitlines()[0]) == given[0] | {"public": True}
        assert "1 answer." in run("answers", "--withdraw", "call xanthe")
        assert "ablstream page" in run("answers", "--url", daemon.url, status=1)
        assert "Erased 1 taught answer." in run("forget", "ysolde", "--url", daemon.url)


def test_teach_says_how_many_answers_stay_out_of_exports():
    rare = {"text": "call xanthe now", "intent": "call"}
    file = write("own.jsonl", rare, {"text": "hello", "intent": "greet", "public": True})
    printed = run("teach", file)
    assert "rules and exports: 1 answer." in printed and "--public" in printed
    assert "xanthe" not in run("export", "--format", "rasa")
    assert "Too rare" not in run("teach", file, "--public")
    assert "call xanthe now" in run("export", "--format", "rasa")


def test_screens_show_names_that_have_no_traffic(tmp_path):
    answers = [{"text": "hello", "intent": "greet"}]
    answers.append({"text": "bye now", "intent": "leave", "public": True})
    (file := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, answers)))
    state = "--state", tmp_path / "new"
    ablstream("teach", file, *state)
    shown, changes = (ablstream(command, *state).stdout for command in ("show", "diff"))
    assert "0 sentences; 2 intents" in shown and "  greet\n" in shown and "bye now" in shown
    assert "+ greet: 0 utterances\n" in changes and "hello" not in shown + changes
