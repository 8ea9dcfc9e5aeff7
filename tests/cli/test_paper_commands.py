import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from ablstream.cli.commands import paper
from ablstream.cli.main import main
from tests.abl.reference import PAIR

ALIGNED = (
    "Ze ziet Jan op het leuke feest @@@ (0,7,[0])(1,2,[1])(3,4,[2])(5,7,[3])\n"
    "Ze spreekt Jan in het geheim @@@ (0,6,[0])(1,2,[1])(3,4,[2])(5,6,[3])\n"
)
TREES = "".join(
    f"(S (VB {verb}) (NP (DT the) (NN {thing})) (PP (IN in) (NP (NNP Port) (NNP {city}))) (. .))\n"
    for verb in ("Find", "Book", "Rate")
    for thing in ("hotel", "ferry", "inn")
    for city in ("Said", "Louis", "Vila")
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def invoke(command, **files):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return CliRunner().invoke(main, command.split(), catch_exceptions=False)

    return invoke


def figures(result):
    return {row.pop("method"): row for row in json.loads(result.stdout)["results"]}


def test_the_phases_pipe_into_each_other():
    data = "\ufeff# the pair\r\n" + "\r\n\r\n".join(PAIR)
    for command in ("align -a wm", "cluster", "select -s branch"):
        product = [sys.executable, "-m", "ablstream", *command.split()]
        data = subprocess.check_output(product, input=data, encoding="utf-8")
    assert data == "# the pair\n" + ALIGNED


def test_files_and_empty_hypotheses(run, tmp_path):
    assert "(1,1," in run("align -a wm text", text="a b\na x b\n").stdout
    expected = "a b @@@ (0,2,[0])\na x b @@@ (0,3,[0])(1,2,[1])\n"
    assert run("align -a wm -e -i text").stdout == expected
    for command in ("cluster", "select -s leaf"):
        run("align -a wm -i text -o out")
        assert run(f"{command} -e -i out -o out").stdout == ""
        assert (tmp_path / "out").read_text() == expected


def test_marks_of_the_format_can_be_words(run):
    expected = " #1 Hit @@@ (0,2,[0])(0,1,[1])\n@@@ Hit @@@ (0,2,[0])(0,1,[1])\n"
    assert run("align -a wm text", text=" #1 Hit\n@@@ Hit\n").stdout == expected
    assert run("select -s first aligned", aligned=expected).stdout == expected
    assert run("align -a wm aligned").stdout == expected


def test_a_cell_that_starts_with_a_hash_is_no_comment(run):
    result = run("align -a st1 rows.csv", **{"rows.csv": "id,text\n1,#1 Hit\n"})
    assert result.stdout == " #1 Hit @@@ (0,2,[0])\n"


def test_only_edit_distance_warns_of_a_large_file(run, monkeypatch):
    assert "quadratic" not in run("align -a wm text", text="a b\na c\nb c\n").stderr
    monkeypatch.setattr(paper, "MANY_SENTENCES", 3)
    assert "quadratic" in run("align -a wb text").stderr
    assert "quadratic" not in run("align -a st4 text").stderr


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("align -a st1 bad -o out", b"a b\nc d\n\xff\n", "bad, line 3: not valid in its encoding"),
        ("align -a st1 bad -o out", "ok\n" + "a " * 2001, "bad, line 2: more than 2,000 words"),
        ("cluster bad -o out", "just words\n", "bad, line 1: no @@@"),
        ("select -s leaf bad -o out", b"a @@@ (0,1,[0])\n\xff @@@\n", "bad, line 2: not UTF-8"),
        ("cluster missing -o out", "", "cannot read missing"),
        ("evaluate bad", "(S a b)\n(S (NP c)\n", "bad, line 2: the tree"),
    ],
    ids=range(6),
)
def test_bad_input_is_named_and_nothing_is_written(run, tmp_path, command, content, message):
    result = run(command, bad=content)
    assert result.exit_code == 1
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_a_method_scores_as_its_piped_output_does(run):
    by_name = figures(run("evaluate trees -a wm -s leaf --json", trees=TREES))
    assert list(by_name) == ["wm + leaf", "default", "left-branching", "right-branching"]
    assert by_name["right-branching"]["recall"] == pytest.approx(200 / 3)
    run("align -a wm words -o aligned", words=run("evaluate trees --words").stdout)
    run("select -s leaf aligned -o selected")
    before, after = (figures(run(f"evaluate trees {f} --json")) for f in ("aligned", "selected"))
    assert by_name["wm + leaf"] == {
        **after["brackets"],
        "recall_bound": before["brackets"]["recall"],
        "removed": 100 - before["brackets"]["precision"],
    }


def test_a_treebank_matches_itself(run):
    row = run("evaluate trees trees", trees=TREES).stdout.splitlines()[1]
    assert row.split() == ["brackets", "100.0", "100.0", "100.0", "100.0", "100.0", "0.0"]


def test_the_default_is_what_learn_and_parse_give(run):
    default = figures(run("evaluate trees --json", trees=TREES))["default"]
    run("learn words --state state", words=run("evaluate trees --words").stdout)
    for name in ("json", "brackets", "abl"):
        parsed = run(f"parse words --state state --format {name}").stdout
        found = figures(run("evaluate trees parsed --json", parsed=parsed))["brackets"]
        assert found["sentence_f1"] == default["sentence_f1"]
