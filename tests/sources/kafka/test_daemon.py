"""The real command on a real broker."""

import tempfile
from contextlib import suppress

import pytest

from ablstream.config import Settings
from ablstream.errors import NoSnapshotError
from ablstream.scale.message_topic import read_snapshot
from tests.brokers import PASSWORD, USER, free_port
from tests.forking import Daemon, Forked, ablstream, stored_status
from tests.processes import PATIENCE
from tests.sources.kafka.soak import Soak

FLIGHTS = [f"fly from {a} to {b}" for a in ("rome", "oslo", "bern") for b in ("riga", "kyiv")] * 10


def run_until_it_fails(state, *arguments):
    with tempfile.NamedTemporaryFile("r") as log:
        command = ["run", "--state", str(state), "--listen", "127.0.0.1:0", *arguments]
        assert Forked(command, log).wait(PATIENCE) == 1
        return log.read()


def test_records_count_once_across_a_stop_and_a_second_daemon_refuses(any_kafka, tmp_path):
    topic = any_kafka.topic(2)
    source = ["--source", any_kafka.url(topic)]
    any_kafka.produce(topic, [*FLIGHTS, b"\xff", None])
    with Daemon(tmp_path, *source) as daemon:
        daemon.wait_for_status(retained=60, rejected=1, skipped=1)
        assert "Another ablstream process" in run_until_it_fails(tmp_path, *source)
        daemon.process.terminate()
        assert daemon.process.wait() == 0
    any_kafka.produce(topic, ["one more"], 1)
    with Daemon(tmp_path, *source) as daemon:
        daemon.wait_for_status(retained=61, sentences=61, rejected=1, skipped=1)
        lag = f'ablstream_source_lag_records{{source="kafka://{any_kafka.address}/{topic}"}} 0.0'
        daemon.wait_for(lambda: lag in daemon.http.get("/metrics").text)


@pytest.mark.soak
def test_a_broker_restart_shows_in_readyz_while_snapshots_are_served(kafka, tmp_path):
    topic = kafka.topic()
    kafka.produce(topic, FLIGHTS)
    with Daemon(tmp_path, "--source", kafka.url(topic), "--snapshot-every", 0.2) as daemon:
        daemon.wait_for_status(retained=60, pending=False)
        assert daemon.http.get("/readyz").status_code == 200
        kafka.stop()
        try:
            daemon.wait_for(lambda: "no answer from the broker" in daemon.http.get("/readyz").text)
            assert daemon.http.get("/readyz").status_code == 503
            assert daemon.http.get("/v1/snapshots/latest").status_code == 200
        finally:
            kafka.start()
        kafka.produce(topic, ["one more"])
        daemon.wait_for_status(retained=61, sentences=61)
        assert daemon.http.get("/readyz").status_code == 200


def test_sigterm_works_while_the_broker_is_unreachable(tmp_path):
    url = f"kafka://127.0.0.1:{free_port()}/topic"
    soon = "from ablstream.sources.kafka import clients; clients._BOOTSTRAP_MS = 500"
    with Daemon(tmp_path, "--source", url, "--publish-to", f"{url}-out", patch=soon) as daemon:
        daemon.wait_for(lambda: "no answer from the broker" in daemon.log)
        daemon.process.terminate()
        assert daemon.process.wait(60) == 0


def test_a_recreated_topic_ends_the_daemon_and_leaves_the_state(kafka, tmp_path):
    topic = kafka.topic()
    kafka.produce(topic, FLIGHTS)
    with Daemon(tmp_path, "--source", kafka.url(topic)) as daemon:
        daemon.wait_for_status(retained=60)
        kafka.delete(topic)
        kafka.produce(kafka.topic(name=topic), FLIGHTS * 2)
        assert daemon.process.wait(PATIENCE) == 1
        assert "?resume=" in daemon.log
    assert stored_status(tmp_path)["sentences"] == 60


def test_snapshots_are_read_back_over_sasl_and_no_password_shows(kafka, tmp_path):
    topic = kafka.topic()
    kafka.produce(topic, FLIGHTS)
    url = f"kafka://{kafka.sasl_address}/{topic}"
    environment = {
        "ABLSTREAM_KAFKA_PROTOCOL": "SASL_SSL",
        "ABLSTREAM_KAFKA_USERNAME": USER,
        "ABLSTREAM_KAFKA_PASSWORD": PASSWORD,
        "ABLSTREAM_KAFKA_CA_FILE": str(kafka.certificate),
    }

    def published():
        with suppress(NoSnapshotError):
            return read_snapshot(kafka.url(f"{topic}-out"), Settings())

    arguments = ["--source", url, "--publish-to", f"{url}-out", "--snapshot-every", 0.2]
    with Daemon(tmp_path, *arguments, patch=f"import os; os.environ |= {environment}") as daemon:
        daemon.wait_for_status(retained=60, pending=False)
        latest = daemon.http.get("/v1/snapshots/latest?format=msgpack").content
        daemon.wait_for(lambda: published() == latest)
        shown = daemon.log + str(daemon.status()) + daemon.http.get("/metrics").text
    export = ["export", "--format", "json"]
    from_topic = ablstream(*export, "--snapshot", f"{url}-out", env=environment)
    assert from_topic.stdout == ablstream(*export, "--state", tmp_path).stdout
    assert PASSWORD not in shown
    assert not any(PASSWORD.encode() in path.read_bytes() for path in tmp_path.iterdir())


@pytest.mark.parametrize("option", ["--source", "--publish-to", "--evidence-topic", "--snapshot"])
def test_a_password_in_an_address_is_refused_and_not_shown(option, tmp_path):
    url = f"kafka://me:hunter2@127.0.0.1:{free_port()}/topic"
    command = ["show"] if option == "--snapshot" else ["run", "--state", tmp_path]
    refused = ablstream(*command, option, url, check=False)
    assert (refused.exit_code, "cannot hold credentials" in refused.stderr) == (1, True)
    assert "hunter2" not in refused.stderr


@pytest.mark.soak
@pytest.mark.parametrize("format", [1, 2])
def test_a_short_soak(kafka, tmp_path, format):
    soak = Soak(kafka, tmp_path, seed=0, format=format)
    assert soak.run(kills=14, restart_broker=format == 2)["forgotten"] > 0
