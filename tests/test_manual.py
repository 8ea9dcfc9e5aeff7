"""The README and the manual: their examples run, and their links lead somewhere."""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from ablstream import Engine, Settings
from ablstream.demo import sample_stream
from tests.brokers import free_port, kafka  # noqa: F401
from tests.processes import PATIENCE, Daemon

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need the benchmarks' data, a container engine, a cluster, root, or half an hour.
NOT_RUN = re.compile(r"\bDATA\b|^(docker|kubectl|sudo) |soak 1000", re.MULTILINE)


def examples(page):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in blocks if not NOT_RUN.search(code)]


# tests/export/test_recipes.py runs the recipes, with the audio that one of them needs.
RUN = [page for page in PAGES if examples(page) and page.name != "recipes.md"]


@pytest.mark.parametrize("page", RUN, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, request):
    address = f"127.0.0.1:{free_port()}"
    script = "\n".join(
        code if language == "sh" else f"python - <<'EXAMPLE'\n{code}EXAMPLE"
        for language, code in examples(page)
    ).replace("127.0.0.1:8642", address)
    (tmp_path / "bin").symlink_to(ROOT / "bin")
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "ABLSTREAM_LISTEN": address,
    }
    options = {"cwd": tmp_path, "env": os.environ | variables}
    with ExitStack() as running:
        if "bin/kafka" in script:
            options["env"]["KAFKA_DIR"] = str(request.getfixturevalue("kafka").folder)
        elif "--state state" in script:
            with Engine(Settings(state=tmp_path / "state")) as engine:
                engine.learn(sample_stream(500))
                engine.publish()
        if "Client(" in script:
            running.enter_context(Daemon(tmp_path / "served", "--listen", address))
        shell = subprocess.Popen(["bash", "-ec", script], start_new_session=True, **options)
        try:
            assert shell.wait(2 * PATIENCE) == 0
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_figures_are_filled_in(page):
    text = page.read_text()
    assert not re.search(r"-->\s*<!-- end", text)
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)  # a slot's markup looks like a link
    for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
