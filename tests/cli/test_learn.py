import json
import os
import subprocess
import sys

import pytest

from ablstream.demo import sample_stream
from tests import processes
from tests.forking import ablstream, stored_status


@pytest.fixture
def corpus(tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text("\n".join(sample_stream(300)) + "\n")
    return path


def test_learning_again_adds_only_what_is_new(corpus, tmp_path):
    state = tmp_path / "state"
    ablstream("learn", corpus, "--state", state)
    assert ablstream("learn", corpus, "--state", state).stdout.startswith("0 new")
    assert stored_status(state)["snapshot"] == 1
    with corpus.open("ab") as file:
        file.write(b"one more\nbad \xff byte\n")
    assert "record 302" in ablstream("learn", corpus, "--state", state).stderr
    wanted = {"sentences": 301, "retained": 301, "rejected": 1, "snapshot": 2}
    assert wanted.items() <= stored_status(state).items()
    assert "1 invalid_utf8" in ablstream("status", "--state", state).stdout


def test_fresh_states_give_the_same_grammar_from_state_or_file(corpus, tmp_path):
    exports = []
    for name in ("1", "2"):
        processes.ablstream(
            "learn", corpus, "--state", tmp_path / name, env=os.environ | {"PYTHONHASHSEED": name}
        )
        exports.append(ablstream("export", "--state", tmp_path / name, "--format", "json").stdout)
    assert exports[0] == exports[1]
    (saved := tmp_path / "saved.json").write_text(exports[0])
    from_state = ablstream("parse", corpus, "--state", tmp_path / "1", "--format", "json").stdout
    assert ablstream("parse", corpus, "--snapshot", saved, "--format", "json").stdout == from_state


def test_edits_without_a_daemon(tmp_path):
    state = ["--state", tmp_path / "state"]
    processes.ablstream("learn", "-", *state, input="fly to rome\nfly to oslo\nfly to lima\n" * 10)

    def classes():
        return json.loads(ablstream("export", "--format", "json", *state).stdout)["classes"]

    [city] = [label for label, entry in classes().items() if "rome" in entry["members"]]
    ablstream("name", city, "city", *state)
    assert "Erased 10 sentences" in ablstream("forget", "lima", *state).stdout
    assert (classes()[city]["name"], set(classes()[city]["members"])) == ("city", {"rome", "oslo"})
    assert "no snapshot 1" in ablstream("hold", 1, *state, check=False).stderr
    assert "no state" in ablstream("block", "x", "--state", tmp_path / "typo", check=False).stderr
    assert not (tmp_path / "typo").exists()


def test_a_flag_outranks_a_variable_which_outranks_the_file(tmp_path):
    config = tmp_path / "settings.toml"
    config.write_bytes(
        b'\xef\xbb\xbfState = "from-file"\r\nmemory-mb = 600\r\nsource = "a.log"\r\n'
    )

    def looked_in(*flags, **variables):
        command = ["status", "--config", config, *flags]
        return ablstream(*command, check=False, env=variables).stderr

    assert "from-file" in looked_in()
    assert "from-variable" in looked_in(ABLSTREAM_STATE="from-variable")
    assert "from-flag" in looked_in("--state", "from-flag", ABLSTREAM_STATE="from-variable")
    config.write_text("stat = 1")
    assert "unknown setting, 'stat'" in looked_in()


def test_help_and_status_import_nothing_heavy(tmp_path):
    for arguments in (["--help"], ["status", "--state", tmp_path]):
        command = [sys.executable, "-X", "importtime", "-m", "ablstream", *arguments]
        imported = subprocess.run(command, capture_output=True, text=True).stderr
        assert "click" in imported
        assert "numba" not in imported and "numpy" not in imported
