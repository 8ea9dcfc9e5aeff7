"""Intents, answers, the gate and the newer edits, through the client."""

import json
import stat
from itertools import product

import pytest
from click.testing import CliRunner

from ablstream.cli.main import main
from ablstream.client import Client
from ablstream.engine import coverage
from ablstream.errors import DaemonError
from ablstream.export import export_snapshot
from ablstream.serve.owner import TOKEN_FILE, owner_token
from ablstream.sources.formats.records import UNDECODABLE
from tests.serve.served import TOKENS, alarms, bearer, class_of, scrape, serving, trips
from tests.sources.logs import workbook, zipped

ANSWERS = [
    {
        "text": "fly to rome on monday",
        "intent": "travel",
        "slots": [{"start": 7, "end": 11, "name": "city"}],
    },
    {"text": "wake me at six today", "intent": "alarm", "slots": []},
]


@pytest.fixture
def client(empty):
    empty.learn(trips() + alarms())
    with Client(empty.url, empty.server.owner_token) as client:
        yield client


def test_the_client_teaches_as_the_engine_does(client, empty):
    engine = empty.engine
    assert client.suggest(3) == engine.suggest(3) != []
    assert client.teach(ANSWERS[:1]) == 2
    assert client.teach(json.dumps(ANSWERS[1])) == 3
    assert client.answers() == ANSWERS
    assert client.answers(since=2) == ANSWERS[1:]
    assert client.accuracy() == engine.accuracy()
    assert client.estimate(trend=True) == engine.estimate(trend=True)
    assert client.suggest(2, "alarm", random=True) == engine.suggest(2, "alarm", random=True) != []
    client.skip(trips()[:2])
    client.unskip(trips()[0])
    assert client.skipped() == trips()[1:2]
    assert client.test(ANSWERS) == engine.test(ANSWERS)
    assert (client.test(ANSWERS)["exact"], client.test(ANSWERS, 1)["intent_accuracy"]) == (100, 0)
    assert {"travel", "alarm"} <= {intent["name"] for intent in client.intents()}
    written = [
        empty.http.get(f"/v1/answers?format={name}", headers=empty.as_owner).text
        for name in ("jsonl", "rasa")
    ]
    for content in written:
        client.withdraw(answer["text"] for answer in ANSWERS)
        assert client.answers() == []
        client.teach(content)
        assert sorted(client.answers(), key=str) == ANSWERS


def test_a_bad_answer_is_named_and_changes_nothing(client, empty):
    with pytest.raises(DaemonError, match="line 2"):
        client.teach([ANSWERS[0], {"text": "fly", "slots": [{"start": 0, "end": 9, "name": "a"}]}])
    refusal = empty.http.post("/v1/answers", content=b'{"text": "a"}\n{"text": "\xff"}')
    assert (refusal.status_code, refusal.json()) == (
        400,
        {"error": f"line 2: {UNDECODABLE.detail}"},
    )
    assert (client.answers(), client.versions()) == ([], [1])


def test_files_are_taught_with_notes_and_a_name_is_changed(client, empty, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(Labels=[["said", "aim"], ["to [rome](city)", "go"]]))
    (tmp_path / "b.csv").write_text("said;aim\n:);greet\n")
    notes, reading = [], {"text_field": "said", "intent_field": "aim"}
    client.teach(tmp_path, report=notes.append, **reading)
    assert notes == [f"Examples skipped, as they have no word: 1 ({tmp_path}/b.csv: row 2)."]
    scores = client.test([tmp_path / "a.xlsx", tmp_path / "b.csv"], **reading)
    assert scores == empty.engine.test(tmp_path, **reading) and scores["exact"] == 100
    body = zipped({"a.csv": "said,aim\nhello,greet\n:),greet\n"})
    reply = empty.http.post("/v1/answers", content=body, params=reading).json()
    assert reply["notes"] == ["Examples skipped, as they have no word: 1 (a.csv: row 3)."]
    refusal = empty.http.post("/v1/test", content=(tmp_path / "a.xlsx").read_bytes())
    assert (refusal.status_code, "save it as CSV" in refusal.text) == (400, True)
    version = client.rename("city", "town")
    assert client.snapshot(version).parse("to rome").slots[0].name == "town"
    with pytest.raises(DaemonError, match="No slot is called 'go'"):
        client.rename("go", "fly", "slot")


def test_classes_and_intents_are_edited(client, empty):
    city = class_of(client.snapshot(), "rome")
    [label, *_] = client.intents()[0]["ids"]
    client.name(label, "commonest")
    assert client.intents()[0]["name"] == "commonest"
    client.remove("oslo", city)
    assert client.edits()["removals"] == {"oslo": [city]}
    client.unremove("oslo", city)
    assert client.members("york") == [{"phrase": "new york", "class": city, "name": None}]
    client.new_class("capital", ["Rome", "oslo"])
    assert client.members("rome", exact=True)[0]["name"] == "capital"
    client.hold(1)
    blocked = empty.http.post("/v1/edits/block", json={"phrase": "york"}).json()
    assert ([m["phrase"] for m in blocked["taken"]], blocked["served"], client.held()) == (
        ["new york"],
        1,
        1,
    )


def test_suggestions_always_need_a_token(tmp_path):
    with serving(state=tmp_path) as served:
        served.learn(trips())
        for headers in ({}, {"Authorization": "Bearer"}, bearer("edit")):
            refusal = served.http.get("/v1/suggestions", headers=headers)
            assert (refusal.status_code, "ablstream page" in refusal.text) == (401, True)
        (tmp_path / "address").write_text(served.url)
        token = served.server.owner_token
        printed = CliRunner().invoke(main, ["page", "--state", str(tmp_path)]).output
        assert printed == f"{served.url}/#token={token}\n"
    assert stat.S_IMODE((tmp_path / TOKEN_FILE).stat().st_mode) == 0o600
    with serving(state=tmp_path, **TOKENS) as served:
        assert owner_token(tmp_path) == token
        statuses = [
            served.http.get("/v1/suggestions", headers=headers).status_code
            for headers in (served.as_owner, bearer("edit"), bearer("read"), bearer("feed"))
        ]
        assert statuses == [200, 200, 403, 403]
    assert "No daemon" in CliRunner().invoke(main, ["page", "--state", str(tmp_path)]).output


def test_only_the_owner_reads_answers_or_learns_what_was_taught(client, empty):
    client.teach(ANSWERS, public=True)
    assert client.answers() == [answer | {"public": True} for answer in ANSWERS]
    refusals = [empty.http.get(f"/v1/answers?format={name}") for name in ("json", "jsonl", "rasa")]
    for text in (ANSWERS[0]["text"], "never taught"):
        refusals.append(empty.http.post("/v1/answers/withdraw", json={"text": text}))
    assert len({(refusal.status_code, refusal.text) for refusal in refusals}) == 1
    assert refusals[0].status_code == 401 and len(client.answers()) == 2


def test_traffic_is_counted_by_intent_with_bounded_labels(empty, monkeypatch):
    monkeypatch.setattr(coverage, "MOST_INTENTS", 1)
    snapshot = empty.learn(trips() + alarms() * 20)
    commonest = next(iter(snapshot.grammar.intents))
    familiar = next(text for text in alarms() if snapshot.parse(text).intent.id == commonest)
    empty.engine.name(commonest, "alarm")
    for texts in ([familiar] * 1280, ["zorp blip quux frob"] * 7, ["fly to rome on monday"] * 3):
        empty.http.post("/v1/sentences", json=texts)
    metrics = scrape(empty)
    traffic = {key[1]: n for key, n in metrics.items() if key[0] == "intent_sentences_total"}
    assert traffic == {"alarm": 1280, "unfamiliar": 7, "unnamed": 3, "other": 0}
    assert metrics["unnamed_sentences_total",] == 10
    assert (metrics["acted_sentences_total",], metrics["refused_sentences_total",]) == (1280, 10)
    for kind, expected in ("acted", [1280, 0]), ("refused", [0, 10]):
        name = f"intent_{kind}_sentences_total"
        assert [metrics[name, "alarm"], metrics[name, "other"]] == expected


def test_what_is_out_of_scope_is_refused_and_still_familiar(empty):
    empty.learn(trips() + alarms() * 20)
    empty.engine.teach([{"text": alarms()[0], "intent": "out_of_scope"}])
    empty.http.post("/v1/sentences", json=[alarms()[0]] * 5)
    status = empty.http.get("/v1/status").json()
    assert (status["coverage"], status["traffic"]["unfamiliar"], status["acted"]) == (1, 0, 0)
    assert status["refused_by_intent"]["out_of_scope"] == 5


def test_the_gate_shows_in_status_and_metrics(tmp_path):
    labelled = [{"text": text, "intent": "travel"} for text in trips()[::6]]
    (tmp_path / "gate.jsonl").write_text("\n".join(map(json.dumps, labelled)))
    with serving(gate=tmp_path / "gate.jsonl") as served:
        served.learn(trips())
        served.engine.teach(labelled)
        assert scrape(served)["gate_blocked",] == 0
        worse = served.http.post(
            "/v1/answers", json=[row | {"intent": "other"} for row in labelled]
        )
        assert worse.json() == {"version": 3, "served": 2}
        metrics = scrape(served)
        assert served.http.get("/v1/status").json()["gate"]["blocked"]
    assert (metrics["gate_blocked",], metrics["snapshot_held",]) == (1, 0)
    assert (metrics["gate_right_ratio", "served"], metrics["gate_right_ratio", "newest"]) == (1, 0)
    outcomes = product(["right", "wrong", "refused"], ["served", "newest"])
    shares = [metrics["gate_outcome_ratio", *labels] for labels in outcomes]
    assert shares == [1, 0, 0, 1, 0, 0]


def test_parsing_exporting_and_comparing(client, empty):
    with pytest.raises(DaemonError, match="intents"):
        client.export("hassil")
    snapshot = empty.engine.snapshots.load()
    expected = export_snapshot(snapshot, "hassil", all_intents=True).content
    assert client.export("hassil", all_intents=True) == expected
    client.teach(ANSWERS)
    assert client.diff()["versions"] == [1, 2]
    texts = [answer["text"] for answer in ANSWERS]
    lines = client.parse(texts).splitlines()
    assert [json.loads(line)["intent"]["name"] for line in lines] == ["travel", "alarm"]
    assert client.parse(texts * 1000, "brackets") == client.parse(texts, "brackets") * 1000
    labelled = client.parse(texts * 1000, "rasa").decode()
    assert "[rome](city)" in labelled
    assert client.test(labelled)["exact"] == 100


def test_speakers_are_sent_and_forgotten():
    with (
        serving(speaker_field="user", where=("channel=web",)) as served,
        Client(served.url) as client,
    ):
        client.add(["fly to lima"] * 20, ["ana"] * 20)
        assert client.phrase("lima")["count"] == 0
        client.add(["fly to lima"] * 3, ["bo", "cy", 7])
        assert client.phrase("lima")["count"] > 0
        assert client.add(["fly to rome"]).accepted == 1
        assert client.forget_speaker("7") == 1
