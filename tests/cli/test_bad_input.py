"""Every place that takes a path or a body, given what it does not expect."""

import gzip
import shutil
import time
from pathlib import Path

import pytest

from ablstream.cli.main import main
from tests import processes
from tests.forking import Forked, ablstream
from tests.serve.served import serving, trips

ANSWER = '{"text": "fly to rome", "intent": "fly"}\n'
CONTENTS = {
    "empty": b"",
    "table.csv": b"said,intent\nfly to rome,fly\n",
    "broken.yml": b"nlu:\n- intent: fly\n  examples: [\n",
    "comma.json": f'{ANSWER}{{"text": "hi", "intent": "greet",}}\n'.encode(),
    "other.json": b'{"format": [], "version": null, "text": 7, "texts": [7], "phrase": {}}',
    "list.json": b"[null, 1e999, [[]]]",
    "deep.json": b"[" * 5000,
    "deep.toml": b"state = " + b"[" * 5000,
    "utf16.txt": ANSWER.encode("utf-16"),
    "picture.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "cut.gz": gzip.compress(ANSWER.encode())[:-12],
}
UNREADABLE = ["missing", "missing/below", "empty/below", "folder", "loop", "n" * 300, "caf\udce9"]
PATHS = [*CONTENTS, *UNREADABLE]

# {} stands for the path. A command's other arguments are good, so that it gets as far as it can.
WITH_STATE = [
    *("show", "generate", "diff", "uncovered", "export", "parse log.txt", "test good.jsonl"),
    *("status", "page", "suggest", "answers", "answers --withdraw hi", "backup copy", "release"),
    *("name i1 trip", "pin rome x1", "remove rome x1", "new-class city rome", "block rome"),
    *("forget rome", "hold 1", "rename fly go", "learn log.txt", "teach good.jsonl"),
    *("topics", "trends", "estimate", "skip hi", "values", "values city --type number"),
]
PLACES = [
    *(f"{command} --state {{}}" for command in WITH_STATE),
    *(f"{command} --snapshot {{}}" for command in WITH_STATE[:7]),
    *(f"{command} {{}} --state state" for command in ("learn", "parse", "teach", "test", "backup")),
    *(f"{command} {{}}" for command in ("align -a wm", "cluster", "select -s leaf", "evaluate")),
    *(f"{command} -i {{}}" for command in ("align -a wm", "cluster", "select -s leaf")),
    "align -a wm log.txt -o {}",
    "cluster good.abl -o {}",
    "select -s leaf good.abl -o {}",
    "evaluate good.mrg {}",
    "diff {} --state state",
    "diff 1 {} --state state",
    "teach {} --state new",
    "values city {} --state state",
    "topics --snapshot {}",
    "serve --listen 127.0.0.1:0 --snapshot {}",
    "status --config {}",
    *(f"{command} {{}} --state state" for command in ("show", "name i1", "answers --withdraw")),
    "demo --files {}",
    "demo --state empty/{}",
    "export --state state -f json -o {}",
    "export --state state -f jsgf --dictionary {}",
    "export --state state -f arpa --dictionary {}",
    "export --state state -f arpa --vocabulary {}",
]
DAEMON_PLACES = ["--state {}", "--state state --gate {}", "--state state --source {}"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    for name, content in CONTENTS.items():
        (folder / name).write_bytes(content)
    (folder / "folder").mkdir()
    (folder / "loop").symlink_to("loop")
    (folder / "log.txt").write_text("\n".join(trips()))
    (folder / "good.jsonl").write_text(ANSWER)
    (folder / "good.mrg").write_text("(S (V fly) (PP (P to) (N rome)))\n")
    ablstream("align", "-a", "wm", folder / "log.txt", "-o", folder / "good.abl")
    ablstream("learn", folder / "log.txt", "--state", folder / "state")
    return folder


@pytest.fixture(autouse=True)
def scratch(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "work", symlinks=True))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


def test_the_table_has_every_command():
    assert {place.split()[0] for place in PLACES} | {"run"} == set(main.commands)


@pytest.mark.parametrize("place", PLACES)
def test_no_path_gives_a_traceback(place):
    for path in PATHS:
        done = ablstream(*place.format(path).split(), check=False)  # raises what is not handled
        assert "Traceback" not in done.stderr, path
        assert not done.exit_code or "Error: " in done.stderr, path
        for made in ("missing", "new", "copy"):
            shutil.rmtree(made, ignore_errors=True)


@pytest.mark.soak
@pytest.mark.parametrize("path", ["empty", "folder", "caf\udce9"], ids=ascii)
def test_nor_to_the_encoder(path):
    """In a process of its own, as the hub's client reads HF_HUB_OFFLINE only once."""
    arguments = "learn", "log.txt", "--state", "new", "--encoder", f"./{path}"
    done = processes.ablstream(*arguments, check=False, errors="replace")
    assert done.returncode and "Error: " in done.stderr


@pytest.mark.parametrize("place", DAEMON_PLACES)
@pytest.mark.parametrize("path", ["empty", "picture.png", "missing", "folder"])
def test_nor_to_the_daemon(place, path):
    log, arguments = Path("log").resolve(), ["run", "--listen", "127.0.0.1:0"]
    with log.open("w") as stderr:
        daemon = Forked([*arguments, *place.format(path).split()], stderr)
    deadline = time.monotonic() + 60
    while daemon.wait(0.05) is None and "Ready" not in log.read_text():
        assert time.monotonic() < deadline
    if daemon.wait(0.2) is None:
        daemon.terminate()
    assert daemon.wait(30) == ("Error: " in log.read_text())
    assert "Traceback" not in log.read_text() and "died" not in log.read_text()


def test_no_body_breaks_an_endpoint():
    kinds = ["application/json", "application/msgpack", "application/yaml", "text/csv", None]
    with serving(state="state") as served:
        paths = served.http.get("/openapi.json").json()["paths"]
        posted = [path for path, methods in paths.items() if "post" in methods]
        assert {"/v1/answers", "/v1/edits/pin", "/v1/sentences"} <= set(posted)
        for path in posted:
            for name, content in CONTENTS.items():
                for kind in kinds:
                    headers = served.as_owner | ({"Content-Type": kind} if kind else {})
                    reply = served.http.post(path, content=content, headers=headers)
                    assert reply.status_code < 500, (path, name, kind)
                    assert reply.is_success or reply.json()["error"]


def test_nor_does_any_parameter():
    with serving(state="state") as served:
        for path, methods in served.http.get("/openapi.json").json()["paths"].items():
            for method, endpoint in methods.items():
                for name in {each["name"] for each in endpoint.get("parameters", ())} - {"wait"}:
                    for value in ("", "-1", "9" * 30, "nan", "../x", "\0"):
                        url = path.format(version=value.strip("\0") if name == "version" else 1)
                        reply = served.http.request(
                            method,
                            url,
                            params={name: value},
                            headers=served.as_owner,
                            content=ANSWER,
                        )
                        assert reply.status_code < 500, (path, name, value)


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("table.csv", 'it has no column named "text"'),
        ("broken.yml", "line 4: not YAML: expected the node content"),
        ("comma.json", "it is not valid JSON at line 2: a trailing comma"),
    ],
)
def test_a_file_of_answers_is_refused_with_its_name_line_and_cause(file, message):
    def refusal(*arguments):
        done = ablstream(arguments[0], file, *arguments[1:], check=False)
        assert done.exit_code == 1
        return done.stderr

    refusals = [refusal(command, "--state", "state") for command in ("teach", "test")]
    refusals.append(refusal("teach", "--state", "new"))
    with serving(state="state") as served:
        refusals.append(refusal("teach", "--url", served.url))
        refusals.append(refusal("test", "--snapshot", served.url))
        for path in ("/v1/answers", "/v1/test"):
            assert (
                served.http.post(path, content=CONTENTS[file]).json()["error"].startswith(message)
            )
    assert all(text.startswith(f"Error: {file}: ") and message in text for text in refusals)
    assert not Path("new").exists()
