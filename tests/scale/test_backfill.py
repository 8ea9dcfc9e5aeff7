import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

from ablstream import Engine, Settings
from ablstream.demo import sample_stream
from tests.processes import Daemon, ablstream, stored_status, wait_until

ROLES = ("user", "assistant")


@pytest.fixture(scope="module")
def cluster():
    options = {"threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.mark.soak
def test_a_lost_worker_costs_only_time_and_a_daemon_goes_on(cluster, tmp_path):
    stream, corpus, state = sample_stream(12_000), tmp_path / "corpus.txt", tmp_path / "state"
    corpus.write_text("\n".join([*stream, "w " * 2001]) + "\n")
    learn = ["learn", corpus, "--state", state, "--cluster", cluster.scheduler.address]
    workers = cluster.run(os.getpid)
    with ThreadPoolExecutor() as pool:
        learning = pool.submit(ablstream, *learn)
        busy = wait_until(lambda: [name for name, tasks in cluster.processing().items() if tasks])
        os.kill(workers[busy[0]], signal.SIGKILL)
        learning.result()
    assert ablstream(*learn).stdout.startswith("0 new")
    wanted = {"sentences": 12_000, "retained": 12_000, "rejected": 1, "snapshot": 1}
    assert wanted.items() <= stored_status(state).items()

    with corpus.open("a") as file:
        file.write("to to\n")
    with Daemon(state, "--source", corpus, "--snapshot-every", 0.2) as daemon:
        daemon.wait_for_status(retained=12_001, snapshot=2)
    with Engine(Settings(state=state)) as engine:
        assert engine.publish().sentences == 12_001
        evidence, _ = engine.share()
    said = sum(text.split().count("to") for text in stream) + 2
    assert evidence.counts[evidence.words.index("to")] == said


@pytest.mark.soak
def test_each_turn_of_a_log_of_chat_requests_counts_once(cluster, tmp_path):
    turns = [{"role": role, "content": f"{role} says {n}"} for n in range(6) for role in ROLES]
    requests = [json.dumps({"messages": turns[:end]}) + "\n" for end in range(1, len(turns), 2)]
    first, second, state = tmp_path / "a.jsonl", tmp_path / "b.jsonl", tmp_path / "state"
    first.write_text("".join(requests[:4]))
    second.write_text("".join(requests[4:]))
    ablstream("learn", first, "--state", state, "--cluster", cluster.scheduler.address)
    assert stored_status(state)["sentences"] == 4
    ablstream("learn", second, "--state", state)
    assert stored_status(state)["sentences"] == 6
