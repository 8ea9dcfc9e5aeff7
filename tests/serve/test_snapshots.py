import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from ablstream.export import FORMATS, Export, export_snapshot
from ablstream.grammar.snapshot import Snapshot
from ablstream.serve.renderings import Renderings
from tests.processes import wait_until
from tests.serve.served import class_of, export_query, serving, trips

LATEST = "/v1/snapshots/latest"


def in_background(threads, served, url, **options):
    """A request that has had time to be answered, and was not."""
    answer = threads.submit(served.http.get, url, **options)
    time.sleep(0.3)
    assert not answer.done()
    return answer


@pytest.mark.parametrize("path", [LATEST, "/v1/snapshots/1", "/v1/diff", "/v1/uncovered"])
def test_before_the_first_snapshot(empty, path):
    response = empty.http.get(path)
    assert response.status_code == 404
    assert "published" in response.json()["error"]


def test_every_format_is_what_the_library_exports(learned):
    snapshot = learned.engine.teach([{"text": trips()[0], "intent": "travel"}])
    tags = set()
    for name in FORMATS:
        response = learned.http.get("/v1/snapshots/2", params={"format": name})
        export = export_snapshot(snapshot, name)
        assert response.content == export.content
        assert response.headers["content-type"].startswith(export.media_type)
        report = learned.http.get(f"{LATEST}/report", params={"format": name}).json()
        assert report["coverage"] == export.report.coverage
        tags.add(response.headers["etag"])
    assert len(tags) == len(FORMATS)
    assert "classes" in learned.http.get(LATEST).json()
    packed = learned.http.get(LATEST, headers={"Accept": "application/msgpack"}).content
    assert packed == snapshot.to_bytes()


@pytest.mark.parametrize(
    "url", ["latest?format=yaml", "latest?wait=-1", "latest?wait=nan", "latest?templates=3", "x"]
)
def test_bad_parameters_are_explained(learned, url):
    response = learned.http.get(f"/v1/snapshots/{url}")
    assert response.status_code == 400
    assert response.json()["error"]


@pytest.mark.parametrize("url", [LATEST, "/v1/snapshots"])
def test_etag_and_long_poll(learned, url):
    tag = learned.http.head(url).headers["etag"]
    known = {"If-None-Match": f'"other", W/{tag}'}
    for wait in (0, 0.05):
        response = learned.http.get(url, params={"wait": wait}, headers=known)
        assert (response.status_code, response.headers["etag"]) == (304, tag)
    with ThreadPoolExecutor(2) as threads:
        polls = [
            in_background(threads, learned, f"{url}?wait=600", headers=headers)
            for headers in (known, {})
        ]
        learned.learn(trips(["lima"]))
        assert [poll.result().content for poll in polls] == [learned.http.get(url).content] * 2
    assert learned.http.get(f"{url}?wait=600", headers=known).status_code == 200


@pytest.mark.parametrize("version", ["latest", "1"])
def test_waiting_for_the_first_snapshot(empty, version):
    with ThreadPoolExecutor(1) as threads:
        poll = in_background(threads, empty, f"/v1/snapshots/{version}?wait=600")
        empty.learn(trips())
        assert Snapshot.from_bytes(poll.result().content).version == 1


def test_long_polls_hold_no_thread_and_end_at_shutdown(learned):
    known = {"If-None-Match": learned.http.get(LATEST).headers["etag"]}
    with ThreadPoolExecutor(30) as threads:
        polls = [
            threads.submit(learned.http.get, f"{LATEST}?wait=600", headers=known) for _ in range(30)
        ]
        time.sleep(1)
        assert sum(thread.name.startswith("http-") for thread in threading.enumerate()) < 15
        assert learned.http.get("/v1/phrases?text=rome").json()["count"] == 12
        learned.server.stop()
        assert [poll.result().status_code for poll in polls] == [304] * 30


def test_hold_and_release(learned):
    learned.http.post("/v1/sentences", json=trips(["lima"]))
    assert learned.http.post("/v1/snapshots").json() == {"version": 2}
    assert learned.http.post("/v1/hold", json={"version": 9}).status_code == 404
    assert learned.http.post("/v1/hold", json={"version": 1}).json() == {"version": 1}
    assert learned.http.get(LATEST).headers["ablstream-version"] == "1"
    listing = learned.http.get("/v1/snapshots").json()
    assert (listing["latest"], listing["held"]) == (1, 1)
    assert [info["version"] for info in listing["snapshots"]] == [1, 2]
    assert learned.http.post("/v1/release").json() == {"version": 2}


@pytest.mark.parametrize("view", ["intents", "topics", "uncovered", "generate"])
def test_a_view_says_which_snapshot_it_read(learned, view):
    learned.learn(trips(["lima"]))
    asked = (f"/v1/{view}{query}" for query in ("", "?version=latest", "?version=1"))
    assert [learned.http.get(url).json()["version"] for url in asked] == [2, 2, 1]
    assert learned.http.get(f"/v1/{view}?version=3").status_code == 404


def test_diff(learned):
    assert "before version 1" in learned.http.get("/v1/diff").json()["error"]
    city = class_of(learned.learn(trips(["lima"])), "rome")
    changes = learned.http.get("/v1/diff").json()
    assert changes["versions"] == [1, 2]
    assert changes["members"] == {city: {"new": ["lima"], "lost": []}}
    assert learned.http.get("/v1/diff?from=2&to=1").json()["members"][city]["lost"] == ["lima"]


def test_parse_answers_line_by_line_however_long_the_request(learned):
    texts = ["Fly to New York on Monday", "", "monday on on"]
    expected = [a.to_dict() for a in learned.engine.snapshots.load().parser.parse(texts)]
    expected = json.loads(json.dumps(expected))
    assert [analysis["accepted"] for analysis in expected] == [True, False, False]
    for repeats in (1, 700):
        body = "\n".join(texts * repeats).encode() + b"\n\xff"
        response = learned.http.post("/v1/parse", content=body)
        *answers, bad = map(json.loads, response.text.splitlines())
        assert answers == expected * repeats
        assert bad["error"].startswith("invalid_utf8")
    assert learned.engine.status()["sentences"] == len(trips())


def test_an_edit_needs_no_content_type_and_names_a_missing_field(learned):
    assert learned.http.post("/v1/edits/block", content='{"phrase": "Oslo"}').json()["version"] == 2
    assert learned.engine.edits.blocks == ("oslo",)
    response = learned.http.post("/v1/edits/pin", json={"phrase": "quito"})
    assert (response.status_code, response.json()) == (400, {"error": "class: Field required"})


def test_nothing_cached_survives_forget(learned):
    learned.learn(trips(["lima"]))
    urls = ["/v1/diff?from=1&to=2", "/v1/snapshots/2/overview"]
    urls += [f"/v1/snapshots/{v}?{export_query(name)}" for v in (2, "latest") for name in FORMATS]
    assert all(b"lima" in learned.http.get(url).content for url in urls)
    assert learned.http.post("/v1/edits/forget", json={"phrase": "Lima"}).json()["forgotten"] == 12
    assert not [url for url in urls if b"lima" in learned.http.get(url).content]
    assert b"rome" in learned.http.get(LATEST).content


def test_near_the_memory_budget_an_export_waits_for_learning_and_a_pull_does_not():
    with serving(memory_mb=512) as served, ThreadPoolExecutor(1) as threads:
        served.learn(trips())
        with served.engine._stream.upkeep:
            export = in_background(threads, served, f"{LATEST}?format=arpa")
            assert served.http.get(f"{LATEST}?format=msgpack").status_code == 200
        assert export.result().status_code == 200


def test_cached_exports_keep_to_their_share_of_the_budget():
    made = []

    def render():
        made.append(None)
        return Export(bytes(4 << 20), "text/plain", ".txt", None)

    async def ask(keys):
        cache = Renderings(memory_mb=512)
        with ThreadPoolExecutor(1) as threads:
            for key in keys:
                await cache.get(key, render, threads)

    asyncio.run(ask("abcbca"))  # two fit, so only the first is made again
    assert len(made) == 4


def test_what_was_made_of_an_erased_snapshot_leaves_memory(learned):
    for path in (f"{LATEST}?format=arpa", LATEST):
        learned.http.get(path).raise_for_status()
    cache = learned.server._service.renderings
    assert len(cache._entries) == 2
    learned.engine.forget("oslo")
    wait_until(lambda: not cache._entries)
