import gzip
import re

import orjson
import pytest
from nltk import Tree

from tests.brackets.streams import requests
from tests.processes import ablstream

INPUT = b"Book a ferry to Rome on Friday\r\n\r\nbad \xff\r\nbus"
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
    assert good["brackets"][0] == [0, 7, "s"]
    assert blank == {"tokens": [], "brackets": [], "phrases": [], "slots": []} | {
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
