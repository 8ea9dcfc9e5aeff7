"""What is shown was said, and what is exported keeps to its own intent."""

import re
from dataclasses import replace
from itertools import product

import hassil
import numpy as np
import pytest

from ablstream import Engine, export_snapshot
from ablstream.demo import sample_stream
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.model import Grammar, Intent
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.memo import Memo
from ablstream.learn.rules.learner import with_rules
from ablstream.learn.rules.wording import usual_wording
from ablstream.learn.utterances import Utterances
from ablstream.trees.index import Index
from tests.export.loaders import read_hassil
from tests.learn.learning import numbered, rare_words


def learned(**lines):
    """The rules of named intents that have just these utterances, and no classes."""
    index, name_of = Index(), {text: name for name in lines for text in lines[name]}
    index.add(numbered([text for texts in lines.values() for text in texts]))
    intents = {f"i{n}": Intent(name, 1, 0.1, ()) for n, name in enumerate(lines, 1)}
    grammar = Grammar({}, intents=intents)
    utterances = Utterances.read(index.evidence(), Segmenter(grammar))
    places = [list(lines).index(name_of[" ".join(words)]) for words in utterances.sentences]
    return with_rules(grammar, Pool.count((), utterances), np.array(places, np.int32), Memo())


def hearing(grammar):
    with Engine() as engine:
        engine.learn(["hello"])
        snapshot = replace(engine.publish(), grammar=grammar)
    intents = read_hassil(export_snapshot(snapshot, "hassil").content)
    return lambda text: {found.intent.name for found in hassil.recognize_all(text, intents)}


def ways_through(text):
    """As regular expressions."""
    if group := re.search(r"[(\[]([^][()]*)[)\]]", text):
        choices = group[1].split("|") + [""] * group[0].startswith("[")
        ways = (text[: group.start()] + choice + text[group.end() :] for choice in choices)
        return [way for each in ways for way in ways_through(each)]
    return [" ".join(".+" if word == "@" else re.escape(word) for word in text.split())]


def test_every_way_through_a_shown_rule_is_a_whole_utterance():
    with Engine() as engine:
        engine.learn(lines := sample_stream(1500))
        snapshot = engine.publish()
    log = "\n".join({" ".join(snapshot.tokenizer.split(line)) for line in lines})
    texts = [rule.text for intent in snapshot.grammar.intents.values() for rule in intent.rules]
    ways = [way for text in texts for way in ways_through(re.sub(r"\{[^}]*\}", "@", text))]
    assert len(ways) > len(texts) > 10
    assert [way for way in ways if not re.search(f"^{way}$", log, re.MULTILINE)] == []


def test_variants_that_nobody_combined_are_not_shown_together():
    ways = [("", "what is", "", "the time"), ("", "tell me", "", "the time")]
    ways.append(("", "what is", "", "the date"))
    assert [list(part.choices) for part in usual_wording(ways)] == [
        ["what is", "tell me"],
        ["the time"],
    ]
    ways.append(("", "tell me", "", "the date"))
    assert [len(part.choices) for part in usual_wording(ways)] == [2, 2]


def test_long_utterances_show_the_part_that_recurs_and_do_not_export_it():
    """Both intents have the part, so it cannot guard any words."""
    words = iter(rare_words(2000))

    def rambling():
        return " ".join(next(words) for _ in range(10))

    def calls():
        return [f"{rambling()} my card {rambling()}" for _ in range(20)]

    grammar = learned(lost=calls(), stolen=calls(), greet=["hello"] * 10)
    [rule] = grammar.intents["i1"].rules
    assert (rule.text, rule.uses, rule.listed, rule.open) == ("{…} my card {…}", 20, 0, False)
    heard = hearing(grammar)
    assert not heard("my card") and not heard("i lost my card today") and heard("hello")


def test_a_choice_goes_if_it_takes_the_utterances_of_another_intent():
    """Both intents say "remove", but with nothing after "the alarm" only one does."""
    times = ["now", "at six", "at ten", "for monday", "for friday"]
    setting = [f"{verb} the alarm{time}" for verb in ("set", "start") for time in ("", " now")]
    setting += [f"{verb} the alarm {time}" for verb, time in product(("set", "remove"), times)]
    removing = ["remove the alarm", "remove the alarm please", "cancel the alarm"]
    heard = hearing(learned(set=setting * 10, remove=removing * 10))
    assert heard("set the alarm at six") == {"set"}
    assert heard("remove the alarm") == {"remove"}


def test_any_words_do_not_take_the_utterances_of_another_intent():
    songs = [f"please play {title}" for title in rare_words(40)]
    assert hearing(learned(music=songs, greet=["hello"] * 10))("please play chess") == {"music"}
    heard = hearing(learned(music=songs, game=["please play chess"] * 10))
    assert heard("please play chess") == {"game"}


def test_an_opening_leaves_an_utterance_of_the_same_intent():
    asked = {thing: [f"the {thing}", f"kindly the {thing}"] * 10 for thing in ("bus", "cab", "jet")}
    removing = [f"cancel the {thing}" for thing in asked] * 10
    assert list(learned(**asked, cancel=removing).openings) == ["kindly"]


@pytest.mark.parametrize(
    ("ways", "shown"),
    [
        ([("{…}", "my loan", "{…}"), ("{…}", "you know", "{…}")], ["my loan"]),
        ([("{…}", "check it", ""), ("{…}", "to check it", "")], ["check it"]),
        ([("{…}", "at noon", ""), ("{…}", "tonight", "")], ["at noon", "tonight"]),
    ],
)
def test_what_any_words_could_hide_is_no_variant(ways, shown):
    assert list(usual_wording(ways)[1].choices) == shown


def test_a_rule_shows_the_word_that_everyone_said_before_its_anchor():
    texts = [f"start a countdown for {n} minutes" for n in ("two", "ten", "six")]
    slots = [{"start": 22, "end": 25, "name": "count"}]
    with Engine() as engine:
        engine.teach([{"text": t, "intent": "timer", "slots": slots} for t in texts], public=True)
        (intent,) = engine.publish().grammar.intents.values()
    assert [rule.text for rule in intent.rules] == ["start a countdown for {count} minutes"]
