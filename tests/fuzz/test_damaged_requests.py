"""A damaged request gets an answer or a refusal with its cause, and a refusal changes nothing."""

import json
import socket
from urllib.parse import quote

import msgpack
import pytest

from tests.fuzz.mutation import NUMBERS, WORDS, fuzz, mutate, mutate_bytes, mutate_file
from tests.fuzz.test_damaged_files import ANSWERS, LABELS
from tests.serve.served import alarms, class_of, serving, trips
from tests.sources.logs import LOGS, TEXTS

PARAMETERS = [*map(str, NUMBERS), *(word[:5000] for word in WORDS), "nan", "inf", "true", "latest"]
LIKELY = {
    "encoding": [
        "utf-16",
        "utf-32",
        "cp1252",
        "idna",
        "punycode",
        "utf-7",
        "unicode_escape",
        "hex",
    ],
    "format": ["json", "rasa", "abl", "brackets", "hassil", "srgs", "jsgf", "arpa", "jsonl"],
    "input_format": ["auto", "text", "json", "csv", "tsv", "subtitles", "rasa", "msgpack"],
    "intents": ["fly", "fly,order", ","],
    "expect": ["city", "day", "city.to"],
    "line_pattern": ["(?P<text>.*)", "(?P<text>a)?(?P<speaker>b)?"],
    "now": ["2027-01-03T10:00+01:00", "0001-01-01", "9999-12-31T23:59", "2027-01-03[Europe/Rome]"],
    "text_field": ["text", "1", "a.b"],
    "version": ["latest"],
    "where": ["who=ana", "a!=b"],
}
TYPES = ["", "text/plain", "application/json", "text/csv", "application/yaml", "text/vtt"]
TYPES += ["application/msgpack", "application/x-ndjson", "text/plain; charset=utf-16"]


@pytest.fixture(scope="module")
def served():
    with serving(wyoming="127.0.0.1:0", learn_parsed=True) as served:
        served.learn(trips() + alarms())
        served.engine.teach(ANSWERS)
        served.engine.set_type("day", "datetime")
        yield served


def as_json(value, rng):
    return mutate_file(json.dumps(value).encode(), rng)


def test_http(served):
    engine, paths = served.engine, served.http.get("/openapi.json").json()["paths"]
    operations = [(method, path, about) for path in paths for method, about in paths[path].items()]
    city = class_of(engine.publish(), "rome")
    fields = {"phrase": "oslo", "class": city, "name": "city", "phrases": ["lima"], "version": 1}
    fields |= {"old": "city", "new": "town", "kind": "slot", "speaker": "ana", "texts": ["to rome"]}
    fields |= {"slot": "day", "entries": {"FCO": ["roma"]}, "type": "datetime", "language": "en"}

    def value_of(name, rng):
        value = rng.choice(LIKELY.get(name, PARAMETERS) if rng.random() < 0.6 else PARAMETERS)
        return quote(mutate_bytes(value.encode(), rng) if rng.random() < 0.2 else value, safe="")

    def body_for(path, about, rng):
        if path in ("/v1/answers", "/v1/test"):
            return rng.choice([*LABELS.values()])
        if path in ("/v1/sentences", "/v1/parse"):
            records = msgpack.packb(mutate([{"text": text} for text in TEXTS], rng))
            return rng.choice([records, b"on monday", rng.choice([*LOGS.values()]).data])
        media = about.get("requestBody", {}).get("content", {}).get("application/json", {})
        own = media.get("schema", {}).get("properties", fields)
        return json.dumps({name: fields[name] for name in own if name in fields}).encode()

    def stored():
        return engine.edits.to_dict(), engine.answers(), engine.versions(), engine.held()

    def attempt(rng):
        # Those that take more get more.
        weights = [1 + len(about.get("parameters", ())) ** 2 for *_, about in operations]
        [(method, path, about)] = rng.choices(operations, [min(weight, 9) for weight in weights])
        names = [each["name"] for each in about.get("parameters", ()) if rng.random() < 0.3]
        query = "&".join(f"{name}={value_of(name, rng)}" for name in names if name != "wait")
        body = body_for(path, about, rng) if method == "post" else b""
        body = mutate_file(body, rng) if body and rng.random() < 0.7 else body
        headers = served.as_owner | {"Content-Type": rng.choice(TYPES)}
        address, before = f"{path.format(version=value_of('version', rng))}?{query}", stored()
        answer = served.http.request(method, address, content=body, headers=headers)
        assert answer.status_code < 500, f"{path} {answer.text} {address:.99} {body[:99]}"
        if answer.is_error:
            assert answer.json()["error"] and stored() == before, f"{path} wrote, and refused"
            return "refused"

    fuzz(attempt, 150)


@pytest.mark.parametrize("path", ["/v1/answers", "/v1/test"])
def test_an_unknown_encoding_is_the_senders_fault(served, path):
    answer = served.http.post(f"{path}?encoding=-1", json=ANSWERS)
    assert answer.status_code == 400 and "encoding -1 is unknown" in answer.json()["error"]


def test_rasa(served):
    def attempt(rng):
        text = rng.choice(["fly to rome", '/fly@0.5{"city": ["rome", {"a": 1}]}'])
        text = mutate_bytes(text.encode(), rng).decode(errors="replace")
        body = as_json({"text": text, "message_id": "ana", "token": ""}, rng)
        answer = served.http.post("/model/parse", content=body)
        assert answer.status_code < 500, f"{answer.text} {body[:200]}"
        assert answer.json()["error" if answer.is_error else "intent"]
        return answer.is_error and "refused"

    fuzz(attempt, 50)


def test_wyoming(served, caplog):
    port = int(served.server.wyoming.url.rpartition(":")[2])
    data = {"text": "fly to rome", "context": {"satellite_id": "hall", "device_id": "a"}}

    def attempt(rng):
        more = rng.choice([b"", as_json(data, rng)])
        kind = rng.choice(["recognize", "transcript", "describe"])
        event = {"type": kind, "data": data, "data_length": len(more), "payload_length": 0}
        caplog.clear()
        with socket.create_connection(("127.0.0.1", port), 60) as connection:
            connection.sendall(sent := as_json(event, rng) + b"\n" + more)
            connection.shutdown(socket.SHUT_WR)
            answer = connection.makefile("rb").readline()
        assert not [each for each in caplog.records if each.levelname == "ERROR"], sent[:200]
        return "passed over" if not answer else json.loads(answer)["type"] == "error" and "refused"

    fuzz(attempt, 50)
