"""Aimed, random and skipped questions, and the estimate that answers to them sharpen."""

import json

import pytest

from ablstream import Engine, Settings
from ablstream.demo import sample_answers
from ablstream.errors import InputError
from tests.forking import ablstream

STREAM = sample_answers(1500)
ANSWER_FOR = {row["text"]: row for row in STREAM}


def texts(rows):
    return [row["text"] for row in rows]


def answers_to(questions):
    return [ANSWER_FOR[text] for text in texts(questions) if text in ANSWER_FOR]


@pytest.fixture
def engine(tmp_path):
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(texts(STREAM))
        engine.teach(answers_to(engine.suggest(20)))
        yield engine


def test_questions_keep_to_a_name_an_id_or_a_topic(engine):
    intent, topic = next(each for each in engine.intents() if each["name"]), engine.topics()[-1]
    aims = {intent["name"]: intent["ids"], intent["ids"][0]: intent["ids"]}
    for aim, ids in (aims | {topic["id"]: topic["intents"]}).items():
        for random in (False, True):
            found = [question["intent_id"] for question in engine.suggest(5, aim, random)]
            assert len(found) == 5 and set(found) <= set(ids)
    with pytest.raises(InputError, match="no intent or topic called 'nonesuch'"):
        engine.suggest(intent="nonesuch")


def test_random_questions_follow_the_traffic():
    with Engine() as engine:
        engine.learn(texts(STREAM[:100]) + ["yes please"] * 5000)
        assert texts(engine.suggest(1, random=True)) == ["yes please"]


def test_a_common_request_of_one_wording_is_asked_about_early():
    with Engine() as engine:
        engine.learn(texts(STREAM) + ["thanks that is all"] * 300)
        assert "thanks that is all" in texts(engine.suggest(10))


def test_skips_outlive_a_restart_but_not_forgetting(engine, tmp_path):
    first = texts(engine.suggest(3))
    engine.skip([first[0].upper(), *first[1:], "call ostrow"])
    engine.unskip(first[2])
    assert not set(first[:2]) & set(texts(engine.suggest(1000)))
    engine.forget("ostrow")
    assert not any(b"ostrow" in file.read_bytes() for file in tmp_path.iterdir())
    engine.close()
    assert ablstream("skip", "--state", tmp_path).stdout.splitlines() == first[:2]
    ablstream("skip", "--undo", first[0], "--state", tmp_path)
    with Engine(Settings(state=tmp_path)) as engine:
        assert engine.skipped() == [first[1]]


def test_answers_since_a_version_are_the_new_and_the_changed(engine):
    version, (kept, changed, *_) = engine.snapshot().version, engine.answers()
    given = [changed | {"intent": "other"}, {"text": "hello there", "intent": "greet"}]
    engine.teach([kept, *given])
    assert engine.answers(since=version) == given


def test_the_estimate_is_near_the_truth_and_rises_with_the_answers(engine, tmp_path):
    engine.teach(answers_to(engine.suggest(30)))
    found, truth = engine.estimate(trend=True), engine.test(sample_answers(1000, seed=1))
    for kind, (least, most) in found["intervals"].items():
        assert least <= found[kind] <= most
        assert found[kind] == pytest.approx(truth[kind], abs=10)
    assert found["trend"][0]["right"] + 20 < found["trend"][-1]["right"] == found["right"]
    rights = [intent["right"] for intent in found["intents"]]
    assert rights == sorted(rights) and len(rights) > 1
    engine.close()
    assert json.loads(ablstream("estimate", "-f", "json", "--state", tmp_path).stdout)["intents"]
    assert found["intents"][0]["name"] in ablstream("estimate", "--state", tmp_path).stdout


def test_failed_random_checks_count_and_corrections_do_not(engine):
    def overrule(questions):
        engine.teach([{"text": each["text"], "intent": "other"} for each in questions])
        return engine.estimate()

    intent = max(engine.estimate()["intents"], key=lambda each: each["share"])["name"]
    corrected = overrule(engine.suggest(10, intent, random=True))
    checked = overrule(engine.suggest(30, random=True))
    assert (corrected["checked"], checked["checked"]) == (0, 30)
    assert corrected["wrong"] < corrected["right"] and checked["wrong"] > checked["right"]


def test_there_is_no_estimate_without_names_or_traffic():
    with Engine() as engine:
        assert engine.estimate()["right"] is None
        engine.teach(STREAM[:1])
        assert engine.estimate(trend=True)["right"] is None
        engine.learn(texts(STREAM[:1]))
        engine.publish()
        assert engine.estimate(trend=True)["right"] is None
