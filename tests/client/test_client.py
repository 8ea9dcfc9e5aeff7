import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import httpx
import pytest

from ablstream import limits
from ablstream.client import Client
from ablstream.errors import DaemonError, NoSnapshotError
from tests.processes import wait_until
from tests.serve.served import TOKENS, class_of, serving, trips


@pytest.fixture
def served():
    with serving() as served:
        yield served


@pytest.fixture
def client(served):
    with Client(served.url) as client:
        yield client


def test_importing_the_client_imports_no_numba():
    check = "import sys, ablstream.client; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_feeding_in_many_requests_counts_each_text_once(client):
    texts = [*trips() * 100, "", "x" * 20_000_000, "\ud800", "line\nbreak"]
    for _ in range(2):
        receipt = client.add(iter(texts), key="monday")
        assert (receipt.accepted, receipt.skipped) == (7201, 1)
        assert [r[:2] for r in receipt.rejections] == [(7201, "too_large"), (7202, "invalid_utf8")]
    assert client.add("fly to rome").accepted == 1
    assert client.status()["sentences"] == 7202
    assert client.phrase("rome")["count"] == 1201


def test_a_lost_answer_is_asked_for_again_and_counted_once(client, monkeypatch):
    send = httpx.HTTPTransport.handle_request

    def lose_answer(transport, request):
        monkeypatch.undo()
        send(transport, request).close()
        raise httpx.ReadError("connection reset")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lose_answer)
    assert client.add(["hello"]).accepted == client.status()["sentences"] == 1


def test_feeding_waits_out_back_pressure(served, client, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING_BYTES", 0)
    with ThreadPoolExecutor(1) as threads:
        receipt = threads.submit(client.add, ["hello"])
        wait_until(lambda: 'status="429"' in served.http.get("/metrics").text)
        monkeypatch.undo()
        assert receipt.result().accepted == 1


def test_pulling(served, client):
    with pytest.raises(NoSnapshotError, match="no snapshot yet"):
        client.snapshot()
    served.learn(trips())
    assert client.snapshot() is client.snapshot()
    served.learn(trips(["lima"]))
    assert [client.snapshot(v).version for v in (None, 1)] == [2, 1]
    assert client.versions() == [1, 2]
    with Client(f"{served.url}/v1/snapshots/1?format=json") as first:
        assert first.snapshot().version == 1


def test_generating_and_what_is_not_accepted(served, client):
    snapshot = served.learn(trips())
    drawn = client.generate(20, seed=3)
    assert (len(drawn), drawn) == (20, client.generate(20, seed=3))
    assert all(snapshot.parse(text).accepted for text in drawn)
    assert client.uncovered()["coverage"] == pytest.approx(snapshot.coverage, abs=0.001)


def test_the_engine_reads_snapshots_as_the_client_does(served, client):
    served.learn(trips())
    served.learn(trips(["lima"]))
    texts = ["Fly to Lima on Monday", "", "qqq zzz"]
    for call, *arguments in [
        *[
            ("versions",),
            ("intents", 1),
            ("topics",),
            ("topics", 1, 1),
            ("uncovered",),
            ("diff",),
            ("diff", 2, 1),
        ],
        *[("generate", 5, 1), ("generate", 5, 1, 1, True), ("export", "jsgf", 1)],
        *[("parse", texts, name) for name in ("json", "brackets", "abl", "rasa")],
    ]:
        own, asked = (getattr(each, call)(*arguments) for each in (served.engine, client))
        assert (own if type(own) is bytes else json.loads(json.dumps(own))) == asked, call


def test_a_snapshot_file_on_a_plain_web_server(served, tmp_path):
    (tmp_path / "grammar.json").write_bytes(served.learn(trips()).to_json())
    tokens = set()

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            tokens.add(self.headers["Authorization"])

    with HTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as files:
        Thread(target=files.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{files.server_port}"
        with (
            Client(f"{url}/grammar.json?signed=1", "secret") as client,
            client.follow() as follower,
        ):
            assert client.snapshot() is client.snapshot()
            assert client.snapshot().version == follower.snapshot.version == 1
        assert tokens == {None}
        with pytest.raises(DaemonError, match="Is it an ablstream daemon"):
            Client(url).snapshot()
        files.shutdown()


def test_edits_and_their_undoing(client):
    client.add(trips())
    assert client.publish() == client.publish() == 1
    city = class_of(client.snapshot(), "rome")
    client.name(city, "city")
    client.pin("Quito", city)
    edited = client.snapshot(client.block("oslo")).grammar.classes[city]
    assert (edited.name, "quito" in edited.members, "oslo" in edited.members) == (
        "city",
        True,
        False,
    )
    assert client.edits() == {
        "names": {city: "city"},
        "pins": {"quito": city},
        "blocks": ["oslo"],
        "removals": {},
        "hidden_blocks": 0,
    }
    client.unname(city)
    client.unpin("quito")
    client.unblock("oslo")
    assert not any(client.edits().values())
    client.hold(1)
    assert client.snapshot().version == 1
    client.release()
    assert client.forget("cairo") == 12
    with pytest.raises(DaemonError, match=r"400.*x9999"):
        client.name("x9999", "city")


def test_errors_name_their_cause_and_no_secret():
    with serving(**TOKENS) as served:
        with Client(served.url) as client, pytest.raises(DaemonError, match="the read token"):
            client.status()
        with Client(served.url, TOKENS["read_token"]) as client:
            assert client.status()["sentences"] == 0
            with pytest.raises(DaemonError, match="feed token, not the read token"):
                client.add("hello")
    with pytest.raises(DaemonError, match=f"Cannot reach the daemon at {served.url}:"):
        Client(served.url.replace("//", "//me:secret@")).status()
    with pytest.raises(DaemonError, match="looks like"):
        Client("ftp://localhost")


def test_a_follower_keeps_a_whole_snapshot_through_a_restart(tmp_path):
    with serving(state=tmp_path) as first:
        client = Client(first.url)
        follower = client.follow()
        snapshots = iter(follower)
        first.learn(trips())
        assert next(snapshots).version == 1
    wait_until(lambda: follower.problem)
    assert follower.snapshot.parse("fly to rome on monday").accepted
    with serving(state=tmp_path, listen=first.url.removeprefix("http://")) as second:
        second.learn(trips(["lima"]))
        assert next(snapshots).version == follower.snapshot.version == 2
        assert follower.problem is None
        follower.close()
        assert list(snapshots) == []
    client.close()
