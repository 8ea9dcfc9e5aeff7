"""What must not leave a real daemon, by any door."""

from ablstream.export import FORMATS
from tests.forking import Daemon, ablstream
from tests.serve.served import export_query, trips

MASKED = ["sam.quokka@example.com", "https://example.org/wombat", "+1 202 555 0143"]
# Each stays one short of being public: two utterances, and nine repeats of one.
RARE = ["fly to zanzibar on monday", "fly to zanzibar on friday", *["fly to xanadu on monday"] * 9]
RARE_PHRASE = "cairo train hotels"  # of words that are all public
SECRETS = ["quokka", "wombat", "555 0143", "5550143", "zanzibar", "xanadu", RARE_PHRASE, "yeti"]
ASKED_APART = {"/v1/phrases", "/v1/members", "/v1/suggestions", "/v1/skips", "/v1/answers"}


def every_answer(http):
    versions = [info["version"] for info in http.get("/v1/snapshots").json()["snapshots"]]
    for path, operations in http.get("/openapi.json").json()["paths"].items():
        if "get" in operations and "{version}" not in path and path not in ASKED_APART:
            yield http.get(path)
    for version in versions:
        yield http.get(f"/v1/snapshots/{version}/overview")
        yield http.get(f"/v1/uncovered?version={version}")
        yield http.get(f"/v1/diff?from=1&to={version}")
        for name in FORMATS:
            yield http.get(f"/v1/snapshots/{version}?{export_query(name)}")
            yield http.get(f"/v1/snapshots/{version}/report?{export_query(name)}")
    for text in ["fly to", "to", "on monday", "rome", "cairo", "train", "train hotels", "<email>"]:
        yield http.get("/v1/phrases", params={"text": text})
        yield http.get("/v1/members", params={"phrase": text})
    yield http.post("/v1/parse", json=["fly to rome on monday", "fly to nowhere on monday"])
    yield http.get("/")


def test_masked_and_rare_text_never_leaves(tmp_path):
    with Daemon(tmp_path) as daemon:
        http = daemon.http
        answers = [http.post("/v1/sentences", json=trips()), http.post("/v1/snapshots")]
        answers += [
            http.post("/v1/sentences", json=[*trips(MASKED), *RARE, RARE_PHRASE]),
            http.post("/v1/sentences", content=b"yeti \xff\n" + b"yeti " * 3000),
            http.post("/v1/sentences", json=[{"yeti": "yeti"}, ["yeti"]]),
            http.post("/v1/snapshots"),
            *(
                http.post("/v1/edits/name", json={"id": intent["ids"][0], "name": "trip"})
                for intent in http.get("/v1/intents").json()["intents"]
            ),
            http.post("/v1/edits/block", json={"phrase": "zanzibar"}),
        ]
        refusals = [
            http.post("/v1/sentences", content='["yeti', headers={"content-type": "text/json"}),
            http.get("/v1/suggestions?n=1000"),
            http.get("/v1/answers"),
            http.get("/v1/skips"),
            http.get("/yeti?text=yeti"),
            http.post("/v1/edits/forget", json={"phrase": MASKED[0]}),
        ]
        unseen = http.get("/v1/phrases?text=never+ever+said").json()
        for text in ("zanzibar", "to xanadu", RARE_PHRASE):
            answer = http.get("/v1/phrases", params={"text": text}).json()
            assert answer | {"phrase": ""} == unseen | {"phrase": ""}
        answers += every_answer(http)
        printed = [
            ablstream(name, "--snapshot", daemon.url).stdout for name in ("diff", "uncovered")
        ]
        daemon.process.terminate()
        assert daemon.process.wait() == 0
        printed.append(daemon.log)

    assert [answer.url for answer in answers if answer.is_error] == []
    assert all(refusal.is_client_error for refusal in refusals)
    said = "\n".join([*printed, *(f"{a.headers.items()} {a.text}" for a in answers + refusals)])
    assert all(public in said for public in ("new york", "<email>", "<url>", "<number>"))
    assert [secret for secret in SECRETS if secret in said.lower()] == []
