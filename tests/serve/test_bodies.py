import gzip
import json
from urllib.parse import urlencode

import msgpack
import pytest

from ablstream.limits import MAX_BODY_BYTES
from tests.serve.served import serving
from tests.sources import logs

TEXTS = ["fly to rome", "va à l'école"]
OBJECTS = [{"text": text, "user": 7} for text in TEXTS]
LINES = "\n".join(TEXTS)
JSON_LINES = "\n".join(map(json.dumps, OBJECTS))
FORM = "application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def served():
    with serving() as served:
        served.learn(TEXTS)
        yield served


def post(served, content, media_type, path="/v1/sentences", **headers):
    return served.http.post(path, content=content, headers={"content-type": media_type, **headers})


@pytest.mark.parametrize(
    ("media_type", "content"),
    [
        ("text/plain", LINES),
        ("Text/Plain; charset=UTF-8", "\ufeff" + "\r\n".join(TEXTS) + "\r\n"),
        ("text/plain; charset=iso-8859-1", LINES.encode("latin-1")),
        ("text/plain; charset=utf-16", LINES.encode("utf-16")),
        (FORM, LINES),
        (FORM, "\r".join(TEXTS)),
        (FORM, json.dumps({"sentences": TEXTS})),
        (FORM, JSON_LINES),
        ("application/json", json.dumps(TEXTS, indent=2)),
        ("application/json", "\ufeff" + json.dumps(OBJECTS)),
        ("application/json", json.dumps({"sentences": OBJECTS})),
        ("application/json", JSON_LINES),
        ("application/x-ndjson", JSON_LINES + "\n"),
        ("application/msgpack", msgpack.packb(TEXTS)),
        ("application/x-msgpack", msgpack.packb({"sentences": OBJECTS})),
        ("application/vnd.msgpack", b"".join(map(msgpack.packb, OBJECTS))),
    ],
)
def test_every_shape_gives_the_same_utterances(served, media_type, content):
    assert post(served, content, media_type).json() == {
        "accepted": 2,
        "skipped": 0,
        "rejected": [],
    }
    lines = post(served, content, media_type, "/v1/parse").text.splitlines()
    assert [" ".join(json.loads(line)["tokens"]) for line in lines] == TEXTS


@pytest.mark.parametrize(
    ("media_type", "content", "query"),
    [
        ("application/json", '"fly to rome"', ""),
        ("application/json", '{"text": "fly to rome"}', ""),
        ("application/json", '{"user": {"said": "fly to rome"}}', "?text_field=user.said"),
        ("application/msgpack", msgpack.packb("fly to rome"), ""),
        (FORM, "[fly] to rome", ""),
        (FORM, "user=7&text=fly+to%20rome", ""),
        ("application/json", '{"said": "fly to rome"}', "?text-field=said"),
    ],
)
def test_one_utterance(served, media_type, content, query):
    answer = post(served, content, media_type, f"/v1/parse{query}").json()
    assert answer["tokens"] == ["fly", "to", "rome"]


@pytest.mark.parametrize(
    ("media_type", "content", "reason"),
    [
        ("text/plain", b"one\nb\xffd\ntwo", "invalid_utf8"),
        ("text/plain", b"one\n" + b"x" * 70_000 + b"\ntwo", "too_large"),
        ("text/plain", b"one\n" + b"x " * 2001 + b"\ntwo", "too_many_words"),
        ("application/json", b'["one", "b\xffd", "two"]', "invalid_utf8"),
        ("application/json", rb'["one", "\ud800", "two"]', "invalid_utf8"),
        ("application/json", b'["one", 7, "two"]', "malformed"),
        ("application/json", b'["one", {"said": "x"}, "two"]', "missing_field"),
        ("application/x-ndjson", b'"one"\n{"text": \n"two"', "malformed"),
        ("application/msgpack", b"\x93\xa3one\xa1\xff\xa3two", "invalid_utf8"),
    ],
    ids=range(9),
)
def test_a_bad_record_is_rejected_alone(served, media_type, content, reason):
    answer = post(served, content, media_type).json()
    assert answer["accepted"] == 2
    assert [(found["index"], found["reason"]) for found in answer["rejected"]] == [(1, reason)]


@pytest.mark.parametrize(
    ("media_type", "content", "cause"),
    [
        ("application/json", '[\n"one",\n"two"\n', "not valid JSON at line 4"),
        (FORM, '{"sentences": ["one",]}', "not valid JSON at character 22"),
        ("text/plain", b"one\n" + b"\xff\n" * 2_000_000, "over 100,000 bad records"),
        ("application/json", "[" * 100_000, "not valid JSON"),
        ("application/msgpack", msgpack.packb(TEXTS)[:-2], "not valid msgpack"),
        ("application/msgpack", b"\xc1", "not valid msgpack"),
        (FORM, gzip.compress(LINES.encode())[:-4], "cut short"),
        (FORM, logs.LOGS["book.xlsx"].data, "learn it from a file"),
    ],
    ids=range(8),
)
def test_an_unreadable_body_is_refused_and_counted(served, media_type, content, cause):
    before = served.engine.status()
    response = post(served, content, media_type)
    after = served.engine.status()
    assert response.status_code == 400
    assert cause in response.json()["error"]
    assert (after["sentences"], after["rejected"]) == (before["sentences"], before["rejected"] + 1)


@pytest.mark.parametrize(
    "media_type", ["image/png", "multipart/form-data", "text/plain; charset=x"]
)
def test_other_media_types_are_not_learned_as_text(served, media_type):
    assert post(served, "id,text\n1,hello", media_type).status_code == 415


@pytest.mark.parametrize("name", logs.STREAMS)
def test_logs_are_read_as_their_files_are(served, name, monkeypatch):
    data, options, speakers, _ = logs.LOGS[name]
    added, add = [], served.engine.commit
    monkeypatch.setattr(
        served.engine, "commit", lambda *batch: added.append(batch[0]) or add(*batch)
    )
    suffix = name.rpartition(".")[2]
    for media_type in (FORM, {"json": "application/json", "csv": "text/csv"}.get(suffix, FORM)):
        answer = post(served, data, media_type, f"/v1/sentences?{urlencode(options)}").json()
        assert (answer["accepted"], logs.heard([added.pop()])) == (3, (logs.TEXTS, speakers))


@pytest.mark.parametrize("name", logs.NEEDING_OPTIONS)
def test_a_log_that_needs_an_option_is_refused(served, name):
    response = post(served, logs.LOGS[name].data, FORM)
    assert (response.status_code, response.json()["accepted"]) == (400, 0)
    assert logs.NEEDING_OPTIONS[name] in response.json()["error"]


def test_a_bad_option_is_named(served):
    response = post(served, "hello", FORM, "/v1/sentences?line_pattern=hello")
    assert (response.status_code, "group named text" in response.text) == (400, True)


def test_gzip(served):
    coding = {"content-encoding": "gzip"}
    labelled = gzip.compress(b'{"text": "fly to rome", "intent": "fly"}')
    assert post(served, labelled, FORM, "/v1/test", **coding).json()["utterances"] == 1
    response = post(served, gzip.compress(LINES.encode()), "text/plain", **coding)
    assert response.json()["accepted"] == 2
    huge = gzip.compress(b"\n" * (MAX_BODY_BYTES + 1), 1)
    assert post(served, huge, "text/plain", **coding).status_code == 413


@pytest.mark.parametrize("path", ["/v1/sentences", "/v1/parse", "/v1/edits/block"])
def test_a_body_stops_at_the_limit_even_when_chunked(served, path):
    before = served.engine.status()["sentences"]
    parts = [b"hi\n" * 2**18] * 22
    assert post(served, b"".join(parts), "text/plain", path).status_code == 413
    assert post(served, iter(parts), "text/plain", path).status_code == 413
    status = served.http.get("/v1/status").json()
    assert (status["sentences"], status["waiting_bytes"]) == (before, 0)
