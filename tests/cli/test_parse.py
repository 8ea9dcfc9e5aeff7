import gzip
import re
import subprocess
import sys
from pathlib import Path

import orjson
import pytest
from click.testing import CliRunner
from nltk import Tree

from ablstream import Snapshot
from ablstream.cli.main import main
from ablstream.text.rasa import read_rasa
from tests.brackets.streams import requests
from tests.processes import ablstream

INPUT = b"Book a ferry to Rome on Friday\r\n\r\nbad \xff\r\nbus"
FORMAT_1 = Path(__file__).parents[1] / "store/format-1/snapshot.msgpack"
STDIN = {"input": INPUT.decode("latin-1"), "encoding": "latin-1"}  # the same bytes


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    state = tmp_path_factory.mktemp("parse") / "state"
    ablstream("learn", "-", "--state", state, input="\n".join(requests(600)))
    return state


@pytest.fixture(scope="module")
def parsed(state):
    return ablstream("parse", "--state", state, "--format", "json", **STDIN)


def test_each_line_gets_an_object_and_a_rejected_one_is_explained(parsed):
    good, blank, bad, last = map(orjson.loads, parsed.stdout.splitlines())
    assert good["accepted"]
    assert 0.5 <= good["score"] <= 1
    assert list(good["intent"]) == ["id", "name", "confidence"]
    assert good["brackets"][0] == [0, 7, "s"]
    assert blank == {"tokens": [], "brackets": [], "phrases": [], "slots": []} | {
        "alternatives": [],
        "intent": None,
        "score": 0.0,
        "accepted": False,
    }
    assert bad["error"].startswith("invalid_utf8")
    assert last["tokens"] == ["bus"]
    assert "stdin, record 3: invalid_utf8" in parsed.stderr
    assert parsed.returncode == 0


def test_a_file_and_a_snapshot_give_the_same_output(state, parsed, tmp_path):
    snapshot, file = tmp_path / "snapshot.json", tmp_path / "input.txt.gz"
    file.write_bytes(gzip.compress(b"\xef\xbb\xbf" + INPUT))
    ablstream("export", "--state", state, "-o", snapshot)
    assert ablstream("parse", file, "--snapshot", snapshot).stdout == parsed.stdout


def test_the_other_formats_hold_the_same_tree(state, parsed):
    analysis = orjson.loads(parsed.stdout.splitlines()[0])
    brackets, abl = (
        ablstream("parse", "--state", state, "-f", format, **STDIN).stdout.splitlines()
        for format in ("brackets", "abl")
    )
    assert brackets[1:] == ["", "", "(s bus)"]
    subtrees = [(each.label(), each.leaves()) for each in Tree.fromstring(brackets[0]).subtrees()]
    assert subtrees == [(label, analysis["tokens"][i:j]) for i, j, label in analysis["brackets"]]
    assert abl[3] == "bus @@@ (0,1,[0])"
    spans = [[int(i), int(j)] for i, j in re.findall(r"\((\d+),(\d+),", abl[0])]
    assert spans == [bracket[:2] for bracket in analysis["brackets"]]


def test_a_missing_file_is_named(state):
    result = ablstream("parse", "absent.txt", "--state", state, check=False)
    assert result.returncode == 1
    assert "absent.txt" in result.stderr


def test_rasa_data_holds_each_utterance_once_as_it_was_parsed(state, parsed, tmp_path):
    (file := tmp_path / "log.txt").write_bytes(INPUT + b"\n" + INPUT)
    result = CliRunner().invoke(main, ["parse", str(file), "--state", str(state), "-f", "rasa"])
    rows = {row["text"]: row for _, row in read_rasa(result.stdout)}
    # Each is alone in its intent, so it stands again with a full stop.
    assert result.stdout.count("    - ") == len(rows) == 2 * len({t.rstrip(".") for t in rows}) == 4
    row, analysis = (
        rows["Book a ferry to Rome on Friday"],
        orjson.loads(parsed.stdout.split("\n")[0]),
    )
    assert row["intent"] == analysis["intent"]["id"]
    assert [slot["start"] for slot in row["slots"]] == [slot["start"] for slot in analysis["slots"]]
    assert "record 3: invalid_utf8" in result.stderr


def test_a_snapshot_of_format_1_gives_no_intent_and_accepts_by_the_bigrams_of_its_graph():
    known = FORMAT_1.with_name("trips.txt").read_text().splitlines()[0]
    analyses = Snapshot.load(FORMAT_1).parser.parse([known, "zzz"])
    assert [(a.intent, a.accepted) for a in analyses] == [(None, True), (None, False)]
    result = CliRunner().invoke(main, ["parse", "--snapshot", str(FORMAT_1), "-f", "rasa"])
    assert (result.exit_code, "no intents" in result.stderr) == (1, True)


def test_showing_imports_no_numba_and_cached_parsing_none_of_its_compiler(state, parsed):
    def imports(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "ablstream", *arguments]
        log = subprocess.run([*command, "--state", state], capture_output=True, check=True, **STDIN)
        return {line.rpartition(" ")[2] for line in log.stderr.splitlines()}

    assert not {"numba", "scipy"} & imports("show")
    assert {"numba", "scipy.linalg"} & imports("parse") == {"numba"}
