"""An answer counts as one utterance in all that rules and exports publish."""

import random
from dataclasses import replace

import numpy as np
import pytest

from ablstream import Engine, export_snapshot
from ablstream.demo import sample_stream
from ablstream.errors import ExportError, SnapshotError
from ablstream.export.content.utterances import draw_utterances
from ablstream.export.registry import FORMATS
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.model import OUT_OF_SCOPE, Intent
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.answers import Answer
from ablstream.learn.edits import Edits
from ablstream.learn.induce import induce_grammar
from ablstream.learn.memo import Memo
from ablstream.learn.rules.learner import with_rules
from ablstream.learn.utterances import Utterances
from ablstream.text.speakers import hash_speakers
from ablstream.trees.index import Index
from tests.learn.learning import numbered, rare_words

STREAM = sample_stream(200)
ASKING = ["just renew my insulin", "please renew my insulin", "can you renew my insulin"]


def answer(text, intent="ask", last=None, public=False):
    """`last` names a slot on the last word."""
    words = tuple(text.split())
    return Answer(words, intent, ((len(words) - 1, len(words), last),) if last else (), public)


def learned(lines, answers, speakers=None):
    """The grammar with its rules, and the answers' public words."""
    index, sentences = Index(), numbered(lines)
    if lines:
        index.add(replace(sentences, speakers=speakers and hash_speakers(speakers, b"key")))
    evidence = index.evidence()
    grammar, _ = induce_grammar(evidence, None, Edits())
    utterances = Utterances.read(evidence, Segmenter(grammar))
    names = [*dict.fromkeys(a.intent for a in answers), None]
    intents = {f"i{n}": Intent(name, 1, 0.1, ()) for n, name in enumerate(names, 1)}
    unnamed = np.full(len(utterances), len(names) - 1, np.int32)
    pool = Pool.count(answers, utterances)
    return with_rules(replace(grammar, intents=intents), pool, unnamed, Memo()), pool.public_words


def is_published(word, lines, answers, speakers=None):
    grammar, words = learned(lines, answers, speakers)
    assert (word in repr(grammar)) == (word in words)
    return word in words


def snapshot_of(lines, answers):
    with Engine() as engine:
        engine.learn(lines)
        return replace(engine.publish(), grammar=learned(lines, answers)[0])


def exports(snapshot):
    found = {}
    for name, format in FORMATS.items():
        for options in [{}, *({key: 999} for key in {"templates"}.intersection(format.options))]:
            options |= {"all_intents": True} if name == "hassil" else {}
            try:
                found[name, *options] = export_snapshot(snapshot, name, **options).content
            except ExportError as error:
                found[name, *options] = str(error).encode()
    return found


@pytest.mark.parametrize("lines", [[], STREAM])
def test_a_phrase_needs_three_different_answers(lines):
    assert not is_published("insulin", lines, [*map(answer, ASKING[:2] * 2)])
    grammar, words = learned(lines, [*map(answer, ASKING)])
    assert "insulin" in words
    assert [rule.text for rule in grammar.intents["i1"].rules] == ["{…} renew my insulin"]
    assert grammar.intents["i1"].annotated == ()
    grammar, _ = learned(
        lines, [answer(f"renew prescription {w}", last="drug") for w in rare_words(3)]
    )
    assert [rule.text for rule in grammar.intents["i1"].rules] == ["renew prescription {drug}"]


def test_an_answer_that_the_stream_holds_counts_once():
    assert not is_published("insulin", STREAM + ASKING[:2], [*map(answer, ASKING[:2])])
    assert not is_published("insulin", STREAM + ASKING[:1] * 9, [answer(ASKING[0])])
    assert is_published("insulin", STREAM + ASKING[:2], [*map(answer, ASKING)])
    streets = ["die straße dort", "eine strasse", "die strasse dort"]
    assert not is_published("strasse", STREAM + streets[:1], [*map(answer, streets[1:])])


@pytest.mark.parametrize("heard", [0, 1, 3])
def test_answers_add_no_voice_where_speakers_are_known(heard):
    speakers = [f"u{n % 40}" for n in range(len(STREAM))] + ["ana"] * heard
    assert not is_published("insulin", STREAM + ASKING[:heard], [*map(answer, ASKING)], speakers)


def test_a_code_needs_twenty_utterances_and_until_then_is_a_pattern():
    answers = [answer(f"{word} my pin is 7394", last="pin") for word in rare_words(20)]
    twice = [" ".join(a.words) for a in answers[:19]]
    assert not is_published("7394", twice, answers[:19])
    assert learned([], answers[:19])[0].slots["pin"].patterns == ("9999",)
    assert is_published("7394", [], answers)


def test_a_value_is_listed_only_if_three_answers_give_it():
    texts = ["ring ana", "please ring ana", "now ring ana", "ring bo", "please ring bo"]
    grammar, _ = learned(["bo is here", "ask bo", "bo won"], [answer(t, last="who") for t in texts])
    assert list(grammar.slots["who"].members) == ["ana"]


def test_public_words_do_not_make_their_sentence_public():
    others = [f"{w} {tail}" for w in ("ana", "has", "asthma") for tail in ("too", "is it", "now")]
    grammar, words = learned(STREAM + others, [answer("ana has asthma")])
    assert words == {"ana", "has", "asthma"}
    assert grammar.intents["i1"] == Intent("ask", 1, 0.1, ())


def test_only_public_answers_are_examples():
    long = "tell me all that you know of the moon and the stars"
    lines = [long] * 10 + [f"play jazz {tail}" for tail in ("now", "loudly", "again")]
    answers = [*map(answer, [ASKING[0], long, "play jazz"]), answer("abracadabra", public=True)]
    intent = learned(lines, answers)[0].intents["i1"]
    assert {example.phrase for example in intent.annotated} == {long, "play jazz", "abracadabra"}
    assert intent.taught == 3 and "abracadabra" in [rule.text for rule in intent.rules]


@pytest.mark.parametrize("lines", [[], STREAM])
def test_no_export_depends_on_how_a_private_word_is_spelled(lines):
    def run(wording):
        rng, rare = random.Random(0), random.Random(wording).sample(rare_words(5000), 60)
        answers = []
        for number, word in enumerate(rare):
            word = f"{word[:3]}{random.Random(word).randrange(100, 999)}" if number % 5 else word
            words = rng.choice(STREAM[:12]).split()
            words[rng.choice([0, -1, -1])] = word
            for text in (words, [*words, "please"])[: 1 + number % 2]:
                answers.append(answer(" ".join(text), f"about_{len(words) % 3}", "value"))
        heard = [" ".join(a.words) for a in answers[::3] if lines]
        return exports(snapshot_of(lines + heard, answers))

    found = run("one")
    assert found == run("other") and b"about_1:" in found["hassil", "all_intents"]


def test_with_only_private_answers_each_export_says_how_to_publish():
    snapshot = snapshot_of([], [answer(ASKING[0]), answer("hello", "greet")])
    for (name, *_), content in exports(snapshot).items():
        assert (b"teach --public" in content) == (name not in ("json", "msgpack")), name
    for graph in (False, True):
        with pytest.raises(SnapshotError, match="teach --public"):
            draw_utterances(snapshot, 1, 0, graph)


def test_only_rasa_holds_what_is_out_of_scope():
    answers = [answer("lorem ipsum", OUT_OF_SCOPE, public=True), answer("abracadabra", public=True)]
    snapshot = snapshot_of(STREAM, answers)
    found = exports(snapshot)
    for word in (b"lorem", b"out_of_scope"):
        assert {name for (name, *_), text in found.items() if word in text} == {
            "json",
            "msgpack",
            "rasa",
        }
    assert b"abracadabra" in found["hassil", "all_intents"]
    said = draw_utterances(snapshot_of([], answers), 50, 0)
    assert said == ["abracadabra"] * 50
