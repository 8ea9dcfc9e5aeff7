import os
import resource
import subprocess

import pytest
from click.testing import CliRunner

from ablstream import Engine, Settings, Snapshot, export_snapshot
from ablstream.cli.commands.export import export
from ablstream.errors import ExportError
from ablstream.export import FORMATS
from tests.processes import ABLSTREAM, ablstream


@pytest.fixture(scope="module")
def state(tmp_path_factory):
    folder = tmp_path_factory.mktemp("state")
    with Engine(Settings(state=folder)) as engine:
        places = ["málaga", "广州", "cape town", "bath", "york"]
        engine.learn([f"{how} to {place}" for how in ("sail", "ride") for place in places] * 12)
        named = engine.name(next(iter(engine.publish().grammar.intents)), "travel")
        (folder / "saved").write_bytes(named.to_bytes())
    return folder


def run(state, *arguments):
    return CliRunner().invoke(export, ["--state", *map(str, [state, *arguments])])


@pytest.mark.parametrize("format", FORMATS)
def test_the_file_goes_to_stdout_and_the_report_to_stderr(state, format):
    result = run(state, "--format", format)
    expected = export_snapshot(Snapshot.load(state / "saved"), format)
    assert result.stdout_bytes == expected.content
    assert result.stderr.startswith(f"{expected.report}\n")


@pytest.mark.parametrize("format", ["arpa", "gbnf", "hassil"])
def test_another_process_writes_the_same_bytes_in_any_locale(state, format):
    command = [*ABLSTREAM, "export", "--snapshot", state / "saved", "--format", format]
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONIOENCODING": "ascii"}
    done = subprocess.run(command, capture_output=True, check=True, env=environment)
    assert done.stdout == run(state, "--format", format).stdout_bytes


def test_a_suffix_names_the_format_unless_it_is_ambiguous(state, tmp_path):
    assert run(state, "-o", tmp_path / "a.gram").stdout == ""
    assert (tmp_path / "a.gram").read_text("utf-8").startswith("#JSGF")
    assert "Give --format" in str(run(state, "-o", tmp_path / "a.yaml").exception)


def test_a_link_and_its_files_mode_are_kept(state, tmp_path):
    (tmp_path / "real").touch(0o640)
    (tmp_path / "link").symlink_to("real")
    run(state, "-o", tmp_path / "link")
    assert Snapshot.load(tmp_path / "real").version == 2
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


def test_a_failed_write_leaves_the_old_file(state, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    (tmp_path / "a.json").write_text("old")
    arguments = ["--snapshot", state / "saved", "-o", tmp_path / "a.json"]
    done = ablstream("export", *arguments, check=False, preexec_fn=limit_files)
    assert done.returncode == 1 and "Cannot write" in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("format", "options", "cause"),
    [
        ("xml", {}, "Unknown format"),
        ("rasa", {"dictionary": "words"}, "is for jsgf, arpa, srgs"),
        ("srgs", {"language": 'en" x="'}, "not a language tag"),
        ("jsgf", {"templates": 0}, "from 1 to"),
    ],
)
def test_a_wrong_request_is_explained(state, format, options, cause):
    with pytest.raises(ExportError, match=cause):
        export_snapshot(Snapshot.load(state / "saved"), format, **options)
