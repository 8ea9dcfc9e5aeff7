from concurrent.futures import ThreadPoolExecutor

import pytest

from ablstream import limits
from ablstream.errors import DiskFullError, StateError
from ablstream.serve import allowance
from tests.processes import wait_until
from tests.serve.served import serving, trips


def waiting_bytes(served):
    return served.http.get("/v1/status").json()["waiting_bytes"]


def test_a_posted_sentence_is_in_the_trees_when_it_is_acknowledged(empty):
    empty.http.post("/v1/sentences", json=trips())
    assert empty.http.get("/v1/phrases", params={"text": "To ROME"}).json()["count"] == 8
    status = empty.http.get("/v1/status").json()
    assert (status["sentences"], status["retained"], status["snapshot"]) == (72, 72, None)
    assert status["strongest"]


def test_a_key_counts_once_even_across_a_restart(tmp_path):
    def post(served, key):
        headers = {"Idempotency-Key": key}
        return served.http.post("/v1/sentences", content=b"a\n\xff\nb", headers=headers).json()

    with serving(state=tmp_path) as served, ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(post, [served] * 4, "1111"))
    with serving(state=tmp_path) as served:
        assert answers == [post(served, "1")] * 4
        assert served.engine.status()["sentences"] == 2
        post(served, "2")
        assert served.engine.status()["sentences"] == 4


def test_a_body_refused_whole_does_not_use_up_its_key(empty):
    headers = {"Idempotency-Key": "1", "Content-Type": "application/json"}
    assert empty.http.post("/v1/sentences", content='["a"', headers=headers).status_code == 400
    assert empty.http.post("/v1/sentences", json=["a"], headers=headers).json()["accepted"] == 1


def test_requests_that_share_a_commit_get_their_own_receipts():
    bodies = [b"one\n" * n + b"\n" * (n % 3) + b"\xff\n" + b"x " * 2001 for n in range(8)]
    with serving(restore=False) as served, ThreadPoolExecutor(8) as threads:
        answers = threads.map(lambda b: served.http.post("/v1/sentences", content=b).json(), bodies)
        wait_until(
            lambda: waiting_bytes(served) >= 8 * allowance._REQUEST_BYTES + len(b"".join(bodies))
        )
        served.engine.restore()
        for n, answer in enumerate(answers):
            assert (answer["accepted"], answer["skipped"]) == (n, n % 3)
            assert [(found["index"], found["reason"]) for found in answer["rejected"]] == [
                (n + n % 3, "invalid_utf8"),
                (n + n % 3 + 1, "too_many_words"),
            ]
        assert served.engine.status()["sentences"] == sum(range(8))


def test_too_much_waiting_gets_429_and_stores_nothing(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING_BYTES", 100_000)
    body = b"hello there\n" * 5000
    with serving(restore=False) as served, ThreadPoolExecutor(1) as threads:
        first = threads.submit(served.http.post, "/v1/sentences", content=body)
        wait_until(lambda: waiting_bytes(served) > len(body))
        refused = served.http.post("/v1/sentences", content=body)
        served.engine.restore()
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert first.result().json()["accepted"] == served.engine.status()["sentences"] == 5000
        assert served.http.post("/v1/sentences", content=body).status_code == 200


@pytest.mark.parametrize(("kind", "status"), [(DiskFullError, 507), (StateError, 503)])
def test_a_failing_store_is_reported_with_its_cause(empty, monkeypatch, kind, status):
    def fail(batch, key):
        raise kind("The cause.")

    with monkeypatch.context() as patch:
        patch.setattr(empty.engine, "commit", fail)
        response = empty.http.post("/v1/sentences", content="hello")
    assert (response.status_code, response.json()) == (status, {"error": "The cause."})
    assert empty.http.post("/v1/sentences", content="hello").json()["accepted"] == 1


def test_an_unexpected_error_is_logged_without_the_text(empty, monkeypatch, caplog):
    monkeypatch.setattr(empty.engine, "commit", lambda batch, key: {}[batch.texts[0]])
    response = empty.http.post("/v1/sentences", content="confidential")
    assert response.status_code == 500
    wait_until(lambda: "Answering /v1/sentences failed: KeyError" in caplog.text)
    assert "confidential" not in response.text + caplog.text
