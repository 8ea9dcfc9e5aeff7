"""Clients that fall silent or go away cost the others nothing."""

import gc
import select
import socket
import time
from contextlib import ExitStack, suppress

import pytest
from fastapi import Request

from ablstream import limits
from ablstream.serve import service
from tests.forking import Daemon
from tests.processes import wait_until
from tests.serve.served import serving, trips

HOST = b"Host: localhost\r\n"  # which HTTP/1.1 requires
POLL = b"GET /v1/snapshots?wait=600 HTTP/1.1\r\n%b\r\n" % HOST
HEALTH = b"GET /healthz HTTP/1.1\r\n%b\r\n" % HOST


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(service, "_TIDY_EVERY", 0.1)


@pytest.fixture
def connect():
    def connect(served, sent=b""):
        port = int(served.url.rpartition(":")[2])
        connection = opened.enter_context(socket.create_connection(("127.0.0.1", port), 60))
        connection.sendall(sent)
        return connection

    with ExitStack() as opened:
        yield connect


def upload(path, size, sent):
    return f"POST {path} HTTP/1.1\r\nContent-Length: {size}\r\n".encode() + HOST + b"\r\n" + sent


def status(served):
    return served.http.get("/v1/status").json()


def test_a_daemon_outlives_more_silent_connections_than_it_may_have_files(tmp_path, connect):
    few_files = "import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))"
    with Daemon(tmp_path, patch=few_files) as daemon:
        silent = [connect(daemon) for _ in range(600)]
        assert silent[0].recv(12) == b"HTTP/1.1 503"
        assert daemon.http.post("/v1/sentences", json=trips()).json()["accepted"] == 72
        assert daemon.status()["connections"] <= 128


@pytest.mark.parametrize(
    "sent",
    [b"", b"GET /v1/sta", HEALTH + b"GET /", upload("/v1/parse", 9, b"fly")],
    ids=["nothing", "half a request", "half a second request", "half a body"],
)
def test_a_silent_connection_is_closed(empty, connect, monkeypatch, sent):
    for name in ("FIRST_REQUEST_SECONDS", "IDLE_SECONDS", "STALL_SECONDS"):
        monkeypatch.setattr(limits, name, 0.1)
    connection = connect(empty, sent)
    assert (b" 408 " in connection.makefile("rb").read()) == sent.startswith(b"POST")


def test_an_answer_that_nobody_reads_is_dropped(learned, connect, monkeypatch):
    body = b"fly to rome on monday\n" * 100_000
    connect(learned, upload("/v1/parse", len(body), body))
    wait_until(lambda: status(learned)["waiting_bytes"] > len(body))
    monkeypatch.setattr(limits, "STALL_SECONDS", 0.1)
    wait_until(lambda: status(learned)["connections"] == 1)
    wait_until(lambda: status(learned)["waiting_bytes"] == 0)


def test_endless_headers_are_refused(empty, connect):
    connection = connect(empty, b"GET / HTTP/1.1\r\nCookie: ")
    with suppress(ConnectionError):
        connection.sendall(b"x" * 2 * limits.MAX_HEAD_BYTES)
    assert connection.recv(12) == b"HTTP/1.1 400"


def test_past_the_limit_a_new_connection_is_refused_and_those_at_work_stay(connect, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 3)
    with serving() as served:
        polls = [connect(served, POLL) for _ in range(3)]
        pool = served.server._service.connections
        wait_until(lambda: len(pool.open) == 3 and not pool.idle)
        assert b"too many connections" in connect(served).makefile("rb").read()
        served.learn(trips())
        assert [poll.recv(12) for poll in polls] == [b"HTTP/1.1 200"] * 3


@pytest.mark.parametrize("path", ["/v1/sentences", "/v1/parse"])
@pytest.mark.parametrize("trickles", [False, True])
def test_stalled_uploads_give_way(learned, connect, monkeypatch, path, trickles):
    monkeypatch.setattr(limits, "MAX_WAITING_BYTES", 200_000)
    stalled = [connect(learned, upload(path, 99_000, b"a\n" * 44_000)) for _ in range(2)]
    wait_until(lambda: status(learned)["waiting_bytes"] > 190_000)
    other = connect(learned, upload(path, 12_000, b"fly to rome\n" * 1000))
    while not select.select([other], [], [], 0.1)[0]:
        for connection in stalled if trickles else []:
            with suppress(ConnectionError):
                connection.send(b"a")
    assert other.recv(12) == b"HTTP/1.1 200"
    assert [each.recv(12) for each in select.select(stalled, [], [], 60)[0]] == [b"HTTP/1.1 408"]
    assert learned.engine.phrase("a a")["count"] == 0


def test_an_abandoned_long_poll_is_freed(empty, connect, request):
    gc.freeze()  # so that each count walks only what is new
    request.addfinalizer(gc.unfreeze)

    def requests():
        time.sleep(0.1)
        gc.collect()
        return sum(type(found) is Request for found in gc.get_objects())

    before = requests()
    polls = [connect(empty, POLL) for _ in range(100)]
    wait_until(lambda: requests() >= before + 100)
    for poll in polls:
        poll.close()
    wait_until(lambda: requests() <= before, 30)
