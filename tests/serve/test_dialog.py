"""Rasa's endpoint, Wyoming with its own client, and learning from what they are asked."""

import asyncio
import socket
from contextlib import contextmanager

import pytest
from wyoming.asr import Transcript
from wyoming.client import AsyncClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.intent import Entity, Intent, Recognize

from ablstream import Engine, Settings, limits
from ablstream.errors import DaemonError
from ablstream.serve import service
from tests.processes import wait_until
from tests.serve.home import answers
from tests.serve.served import TOKENS, bearer, scrape, serving

FLIGHT = "Fly from Oslo to Rome!"
FOREIGN = "zebras hum quietly"
TOKEN = TOKENS["read_token"]


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    monkeypatch.setattr(service, "_TIDY_EVERY", 0.05)


@contextmanager
def at_home(**settings):
    with serving(wyoming="127.0.0.1:0", **settings) as served:
        served.engine.teach(answers())
        yield served


@pytest.fixture(scope="module")
def home():
    with at_home(**TOKENS) as served:
        yield served


def rasa(served, text, **more):
    body = {"token": TOKEN, "text": text} | more
    return served.http.post("/model/parse", json=body).raise_for_status().json()


def wyoming(served, *events):
    """The first reply."""

    async def ask():
        async with AsyncClient.from_uri(served.server.wyoming.url) as client:
            for event in events:
                await client.write_event(event)
            return await client.read_event()

    return asyncio.run(ask())


def connect(served, sent=b""):
    port = int(served.server.wyoming.url.rpartition(":")[2])
    connection = socket.create_connection(("127.0.0.1", port), 60)
    connection.sendall(sent)
    return connection


def test_rasa_gets_the_intent_its_ranking_and_entities_with_roles(home):
    parsed = rasa(home, FLIGHT)
    assert (parsed["text"], parsed["intent"]["name"]) == (FLIGHT, "book_flight")
    assert parsed["intent_ranking"][0] == parsed["intent"]
    assert len(parsed["intent_ranking"]) > 1
    assert parsed["entities"] == [
        {"entity": "city", "role": "origin", "value": "Oslo", "start": 9, "end": 13},
        {"entity": "city", "role": "goal", "value": "Rome", "start": 17, "end": 21},
    ]


@pytest.mark.parametrize("text", [FOREIGN, "", "on " * 3000, "/r/lamps is a forum", "/a@1.2.3"])
def test_what_is_not_accepted_falls_back(home, text):
    parsed = rasa(home, text)
    assert parsed["intent"]["name"] == parsed["intent_ranking"][0]["name"] == "nlu_fallback"
    assert wyoming(home, Transcript(text).event()).type == "not-recognized"


def test_an_intent_without_a_name_falls_back():
    with serving(wyoming="127.0.0.1:0") as served:
        assert served.http.post("/model/parse", json={"text": "hi"}).status_code == 404
        assert "No snapshot" in wyoming(served, Transcript("hi").event()).data["text"]
        assert served.learn(["fly to rome", "fly to oslo"] * 20).parse("fly to rome").accepted
        assert rasa(served, "fly to rome")["intent"]["name"] == "nlu_fallback"
        assert wyoming(served, Transcript("fly to rome").event()).type == "not-recognized"
        assert scrape(served)["dialog_replies_total", "refused", "rasa"] == 1


@pytest.mark.parametrize(
    ("text", "confidence", "entities"),
    [
        ("/inform", 1, []),
        (' /inform{"city": "Rome"} ', 1, [("city", "Rome")]),
        ('/inform@0.7{"size": [1, 2], "to": null}', 0.7, [("size", 1), ("size", 2), ("to", None)]),
        ("/inform{city}", 1, []),
    ],
)
def test_a_button_says_its_own_meaning(home, text, confidence, entities):
    parsed = rasa(home, text)
    assert parsed["intent"] == {"name": "inform", "confidence": confidence}
    assert [(each["entity"], each["value"]) for each in parsed["entities"]] == entities


def test_a_retrieval_intent_selects_its_response(home):
    parsed = rasa(home, "when are you open")
    assert parsed["intent"]["name"] == "faq"
    assert parsed["response_selector"]["faq"]["response"]["utter_action"] == "utter_faq/hours"


def test_rasa_needs_the_read_token_wherever_it_is_sent(home):
    def status(query="", headers=None, **body):
        body = {"text": "/greet"} | body
        return home.http.post(f"/model/parse{query}", json=body, headers=headers).status_code

    assert status(token=TOKEN) == status(f"?token={TOKEN}", token=None) == 200
    assert status(headers=bearer("read")) == 200
    assert status() == status(token="r-secre") == status("?token=x") == status(token=[1]) == 401
    assert status(token=TOKENS["feed_token"]) == 403
    assert status(token=TOKEN, headers={"Origin": "http://other.example"}) == 403
    assert status(token=TOKEN, text=7) == 400
    assert status(text="a" * limits.MAX_HEAD_BYTES) == 413


def test_wyoming_describes_itself_and_recognises(home):
    [program] = Info.from_event(wyoming(home, Describe().event())).intent
    assert (program.name, program.installed, program.models[0].languages) == ("ablstream", True, [])
    flight = Intent("book_flight", [Entity("city_origin", "Oslo"), Entity("city_goal", "Rome")])
    for asked in (Transcript(FLIGHT, language="en"), Recognize(FLIGHT)):
        assert Intent.from_event(wyoming(home, Event("unknown"), asked.event())) == flight


@pytest.mark.parametrize(
    ("sent", "said"),
    [
        (b'{"type": "transcript", "data_length": 1000000000}\n', b"limited to"),
        (b'{"type": "audio-chunk", "payload_length": 1000000000}\n', b"limited to"),
        (b'{"type": "transcript", "data": {"text": 7}}\n', b"needs a text"),
        (b'{"type": "transcript", "data": []}\n', b"is an object"),
        (b"[1]\n", b"not a whole"),
        (b"GET / HTTP/1.1\r\n\r\n", b""),
        (b"x" * (limits.MAX_RECORD_BYTES + 1), b""),
    ],
    ids=range(7),
)
def test_a_bad_event_ends_its_connection_alone(home, sent, said, caplog):
    with connect(home, sent) as connection:
        assert said in connection.makefile("rb").read()
    assert wyoming(home, Transcript(FLIGHT).event()).type == "intent"
    assert not caplog.records


def test_wyoming_has_the_limits_on_silence_and_connections(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CONNECTIONS", 2)
    with at_home() as served:
        with connect(served) as oldest, connect(served):
            assert wyoming(served, Transcript(FLIGHT).event()).type == "intent"
            assert oldest.recv(1) == b""
        for name in ("FIRST_REQUEST_SECONDS", "IDLE_SECONDS"):
            monkeypatch.setattr(limits, name, 0.2)
        for sent in (b"", b'{"type": "tra', b'{"type": "transcript", "data": {"text": "hi"}}\n'):
            with connect(served, sent) as silent:
                assert (b"not-recognized" in silent.makefile("rb").read()) == sent.endswith(b"\n")


def test_wyoming_is_off_unless_it_is_given_an_address(empty):
    assert empty.server.wyoming is None
    with pytest.raises(DaemonError, match="--wyoming takes"), serving(wyoming="10500"):
        pass


def ask_each_way(served, text, speaker):
    rasa(served, text, message_id=speaker and f"{speaker} 1")
    context = {"conversation_id": text, "device_id": speaker and f"{speaker} 2"}
    wyoming(served, Transcript(text, context).event())
    record = {"text": text, "user": f"{speaker} 3"} if speaker else [text]
    served.http.post("/v1/parse", json=record).raise_for_status()


def test_what_is_parsed_is_learned_with_its_speaker_and_only_if_asked(tmp_path):
    with at_home(state=tmp_path / "off") as served:
        ask_each_way(served, FOREIGN, "ann")
    with Engine(Settings(state=tmp_path / "off")) as engine:
        assert engine.status()["sentences"] == 0

    with at_home(state=tmp_path / "on", learn_parsed=True, speaker_field="user") as served:
        for number in range(12):
            rasa(served, f"i am ostrow {number % 4}", message_id="ostrow")
        rasa(served, '/inform{"pin": "secret"}')
        served.http.post("/v1/parse?learn=false", content="half a senten").raise_for_status()
        ask_each_way(served, FOREIGN, "ann")
        wait_until(lambda: served.engine.status()["retained"] == 15)
        assert served.engine.phrase("ostrow")["count"] == 0  # however often one person says it
        assert served.engine.phrase(FOREIGN)["count"] == 3
        assert [served.engine.forget_speaker(f"ann {door}") for door in (1, 2, 3)] == [1, 1, 1]
        ask_each_way(served, "just before the end", None)
    with Engine(Settings(state=tmp_path / "on")) as engine:
        assert engine.status()["sentences"] == 18


def test_a_chat_that_is_parsed_at_each_turn_is_learned_once():
    with at_home(learn_parsed=True) as served:
        turns = []
        for text in ("i am ostrow", "fly to rome", "thanks"):
            turns.append({"role": "user", "content": text})
            served.http.post("/v1/parse", json={"messages": turns}).raise_for_status()
            turns.append({"role": "assistant", "content": "ok"})
        wait_until(lambda: (counts := served.engine.status())["sentences"] + counts["skipped"] == 9)
        assert served.engine.status()["sentences"] == 3


def test_answers_neither_wait_for_learning_nor_fail_with_it(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WAITING_BYTES", 20_000)
    with at_home(learn_parsed=True) as served:
        with served.engine.store.transaction():  # as a stalled disk would
            for _ in range(60):
                assert rasa(served, FLIGHT)["intent"]["name"] == "book_flight"
            dropped = scrape(served)["unlearned_requests_total",]
        assert 0 < dropped < 60
        wait_until(lambda: served.engine.status()["sentences"] == 60 - dropped)
