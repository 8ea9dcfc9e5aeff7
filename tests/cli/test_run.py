import resource
import subprocess

from ablstream import Engine, Settings
from ablstream.demo import sample_stream
from tests import processes
from tests.forking import Daemon, ablstream, stored_status
from tests.processes import PATIENCE

FLIGHTS = "fly to rome\nfly to oslo\nfly to new york\n" * 10


def learn_flights(state):
    with Engine(Settings(state=state)) as engine:
        engine.learn(FLIGHTS.splitlines())
        engine.publish()


def test_three_doors_in_a_snapshot_out_and_a_clean_stop(tmp_path):
    state, log = tmp_path / "state", tmp_path / "app.log"
    log.write_text(FLIGHTS)
    sources = ["--source", log, "--source", "-", "--snapshot-every", 0.2]
    with processes.Daemon(state, *sources, stdin=subprocess.PIPE) as daemon:
        daemon.process.stdin.write(b"fly to rome\n\xff\n")
        daemon.process.stdin.flush()
        assert daemon.http.post("/v1/sentences", content="fly to oslo").json()["accepted"] == 1
        version = daemon.wait_for_status(retained=32, rejected=1, pending=False)["snapshot"]
        assert daemon.http.get("/v1/phrases?text=fly to").json()["count"] == 32
        by_url = ablstream("parse", log, "--snapshot", daemon.url).stdout
        assert by_url == ablstream("parse", log, "--state", state).stdout
        assert "Another" in processes.ablstream("run", "--state", state, check=False).stderr
        daemon.process.terminate()
        assert daemon.process.wait(PATIENCE) == 0
        daemon.process.stdin.close()
        assert "rome" not in daemon.log
    assert stored_status(state)["snapshot"] == version


def test_commands_reach_the_daemon_that_holds_the_state(tmp_path):
    state = ["--state", tmp_path / "state"]
    with Daemon(tmp_path / "state", "--snapshot-every", 0.2, "--edit-token", "e") as daemon:
        daemon.http.post("/v1/sentences", content=FLIGHTS)
        daemon.wait_for_status(snapshot=1)
        assert "needs the edit token" in ablstream("block", "oslo", *state, check=False).stderr
        ablstream("block", "oslo", *state, "--edit-token", "e")
        assert b"oslo" not in daemon.http.get("/v1/snapshots/latest").content
        ablstream("hold", 1, *state, "--edit-token", "e")
        assert daemon.status()["snapshot"] == stored_status(tmp_path / "state")["snapshot"] == 1
        ablstream("backup", tmp_path / "copy", *state)
    with Engine(Settings(state=tmp_path / "state")):
        assert "Another ablstream process" in ablstream("release", *state, check=False).stderr
    with Daemon(tmp_path / "copy") as restored:
        restored.wait_for_status(retained=30, snapshot=1)


def test_a_disk_that_fills_stops_the_daemon_and_loses_nothing(tmp_path):
    state, log = tmp_path / "state", tmp_path / "app.log"
    learn_flights(state)
    log.write_text("\n".join(sample_stream(2000) * 40) + "\n")
    limit = f"import resource; resource.setrlimit({resource.RLIMIT_FSIZE}, (2**20, 2**20))"
    with Daemon(state, "--source", log, patch=limit) as daemon:
        assert daemon.process.wait(PATIENCE) == 1
        assert "full" in daemon.log and "Traceback" not in daemon.log
    with Daemon(state, "--source", log) as daemon:
        daemon.wait_for_status(retained=80_030, sentences=80_030)


def test_a_dead_thread_ends_the_process_without_quoting_anyone(tmp_path):
    patch = (
        "from ablstream.sources.files import file\n"
        "file.FileSource.batches = lambda *_: {}['s' 'ecret']"
    )
    with Daemon(tmp_path / "state", "--source", "-", patch=patch) as daemon:
        assert daemon.process.wait(PATIENCE) == 1
        assert "The stdin thread died of KeyError" in daemon.log
        assert "secret" not in daemon.log


def test_a_failed_snapshot_is_counted_and_the_last_one_served(tmp_path):
    learn_flights(tmp_path)
    patch = """
from ablstream.learn.model import Learner
Learner.learn = lambda *_: 1 / 0
"""
    with Daemon(tmp_path, "--snapshot-every", 0.1, patch=patch) as daemon:
        daemon.http.post("/v1/sentences", content="more")
        daemon.wait_for(lambda: daemon.status()["snapshot_failures"] > 1)
        assert "ablstream_snapshot_failures_total 0" not in daemon.http.get("/metrics").text
        assert daemon.http.get("/v1/snapshots/latest?format=json").json()["version"] == 1
