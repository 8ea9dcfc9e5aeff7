import random
from contextlib import suppress

import numpy as np
import orjson
import pytest

from ablstream import Engine, Snapshot
from ablstream.demo import sample_answers
from ablstream.errors import EditError, InputError, SnapshotError
from ablstream.grammar.slots.tagger import MAX_SLOT_NAMES

LABELLED = sample_answers(1500)
ANSWER_FOR = {row["text"]: row for row in LABELLED}
UNSEEN = [row for row in sample_answers(300, seed=1) if row["text"] not in ANSWER_FOR]
ODD = {
    "text": "Fly Zorblat from Rome to Oslo",
    "intent": "odd",
    "slots": [{"start": 4, "end": 21, "name": "airline"}],
}


def taught_engine(texts):
    engine = Engine()
    engine.learn(texts)
    engine.teach([*list(ANSWER_FOR.values())[:60], ODD])
    return engine


@pytest.fixture(scope="module")
def assistant():
    with Engine() as engine:
        engine.learn([row["text"] for row in LABELLED])
        for _ in range(3):
            engine.teach(ANSWER_FOR[row["text"]] for row in engine.suggest(50))
        yield engine


@pytest.fixture
def engine(open_engine):
    with open_engine() as engine:
        engine.learn([row["text"] for row in LABELLED[:300]])
        yield engine


def named_slots(analysis):
    return [(slot.name, slot.text) for slot in analysis.slots if slot.name]


def test_answers_make_an_assistant(assistant):
    scores = assistant.test(UNSEEN)
    assert scores["intent_accuracy"] > 80 and scores["slot_f1"] > 85
    analysis = assistant.publish().parse("I need a flight from Paris to Qwerty today")
    assert named_slots(analysis) == [
        ("origin", "Paris"),
        ("destination", "Qwerty"),
        ("day", "today"),
    ]


def test_no_answered_utterance_is_suggested_and_taught_ones_parse_as_taught(assistant):
    answers = assistant.answers()
    assert len(answers) == 150
    assert not {row["text"] for row in answers} & {row["text"] for row in assistant.suggest(100)}
    assert assistant.test(answers)["exact"] == 100


def test_accuracy_counts_only_guesses_made_before_their_answers(assistant):
    accuracy = assistant.accuracy()
    assert (accuracy["answers"], accuracy["utterances"]) == (150, 100)
    assert 20 < accuracy["exact"] < 100


def test_a_snapshot_carries_the_tagger(assistant):
    snapshot, texts = assistant.publish(), [row["text"] for row in UNSEEN + assistant.answers()]
    for content in (snapshot.to_bytes(), snapshot.to_json()):
        assert Snapshot.from_bytes(content).parser.parse(texts) == snapshot.parser.parse(texts)
    assert [snapshot.parse(text).slots for text in texts[:20]] == [
        analysis.slots for analysis in snapshot.parser.parse(texts)[:20]
    ]


def test_a_damaged_tagger_is_refused_or_parses_soundly(assistant):
    snapshot, rng = assistant.publish(), random.Random(0)
    texts = [row["text"] for row in UNSEEN[:5] + assistant.answers()]
    sentences = snapshot.tokenizer.number(texts)
    understood, stored = (
        snapshot.parser.understand(sentences),
        orjson.dumps(snapshot.tagger.to_dict()),
    )
    for _ in range(150):
        data = orjson.loads(stored)
        arrays = [v for v in (data | data["vocabulary"]).values() if isinstance(v, dict)]
        arrays = [array for array in arrays if array.get("values")]
        values = rng.choice(arrays)["values"]
        values[rng.randrange(len(values))] = rng.choice([-1, 0, 1, 99, 2**31 - 1, -(2**31)])
        with suppress(SnapshotError):
            tagger = type(snapshot.tagger).from_dict(data)
            found = tagger.tag(sentences, understood.phrases, understood.verdicts.named)
            lengths = sentences.lengths.repeat(found.offsets[1:] - found.offsets[:-1])
            assert (
                (found.starts >= 0) & (found.starts < found.ends) & (found.ends <= lengths)
            ).all()
            assert set(found.classes) <= set(range(len(tagger.names)))


def test_answers_outrank_the_stream_and_survive_a_restart_and_relearning(open_engine):
    with open_engine() as engine:
        engine.learn([row["text"] for row in LABELLED[:300]])
        engine.teach([*LABELLED[:40], ODD])
    with open_engine() as engine:
        engine.learn([row["text"] for row in LABELLED[300:600]])
        analysis = engine.publish().parse("fly zorblat from rome to oslo!")
        assert engine.answers()[-1] == ODD
    assert analysis.intent.name == "odd"
    assert named_slots(analysis) == [("airline", "zorblat from rome")]


def test_an_answer_is_changed_and_withdrawn(engine):
    engine.teach([ODD, LABELLED[0]])
    changed = {"text": ODD["text"].upper(), "intent": "other", "slots": []}
    assert named_slots(engine.teach([changed]).parse(ODD["text"])) == []
    assert engine.answers() == [changed, LABELLED[0]]
    with pytest.raises(EditError, match="no answer for 'hello'"):
        engine.withdraw([ODD["text"], "hello"])
    assert b"zorblat" not in engine.withdraw(ODD["text"]).to_bytes()
    assert engine.answers() == [LABELLED[0]]


def test_a_typo_or_another_case_does_not_hide_a_taught_utterance(engine):
    text = "play some clasical music in the Straße"
    answer = {"text": text, "intent": "odd", "slots": [{"start": 5, "end": 18, "name": "odd"}]}
    snapshot = engine.teach([*LABELLED[:40], answer])
    for analysis in snapshot.parser.parse([text, text.upper()]):
        assert [(name, value.lower()) for name, value in named_slots(analysis)] == [
            ("odd", "some clasical")
        ]
        assert analysis.intent.name == "odd"
    engine.withdraw(text.upper())


def test_a_bad_batch_changes_nothing(engine):
    version = engine.teach([ODD]).version
    with pytest.raises(InputError, match="answer 2"):
        engine.teach([LABELLED[0], {"text": "hello"}])
    names = [{"start": 0, "end": 1, "name": f"n{n}"} for n in range(MAX_SLOT_NAMES)]
    with pytest.raises(InputError, match="slot names"):
        engine.teach({"text": f"a {n}", "slots": [name]} for n, name in enumerate(names))
    assert (engine.answers(), engine.publish().version) == ([ODD], version)


def test_forget_erases_an_answer_and_block_hides_it(engine, state):
    engine.teach([ODD, LABELLED[0]])
    assert b"zorb" not in engine.block("zorblat").to_bytes()
    engine.unblock("zorblat")
    engine.forget("zorblat")
    assert engine.answers() == [LABELLED[0]]
    assert not any(b"zorb" in path.read_bytes().lower() for path in state.glob("state.db*"))


def test_an_empty_stream_can_be_taught():
    with Engine() as engine:
        assert engine.suggest() == []
        analysis = engine.teach([ODD]).parse(ODD["text"])
    assert named_slots(analysis) == [("airline", "Zorblat from Rome")]


def test_the_tagger_depends_on_no_rare_word_nor_on_the_order_of_the_stream():
    texts = [row["text"] for row in LABELLED[:400]]
    with (
        taught_engine([*texts, "fly to zorblatia with quux"]) as one,
        taught_engine(["fly to wibble with frob", *texts[::-1]]) as other,
    ):
        assert one.publish().tagger.to_dict() == other.publish().tagger.to_dict()


def test_a_learner_tags_a_rare_word_by_its_shape_alone(assistant):
    snapshot = assistant.publish()
    sentences = snapshot.tokenizer.number(["play some rome", "play some jazz", "play some qwerty"])
    found = snapshot.parser.understand(sentences)
    public = np.isin(sentences.words, ["play", "some"])
    text = snapshot.tagger.text(sentences, found.phrases, found.verdicts.named, public)
    assert len({text.words[word].tobytes() for word in sentences.text[2::4]}) == 1


@pytest.mark.parametrize("publishes", [False, True])
def test_the_first_text_is_asked_about_without_waiting_for_a_snapshot(publishes):
    with Engine() as engine:
        assert engine.suggest() == []
        assert not engine.snapshots.list()
        if publishes:
            engine.publish()
        engine.learn(["fly to rome", "fly to oslo", "play some jazz"] * 10)
        assert len(engine.suggest()) == 3


def test_answers_given_before_any_text_count_once_there_is_some():
    with Engine() as engine:
        engine.teach([{"text": "fly to lima", "intent": "fly"}])
        engine.learn(["fly to rome", "fly to oslo", "play some jazz"] * 10)
        snapshot = engine.teach([{"text": "play some jazz", "intent": "play"}])
    assert snapshot.parse("fly to lima").intent.name == "fly"


def test_an_intent_that_only_answers_made_is_renamed_through_them(engine):
    engine.teach([ODD, *LABELLED[:60]])
    label = engine.publish().parse(ODD["text"]).intent.id
    with pytest.raises(EditError, match=f"{label} exists only through its answers"):
        engine.name(label, "even")
    assert engine.teach([ODD | {"intent": "even"}]).parse(ODD["text"]).intent.name == "even"


def test_an_answer_is_public_only_while_it_is_taught_so(engine):
    def public():
        return [answer.get("public") for answer in engine.answers()]

    given = [ODD, LABELLED[0] | {"public": True}, LABELLED[1] | {"public": False}]
    engine.teach(given)
    assert public() == [None, True, None]
    engine.teach(given, public=True)
    assert public() == [True, True, None]
    engine.teach([ODD])
    assert public() == [None, True, None]


def test_an_answer_that_was_read_can_be_changed_and_taught_again():
    with Engine() as engine:
        engine.teach([{"text": "fly to rome", "slots": [{"start": 7, "end": 11, "name": "a"}]}])
        [answer] = engine.answers()
        answer["slots"][0]["name"] = "city"
        assert engine.answers()[0]["slots"][0]["name"] == "a"
        assert engine.teach([answer]).parse("fly to rome").slots[0].name == "city"
