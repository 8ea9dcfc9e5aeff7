import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from ablstream.cli.main import main
from tests.engine.test_trends import NEWS, steady, with_news
from tests.serve.served import class_of, serving, trips

ESCAPE = "\x1b]0;title\x07"


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(state=tmp_path_factory.mktemp("state"), tokenizer="whitespace") as served:
        served.learn(trips())
        served.engine.name(class_of(served.learn(trips(["lima"])), "rome"), "city")
        served.learn(trips([ESCAPE]) + ["goodbye now"] * 10)
        yield served


def test_one_more_city_is_one_addition_however_the_versions_are_named(served, tmp_path):
    state, files = served.engine.settings.state, [tmp_path / "1", tmp_path / "2"]
    for file in files:
        file.write_bytes(served.engine.snapshots.read(int(file.name)))
    city = class_of(served.engine.snapshots.load(), "rome")
    expected = f"Snapshot 1 to 2: coverage 100.0% to 100.0%.\n\nNew members\n  + {city}: lima\n"
    assert run("diff", 1, 2, "--state", state) == expected
    assert run("diff", *files) == expected
    assert run("diff", files[0], "--snapshot", files[1]) == expected
    assert run("diff", 1, 2, "--snapshot", served.url) == expected
    assert run("diff", "--snapshot", f"{served.url}/v1/snapshots/2") == expected
    assert f"Lost members\n  - {city}: lima" in run("diff", 2, 1, "--state", state)
    assert "no name -> city" in run("diff", 2, 3, "--state", state)
    assert "No intent, rule, class or member" in run("diff", 2, 2, "--state", state)


def test_json_is_what_the_daemon_answers(served):
    for command in ("diff", "uncovered"):
        printed = run(command, "--json", "--state", served.engine.settings.state)
        assert json.loads(printed) == served.http.get(f"/v1/{command}").json()


def test_new_intents_and_classes_are_lost_the_other_way_round(served):
    forward, backward = (served.http.get(f"/v1/diff?{q}").json() for q in ("from=3", "from=4&to=3"))
    for part in ("intents", "classes"):
        assert forward[part]["new"]
        assert forward[part]["new"] == backward[part]["lost"]


def test_a_diff_opens_with_the_new_intents(served):
    lines = run("diff", "--snapshot", served.url).splitlines()
    assert lines[2].startswith("New intents: ")
    assert any("10 utterances about" in line and "goodbye" in line for line in lines[3:6])
    assert "New rules" not in lines and "Lost rules" not in lines


def test_control_characters_are_printed_as_text(served):
    printed = run("diff", "--snapshot", served.url)
    assert "\\x1b]0;title\\x07" in printed
    assert "\x1b" not in printed


def test_a_missing_version_is_explained(served):
    assert "no snapshot 9" in run("diff", 9, "--snapshot", served.url, status=1)
    assert "Cannot load 99" in run("diff", "9" * 5000, "--snapshot", served.url, status=1)
    assert "before version 1" in run("diff", "--snapshot", f"{served.url}/v1/snapshots/1", status=1)


def test_uncovered_lists_the_commonest_first(served, tmp_path):
    snapshot = served.engine.snapshots.load()
    label, first = next(iter(snapshot.grammar.intents.items()))
    intents = {label: replace(each, missed=0) for label, each in snapshot.grammar.intents.items()}
    intents[label] = replace(first, missed=53, keywords=("fly",))
    grammar, first = replace(snapshot.grammar, intents=intents), intents[label]
    uncovered = [("hi there", 1200), (ESCAPE, 11)]
    snapshot = replace(
        snapshot, grammar=grammar, coverage=0.5, uncovered=uncovered, classifier=None
    )
    (tmp_path / "grammar").write_bytes(snapshot.to_bytes())
    assert run("uncovered", "--snapshot", tmp_path / "grammar").splitlines() == [
        "Snapshot 4 finds 50.0% of 106 sentences familiar, and misses about 53.",
        "",
        "Missed, by intent",
        f"       53 of {first.uses:<7}  {label}: {', '.join(first.keywords[:5])}",
        "",
        "The commonest missed utterances",
        "    1,200  hi there",
        "       11  \\x1b]0;title\\x07",
    ]


def test_a_trend_cannot_command_the_terminal():
    with serving(tokenizer="whitespace") as served:
        served.learn(steady(4000))
        served.learn(with_news([text.replace("card", ESCAPE) for text in NEWS]))
        assert "my \\x1b]0;title\\x07 was" in run("trends", "--url", served.url)
