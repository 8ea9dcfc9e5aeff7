"""Measurements of a running daemon. Each returns plain numbers; `speed` reports them."""

import http.client
import threading
import time
from collections import defaultdict
from itertools import cycle
from urllib.parse import quote

import numpy as np

from ablstream import Snapshot
from benchmarks.measuring import peak_gigabytes, write_lines
from tests.processes import Daemon

NO_TIMER = ("--snapshot-every", 1e6)


def ask(connection, path, body=None):
    """With http.client, which takes less of the shared cores than httpx."""
    connection.request("GET" if body is None else "POST", path, body and body.encode())
    response = connection.getresponse()
    content = response.read()
    assert response.status == 200, content
    return content


def connect(daemon):
    return http.client.HTTPConnection(daemon.url.removeprefix("http://"))


def retained(connection):
    return int(
        float(ask(connection, "/metrics").split(b"\nablstream_retained_sentences ")[1].split()[0])
    )


def wait_for_retained(daemon, count):
    connection = connect(daemon)
    while retained(connection) < count:
        time.sleep(0.05)


def file_intake(state, path, count, *arguments):
    """Seconds from the launch, sentences a second once ready, and peak memory."""
    start = time.perf_counter()
    with Daemon(state, "--source", path, *arguments) as daemon:
        daemon.wait_for(lambda: "Ready" in daemon.log)
        ready = time.perf_counter()
        wait_for_retained(daemon, count)
        end = time.perf_counter()
        return end - start, count / (end - ready), peak_gigabytes(daemon)


def http_intake(state, lines, each):
    bodies = ["\n".join(lines[start : start + each]) for start in range(0, len(lines), each)]
    with Daemon(state, *NO_TIMER) as daemon:
        daemon.wait_for(lambda: "Ready" in daemon.log)
        connection, start = connect(daemon), time.perf_counter()
        for body in bodies:
            ask(connection, "/v1/sentences", body)
        return len(lines) / (time.perf_counter() - start)


def restart_and_snapshots(state, log, topic, more):
    """Seconds until ready, for the first snapshot, and for one after the lines of `topic`. Then the
    share of those that get a new intent, and intake's rates during a snapshot and just before it.

    The budget is doubled, or the extra text would start an eviction.
    """
    start = time.perf_counter()
    with Daemon(state, "--source", log, "--memory-mb", 6144, *NO_TIMER) as daemon:
        daemon.wait_for(lambda: "Ready" in daemon.log)
        restart = time.perf_counter() - start
        connection, hundredth = connect(daemon), len(more) // 100

        def rate(end, going):
            first, start = retained(connection), time.perf_counter()
            while (last := retained(connection)) < before + end and going():
                time.sleep(0.05)
            return (last - first) / (time.perf_counter() - start)

        def snapshot_after(lines):
            count = retained(connection) + len(lines)
            write_lines(log, lines)
            wait_for_retained(daemon, count)
            start = time.perf_counter()
            ask(connection, "/v1/snapshots", "")
            seconds = time.perf_counter() - start
            return seconds, Snapshot.from_bytes(ask(connection, "/v1/snapshots/latest"))

        (first, old), (second, new) = snapshot_after(more[:1]), snapshot_after(topic)
        old, before = old.grammar.intents, retained(connection)
        write_lines(log, more)
        alone = rate(20 * hundredth, lambda: True)
        builder = threading.Thread(target=ask, args=(connect(daemon), "/v1/snapshots", ""))
        builder.start()
        meanwhile = rate(len(more), builder.is_alive)
        builder.join()
    fresh = np.mean([bool(a.intent) and a.intent.id not in old for a in new.parser.parse(topic)])
    return restart, first, second, fresh, meanwhile, alone


def latencies(state, log, lines):
    """The 99th percentile of each quick request, in ms, while `lines` stream in at full rate."""
    took = defaultdict(list)
    with Daemon(state, "--source", log, *NO_TIMER) as daemon:
        connection = connect(daemon)
        daemon.wait_for(lambda: daemon.http.get("/readyz").is_success)
        target = retained(connection) + len(lines)
        write_lines(log, lines)
        for line in cycle(lines[::997]):
            phrase = quote(" ".join(line.split()[:2]))
            for path, body in (
                ("/metrics", None),
                (f"/v1/phrases?text={phrase}", None),
                ("/v1/parse", line),
            ):
                start = time.perf_counter()
                ask(connection, path, body)
                took[path.partition("?")[0]].append(1000 * (time.perf_counter() - start))
            if retained(connection) >= target:
                return {path: np.percentile(times, 99) for path, times in took.items()}
