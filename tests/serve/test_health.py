import os
import re
import shutil
import subprocess
from dataclasses import asdict
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from ablstream.config import Settings
from ablstream.serve.history import History
from ablstream.sources.files.file import FileSource
from ablstream.sources.source import Link
from tests.processes import wait_until
from tests.serve.served import scrape, serving, trips


def source(**attributes):
    found = FileSource("calls.txt", Settings(), follow=True)
    vars(found).update({"lag": 120} | attributes)
    return found


def test_readiness_says_why_not():
    calls = source()
    with serving([calls, Link("shard 1", "silent")], restore=False) as served:
        assert served.http.get("/healthz").status_code == 200
        assert served.http.get("/v1/status").json()["ready"] is False
        assert scrape(served)["ready",] == 0
        response = served.http.get("/readyz")
        assert (response.status_code, "rebuilt" in response.json()["error"]) == (503, True)
        served.engine.restore()
        assert served.http.get("/readyz").status_code == 200
        calls.problem = "does not exist"
        assert served.http.get("/readyz").json()["error"] == "calls.txt: does not exist"
        assert scrape(served)["source_up", "calls.txt"] == 0
        assert served.http.get("/v1/status").json()["sources"][0] == asdict(calls)


def test_metrics_follow_the_stream():
    with serving([source(), source(name="topic", lag=7, lag_unit="records")]) as served:
        assert ("snapshot_age_seconds",) not in scrape(served)
        served.learn(trips())
        served.http.post("/v1/sentences", content=b"fly to rome on monday\n\xff")
        served.http.get("/no/such/path")
        wait_until(lambda: scrape(served)["covered_sentences_total",] == 1)
        metrics = scrape(served)
    assert metrics["sentences_total",] == metrics["retained_sentences",] == 73
    assert metrics["rejected_records_total", "invalid_utf8"] == 1
    assert metrics["rejected_records_total", "malformed"] == 0
    assert metrics["source_lag_bytes", "calls.txt"] == 120
    assert metrics["source_lag_records", "topic"] == 7
    assert metrics["tree_nodes", "prefix"] > metrics["hypotheses", "prefix"] > 0
    assert metrics["snapshot_version",] == metrics["snapshot_pending",] == 1
    assert 0 <= metrics["snapshot_age_seconds",] < 600
    assert metrics["http_requests_total", "/v1/sentences", "200"] == 1
    assert metrics["http_requests_total", "other", "404"] == 1
    assert metrics["http_request_duration_seconds_count", "/v1/sentences"] == 1


def test_promtool_accepts_the_metrics(learned):
    if not shutil.which("promtool") and os.environ.get("CI") != "true":
        pytest.skip("promtool is not on PATH")
    learned.http.get("/healthz")
    text = learned.http.get("/metrics").text
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, text=True)
    assert checked.returncode == 0
    assert all(
        family.name.startswith("ablstream_") for family in text_string_to_metric_families(text)
    )


def test_history_is_bounded_and_keeps_the_newest_point():
    history = History()
    for count in range(5000):
        history.record(
            dict.fromkeys(["sentences", "rejected", "checked", "covered", "traffic"], count)
        )
    counts = [point["sentences"] for point in history.points]
    assert (len(counts), counts[-1], counts) == (720, 4999, sorted(counts))


def test_the_manual_names_every_metric_and_endpoint(learned):
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text("utf-8")
    metrics = re.findall(r"# TYPE ablstream_(\w+)", learned.http.get("/metrics").text)
    paths = learned.http.get("/openapi.json").json()["paths"]
    names = [*metrics, *(path.replace("{version}", "N") for path in paths)]
    assert [name for name in names if not re.search(rf"[` ]{name}[`{{?]", manual)] == []


def test_openapi_describes_a_request_as_the_engine_does(empty):
    paths = empty.http.get("/openapi.json").json()["paths"]
    pin, members = paths["/v1/edits/pin"]["post"], paths["/v1/members"]["get"]
    assert pin["description"] == empty.engine.pin.__doc__
    body = pin["requestBody"]["content"]["application/json"]["schema"]
    assert body["required"] == ["phrase", "class"]
    asked = [(each["name"], each["in"], each["required"]) for each in members["parameters"]]
    assert asked == [("phrase", "query", True), ("exact", "query", False)]
    assert empty.http.get("/v1/members").json() == {"error": "phrase: Field required"}
