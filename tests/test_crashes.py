"""Kill the real process again and again. KILLS=100 in the environment makes it a soak test."""

import os
import random
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import count

import httpx
import pytest

from ablstream.demo import sample_stream
from ablstream.errors import StateError
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.store import Store
from tests.forking import ablstream, stored_status
from tests.processes import ABLSTREAM, PATIENCE, Daemon, wait_until
from tests.sources.harness import append, as_bytes

KILLS = int(os.environ.get("KILLS", 4))
WORDS_AS_WRITTEN = ["--tokenizer", "whitespace"]
UTTERANCES = sample_stream(200)


def unique_lines(origin, part):
    """No line is like another, so a loss and a repeat cannot cancel out in the counts."""
    return [f"{text} {origin} {part} row {row}" for row, text in enumerate(UTTERANCES)]


def assert_each_counts_once(status, lines):
    words = sum(len(line.split()) for line in lines)
    counts = [status[key] for key in ("sentences", "retained", "words", "rejected")]
    assert counts == [len(lines), len(lines), words, 0]


def write_log(log, done):
    """Append lines in two halves and rotate both ways, whether or not a daemon is reading."""
    rng, lines = random.Random(1), []
    for part in count():
        data = as_bytes(more := unique_lines("file", part))
        cut = rng.randrange(len(data))
        append(log, data[:cut])
        time.sleep(0.03)
        append(log, data[cut:])
        lines += more
        if done.wait(0.1):
            return lines
        if part % 8 == 3:
            log.rename(f"{log}-{part}")
        elif part % 8 == 7:
            shutil.copy(log, f"{log}-{part}")
            os.truncate(log, 0)


def post_lines(url, done):
    """Repeat each request under its key until it is acknowledged."""

    def acknowledged(http, lines, key):
        with suppress(httpx.TransportError):
            request = {"content": as_bytes(lines), "headers": {"Idempotency-Key": key}}
            return http.post(f"{url}/v1/sentences", **request).status_code == 200

    lines = []
    with httpx.Client(timeout=PATIENCE, trust_env=False) as http:
        for part in count():
            lines += (more := unique_lines("http", part))
            wait_until(partial(acknowledged, http, more, f"part-{part}"))
            if done.wait(0.03):
                return lines


def whole_snapshots(http):
    """Each snapshot that is listed, as bytes that are checked to load."""
    snapshots = {}
    for listed in http.get("/v1/snapshots").json()["snapshots"]:
        data = http.get(f"/v1/snapshots/{listed['version']}?format=msgpack").content
        snapshot = Snapshot.from_bytes(data)
        assert snapshot.version == listed["version"]
        snapshots[snapshot.version] = data
    return snapshots


@pytest.mark.soak
def test_a_daemon_killed_during_intake_and_snapshots(tmp_path):
    rng, log, done = random.Random(0), tmp_path / "app.log", threading.Event()
    seen = {}
    options = ["--source", log, "--snapshot-every", 0.01, "--keep-snapshots", 1000]
    # The port stays the same, so that a request can be repeated to the next daemon.
    with socket.create_server(("127.0.0.1", 0)) as probe:
        options += ["--listen", f"127.0.0.1:{probe.getsockname()[1]}", *WORDS_AS_WRITTEN]

    start = partial(Daemon, tmp_path / "state", *options)
    append(log, lines := unique_lines("first", 0))
    with start() as daemon:
        daemon.wait_for_status(snapshot=1)
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write_log, log, done), pool.submit(post_lines, daemon.url, done)]
        try:
            for kill in range(KILLS):
                with start() as daemon:
                    if kill % 3 == 0:  # lives until snapshots are being built one after another
                        known = daemon.status()["snapshot"]
                        daemon.wait_for(lambda d=daemon, k=known: d.status()["snapshot"] != k)
                    seen |= whole_snapshots(daemon.http)
                    time.sleep(rng.random())
        finally:
            done.set()
        with start() as daemon:
            lines += [line for writer in writers for line in writer.result()]
            daemon.wait_for(lambda: daemon.status()["retained"] >= len(lines))
            status = daemon.wait_for_status(pending=False)
            in_trees = daemon.http.get("/v1/phrases", params={"text": "row 7"}).json()["count"]
            kept = whole_snapshots(daemon.http)

    assert_each_counts_once(status, lines)
    assert status["distinct"] == len(lines)
    assert in_trees == len(lines) // len(UTTERANCES)
    assert seen.items() <= kept.items()
    assert list(kept) == list(range(1, len(kept) + 1))
    assert Snapshot.from_bytes(kept[len(kept)]).sentences == len(lines)


def test_learn_killed_midway_goes_on_where_it_was(tmp_path):
    lines = [line for part in range(300) for line in unique_lines("file", part)]
    append(path := tmp_path / "big.txt", lines)
    learn = ["learn", path, "--state", state := tmp_path / "state", *WORDS_AS_WRITTEN]

    def has_committed():
        with suppress(StateError), Store(state) as store:
            return store.totals.sentences > 0

    with subprocess.Popen([*ABLSTREAM, *learn]) as process:
        try:
            wait_until(has_committed)
        finally:
            process.kill()
    status = stored_status(state)
    assert status["sentences"] > 0 and status["snapshot"] is None
    ablstream(*learn)
    assert_each_counts_once(stored_status(state), lines)
