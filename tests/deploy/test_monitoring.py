"""A real Prometheus scrapes a real daemon, with the shipped configuration."""

import json
import os
import re
import subprocess
from contextlib import suppress

import httpx
import pytest
import yaml

from tests.brokers import free_port
from tests.deploy.tools import DEPLOY, tool
from tests.processes import Daemon, Replica, ablstream, wait_until

TOKEN = "for-reading"
FLIGHTS = "".join(f"fly from {a} to {b}\n" for a in ("rome", "oslo") for b in ("riga", "kyiv")) * 50
RULES = yaml.safe_load((DEPLOY / "prometheus/alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
# Makes Numba name each piece of compiled code that it loads or saves.
CACHE_REPORT = os.environ | {"NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("monitoring")


@pytest.fixture(scope="module")
def demo_report():
    """Before the daemon, as in the image: compiling reports inner kernels, and loading does not."""
    return ablstream("demo", env=CACHE_REPORT).stdout


@pytest.fixture(scope="module")
def daemon(folder, demo_report):
    (folder / "input.txt").write_text(FLIGHTS)
    arguments = ["--source", folder / "input.txt", "--snapshot-every", 0.2, "--read-token", TOKEN]
    with (
        (folder / "cache.log").open("w") as output,
        Daemon(folder / "state", *arguments, env=CACHE_REPORT, stdout=output) as daemon,
    ):
        daemon.http.headers["Authorization"] = f"Bearer {TOKEN}"
        daemon.wait_for_status(retained=200, pending=False)
        daemon.wait_for(
            lambda: (
                daemon.http.post("/v1/sentences", content=FLIGHTS)
                and daemon.status()["coverage"] is not None
            )
        )
        yield daemon


@pytest.fixture
def replica(daemon):
    with Replica(daemon.url, "--read-token", TOKEN) as replica:
        replica.wait_for(lambda: replica.http.get("/readyz").is_success)
        yield replica


@pytest.fixture
def prometheus(daemon, replica, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    config = (DEPLOY / "prometheus/prometheus.yml").read_text()
    for shipped, here in {
        "/run/secrets/read_token": str(tmp_path / "token"),
        "ablstream:8642": daemon.url.removeprefix("http://"),
        "alerts.yaml": str(DEPLOY / "prometheus/alerts.yaml"),
        "dns_sd_configs: [{names: [replica], type: A, port: 8642}]": (
            f"static_configs: [{{targets: ['{replica.url.removeprefix('http://')}']}}]"
        ),
        "15s": "1s",
    }.items():
        config = config.replace(shipped, here)
    (tmp_path / "prometheus.yml").write_text(config)
    address = f"127.0.0.1:{free_port()}"
    options = [f"--web.listen-address={address}", f"--storage.tsdb.path={tmp_path / 'data'}"]
    command = [tool("prometheus"), f"--config.file={tmp_path / 'prometheus.yml'}", *options]

    def query(expression):
        with suppress(httpx.TransportError):
            url = f"http://{address}/api/v1/query"
            answer = httpx.get(url, params={"query": expression}, trust_env=False)
            assert answer.status_code in (200, 503), answer.text
            return answer.is_success and answer.json()["data"]["result"]

    with subprocess.Popen(command) as process:
        yield query
        process.kill()


def test_promtool_accepts_the_metrics(daemon):
    metrics = daemon.http.get("/metrics").raise_for_status().content
    subprocess.run([tool("promtool"), "check", "metrics"], input=metrics, check=True)


def test_rules_and_dashboard_name_only_metrics_that_exist(daemon):
    metrics = daemon.http.get("/metrics").text
    existing = set(re.findall(r"^(?:# TYPE )?(ablstream_\w+)", metrics, re.MULTILINE))
    files = [DEPLOY / "prometheus/alerts.yaml", DEPLOY / "grafana/dashboard.json"]
    named = {name for file in files for name in re.findall(r"ablstream_\w+", file.read_text())}
    assert "ablstream_sentences_total" in named
    assert named - existing == set()


def test_every_panel_gets_data_and_no_rule_matches(prometheus):
    wait_until(lambda: prometheus("count(count_over_time(ablstream_ready[1m]) >= 3) == 2"))
    for panel in PANELS:
        queries = [target["expr"].replace("$instance", ".*") for target in panel["targets"]]
        results = [prometheus(query.replace("$__rate_interval", "1m")) for query in queries]
        assert any(results), panel["title"]
    assert [rule["alert"] for rule in RULES if prometheus(rule["expr"])] == []


def test_the_demo_caches_all_the_code_that_a_daemon_runs(daemon, folder, demo_report):
    """The image relies on it."""
    daemon.http.get("/v1/phrases?text=fly").raise_for_status()
    daemon.http.post("/v1/parse", content="fly from rome").raise_for_status()
    daemon.http.post("/v1/edits/forget", json={"phrase": "kyiv"}).raise_for_status()

    def kernels(report):
        return set(re.findall(r"data (?:loaded from|saved to) '(.*)'", report))

    by_daemon = kernels((folder / "cache.log").read_text())
    assert by_daemon
    assert by_daemon - kernels(demo_report) == set()
