"""What a tagger may hold of private answers."""

import re
from dataclasses import replace

import orjson
import pytest

from ablstream import Engine
from ablstream.demo import sample_answers
from ablstream.grammar.hashing import hash_utterances, hash_word
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.answers import Answer
from ablstream.learn.slots.fitting import SlotLearner, among
from ablstream.text.sentences import Sentences

LABELLED = sample_answers(400)


def answer(marked):
    """From "fly to [rome](city)"."""
    words, slots = [], []
    for value, name, word in re.findall(r"\[(.*?)]\((.*?)\)|(\S+)", marked):
        if name:
            slots.append((len(words), len(words) + len(value.split()), name))
        words += (word or value).split()
    return Answer(tuple(words), None, tuple(slots))


@pytest.fixture(scope="module", params=[LABELLED, []], ids=["stream", "no stream"])
def engine(request):
    with Engine() as engine:
        engine.learn([row["text"] for row in request.param])
        engine.teach(LABELLED[:40])
        yield engine


def fit(engine, *answers):
    model = engine._publisher._composer.model
    learner = SlotLearner(model.utterances, model.grammar)
    answers = [*engine._publisher.answers, *answers]
    names = [intent.name for intent in model.grammar.intents.values()]
    tagger, _ = learner.fit(Pool.count(answers, model.utterances), model.segmenter)
    hashes = hash_utterances(Sentences.from_words(answer.words for answer in answers))
    return among(tagger, answers, answers, hashes.tolist(), names)


def slots_of(engine, tagger, text):
    snapshot = replace(engine.publish(), tagger=tagger)
    return [(slot.name, slot.text) for slot in snapshot.parse(text).slots]


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("call [{}](person) now", "aaron ostrow", "zygmunt abara"),
        ("call [{}](person) now", "playlister", "wqzx"),  # one has the affixes of public words
        ("[{0}](person) is spelled {0}", "ostrow", "abara"),
        ("take [{}](dose) now", "20mg", "15ml"),
        ("my pin is {} for [rome](origin)", "4711", "9382"),
        ("my pin is [{}](pin)", "4711", "9382"),
    ],
)
def test_only_an_utterances_hash_depends_on_a_private_value(engine, frame, one, other):
    taggers = [fit(engine, answer(frame.format(value))).to_dict() for value in (one, other)]
    hashes = [set(tagger.pop("taught_hashes")["values"]) for tagger in taggers]
    assert taggers[0] == taggers[1]
    assert len(hashes[0] - hashes[1]) == (0 if one.isdigit() else 2)  # the halves of one hash


def test_a_private_word_has_weights_only_under_its_hash(engine):
    tagger = fit(engine, answer("zorblat [quux](person)"), answer("zorblat [wibble](person)"))
    assert not re.search(b"zorb|blat|quux|wibb", orjson.dumps(tagger.to_dict()))
    assert hash_word("zorblat") in tagger.vocabulary.hashes
    assert tagger.knows("zorblat") and not tagger.knows("quux")
    assert slots_of(engine, tagger, "Zorblat Xyzzy") == [("person", "Xyzzy")]


def test_a_public_answers_words_are_listed(engine):
    tagger = fit(engine, replace(answer("zorblat [quux](person)"), public=True))
    assert {"zorblat", "quux"} <= set(tagger.vocabulary.words)


def test_an_utterance_is_recalled_as_typed_and_with_any_code(engine):
    tagger = fit(engine, answer("play [clasical](odd) music for [4711](pin)"))
    found = slots_of(engine, tagger, "Play clasical music for 1234")
    assert found == [("odd", "clasical"), ("pin", "1234")]


def test_answers_that_share_a_hash_are_recalled_only_if_they_agree(engine):
    def recalled(*marked):
        return len(fit(engine, *map(answer, marked)).taught.hashes)

    assert recalled("it is [4711](pin)", "it is [9382](pin)") == recalled() + 1
    assert recalled("it is [4711](pin)", "it is [1985](year)", "it is [9382](pin)") == recalled()


def test_once_a_slot_is_taught_only_named_ones_are_listed():
    texts = [row["text"] for row in LABELLED]
    with Engine() as engine:
        engine.learn(texts)
        before = engine.publish().parser.parse(texts)
        after = engine.teach(LABELLED[:3]).parser.parse(texts)
    assert {slot.name for each in before for slot in each.slots} == {None}
    assert all(slot.name for each in after for slot in each.slots)
    assert [each.phrases for each in after] == [each.phrases for each in before]
