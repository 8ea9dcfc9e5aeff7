"""`ablstream serve`, as a process of its own."""

import re
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from wyoming.asr import Transcript
from wyoming.event import read_event, write_event

from ablstream import Engine, Settings, Snapshot
from ablstream.grammar.values.model import Values
from ablstream.scale.message_topic import SNAPSHOT, MessageTopic
from tests.brokers import free_port, kafka  # noqa: F401
from tests.processes import ABLSTREAM, Replica, ablstream
from tests.serve.home import answers
from tests.serve.served import TOKENS, bearer, scrape, serving


@pytest.fixture(scope="module")
def snapshots():
    """By the name that each gives to a flight."""
    with Engine() as engine:
        first = engine.teach(answers()).to_bytes()
        return {"book_flight": first, "fly": engine.rename("book_flight", "fly").to_bytes()}


@pytest.fixture
def file(tmp_path, snapshots):
    (tmp_path / "grammar.msgpack").write_bytes(snapshots["book_flight"])
    return tmp_path / "grammar.msgpack"


def flight(replica):
    response = replica.http.post("/model/parse", json={"text": "fly from oslo to rome"})
    return response.raise_for_status().json()["intent"]["name"]


def wait_for_problem(replica, cause):
    replica.wait_for(lambda: cause in (replica.status()["sources"][0]["problem"] or "none"))


def test_no_request_is_dropped_while_a_file_is_damaged_removed_and_replaced(file, snapshots):
    done, seen = threading.Event(), set()

    def ask():
        while not done.wait(0.002):
            seen.add(flight(replica))

    with Replica(file) as replica, ThreadPoolExecutor() as threads:
        asking = threads.submit(ask)
        try:
            file.write_bytes(snapshots["fly"][:-50])
            wait_for_problem(replica, "not a whole snapshot")
            assert scrape(replica)["source_up", str(file)] == 0
            assert replica.http.get("/readyz").status_code == 200
            file.unlink()
            wait_for_problem(replica, "No such file")
            assert seen == {"book_flight"}
            file.with_name("new").write_bytes(snapshots["fly"])
            file.with_name("new").rename(file)
            replica.wait_for(lambda: "fly" in seen)
            wait_for_problem(replica, "none")
        finally:
            done.set()
        asking.result()
        assert replica.http.post("/v1/parse", content="fly from oslo").json()["tokens"]
        assert scrape(replica)["snapshot_version",] == Snapshot.load(file).version
        replica.process.send_signal(signal.SIGTERM)
        assert replica.process.wait(30) == 0
        assert "Traceback" not in replica.log


def test_it_imports_no_learner_and_can_only_parse(file):
    command = [ABLSTREAM[0], "-X", "importtime", *ABLSTREAM[1:]]
    with Replica(file, "--wyoming", "127.0.0.1:0", command=command) as replica:
        assert flight(replica) == "book_flight"
        assert replica.http.post("/v1/sentences", content="hi").status_code == 404
        assert replica.http.post("/v1/parse?version=7", content="hi").status_code == 404
        assert " ablstream.grammar.parse" in replica.log
        assert " ablstream.learn" not in replica.log
        assert " ablstream.trees" not in replica.log


def test_slots_carry_their_values_and_types_are_ready_before_the_first_request(file):
    values = Values({"city": {"OSL": ["oslo"]}}, types={"guests": ("number", "en")})
    file.write_bytes(replace(Snapshot.load(file), values=values).to_bytes())
    command = [ABLSTREAM[0], "-X", "importtime", *ABLSTREAM[1:]]
    with Replica(file, "--wyoming", "127.0.0.1:0", command=command) as replica:
        assert " babel.numbers" in replica.log
        text = "Fly from Oslo to Rome"
        entities = replica.http.post("/model/parse", json={"text": text}).json()["entities"]
        assert [entity["value"] for entity in entities] == ["OSL", "Rome"]
        port = int(re.search(r"tcp://.*:(\d+)", replica.log)[1])
        with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rwb") as stream:
            write_event(Transcript(text).event(), stream)
            assert read_event(stream).data["entities"][0] == {"name": "city_origin", "value": "OSL"}


def test_it_waits_for_a_daemon_follows_it_and_outlives_it():
    listen = f"127.0.0.1:{free_port()}"
    with Replica(f"http://{listen}", "--read-token", TOKENS["read_token"]) as replica:
        assert replica.http.post("/v1/parse", content="hi").status_code == 401
        replica.http.headers.update(bearer("read"))
        wait_for_problem(replica, "Cannot reach")
        assert replica.http.get("/healthz").status_code == 200
        response = replica.http.get("/readyz")
        assert (response.status_code, "Cannot reach" in response.text) == (503, True)
        with serving(listen=listen, **TOKENS) as daemon:
            first = daemon.engine.teach(answers())
            replica.wait_for_status(ready=True)
            daemon.engine.rename("book_flight", "fly")
            replica.wait_for(lambda: flight(replica) == "fly")
            daemon.engine.hold(first.version)
            replica.wait_for(lambda: flight(replica) == "book_flight")
        wait_for_problem(replica, "Cannot reach")
        assert flight(replica) == "book_flight"


def test_it_follows_a_file_on_a_web_server_which_gets_no_token(file, snapshots):
    tokens = set()

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            tokens.add(self.headers["Authorization"])

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=file.parent)) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{web.server_port}/{file.name}"
        with Replica(url, "--read-token", TOKENS["read_token"]) as replica:
            replica.http.headers.update(bearer("read"))
            replica.wait_for_status(ready=True)
            file.write_bytes(snapshots["fly"])
            replica.wait_for(lambda: flight(replica) == "fly")
        web.shutdown()
    assert tokens == {None}


def test_it_follows_a_topic(kafka, snapshots):  # noqa: F811
    url = kafka.url("replica-grammar")
    topic = MessageTopic(url, Settings())
    with Replica(url) as replica:
        topic.send(SNAPSHOT, snapshots["book_flight"])
        replica.wait_for_status(ready=True)
        topic.send(SNAPSHOT, b"damaged")
        wait_for_problem(replica, "not a whole snapshot")
        assert flight(replica) == "book_flight"
        topic.send(SNAPSHOT, snapshots["fly"])
        replica.wait_for(lambda: flight(replica) == "fly")


def test_what_it_cannot_start_with_is_explained(file, tmp_path):
    def complaint(spec, listen="127.0.0.1:0"):
        return ablstream("serve", "--snapshot", spec, "--listen", listen, check=False).stderr

    assert "No such file" in complaint(tmp_path / "missing")
    assert "not a whole snapshot" in complaint(shutil.copy(__file__, tmp_path))
    assert "Set ABLSTREAM_READ_TOKEN." in complaint(file, "0.0.0.0:0")
