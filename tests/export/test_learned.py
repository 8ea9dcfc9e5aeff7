"""Grammars that are really learned, in the real loaders."""

import re
from functools import cache
from itertools import product
from xml.etree import ElementTree

import hassil
import nltk
import pytest

from ablstream import Engine, Settings, Snapshot, export_snapshot
from ablstream.export import FORMATS
from tests.export.loaders import LOADERS, SRGS, read_hassil, read_rasa

STRICT = ["jsgf", "srgs", "hassil", "gbnf", "nltk"]
SAILING = ["sail to malta", "sail to crete", "sail to cape town"]
PLAIN = [
    *SAILING,
    *(f"put {food} on list" for food in ("rice", "beans", "flour")),
    *(f"switch {how} the {what}" for how in ("on", "off") for what in ("fan", "oven")),
    *(f"answer {word}" for word in ("no", "yes", "null", "12", "true")),
]
AS_TYPED = ["rentre à l'hôtel", "rentre à l'usine", "睡15分钟", "睡40分钟", "回广州吧", "回成都吧"]
AS_TYPED += ["ขอกาแฟร้อน", "मुझे चाय चाहिए", "أريد قهوة", "sail to málaga"]
AWKWARD = [
    *(f"study {word}" for word in ("g++", "c#", "b*", "p|q", "p;q", "(p)", "[p]", "{p}", "<p>")),
    *["study [p](q)", "study [p]{q}", "mount d:\\users", "tip [3] pounds (card)", "tip £3 at 9:15"],
    *["ask r&d", "we <3 cats 🐈", "she's so \"o'clock\" now", "she’s so “chic” now", "# heading"],
    *["!", "<b>bold</b> move", "=2*3 quickly", "İzmir'e git", "beep\x07beep", "two\u2028lines"],
    *["mail kim.lee@example.org", "dial +44 20 7946 0018", "visit https://example.org/a?b=c"],
    *["so so so so tired", "Sail to  Ma\u0301laga!", "echo ${HOME}", "<s> hi </s>"],
]


@cache
def learned(texts, tokenizer="unicode"):
    with Engine(Settings(tokenizer=tokenizer)) as engine:
        engine.learn(texts)
        return engine.publish()


@pytest.fixture(params=["unicode", "whitespace"])
def awkward(request):
    return learned((*PLAIN, *AS_TYPED, *AWKWARD) * 12, request.param)


def loaded(snapshot, format):
    return LOADERS[format](export_snapshot(snapshot, format).content)


def class_of(snapshot, phrase):
    classes = snapshot.grammar.classes.items()
    return next(label for label, entry in classes if phrase in entry.members)


@pytest.mark.parametrize("format", STRICT)
def test_awkward_text_costs_no_plain_sentence_and_lets_in_no_wrong_one(awkward, format):
    accepts = loaded(awkward, format)
    assert [text for text in PLAIN if not accepts(text)] == []
    wrong = ["put rice list", "malta to sail", "study", "the switch fan on", "study g g", "q"]
    assert [text for text in wrong if accepts(text) and not awkward.parse(text).accepted] == []
    assert not accepts("put rice list") and not accepts("malta to sail")


@pytest.mark.parametrize("format", ["hassil", "gbnf"])
def test_text_as_typed_matches(awkward, format):
    accepts = loaded(awkward, format)
    masked = ["mail al@example.net", "visit https://example.net/x", "dial 5550123456"]
    if awkward.tokenizer.name == "whitespace":
        masked[-1] = "dial +44 20 7946 0999"
    assert [text for text in [*AS_TYPED, *masked] if not accepts(text)] == []


def test_arpa_and_rasa_take_awkward_text(awkward):
    accepts = loaded(awkward, "arpa")
    assert all(map(accepts, PLAIN)) and not accepts("sail to mars")
    examples, _ = read_rasa(export_snapshot(awkward, "rasa").content)
    texts = {text for _, text, _ in examples}
    assert {*SAILING, "回广州吧"} <= texts
    assert all(awkward.parse(text).accepted for text in texts if "0000" not in text)


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_hides_details_and_is_the_same_from_a_stored_snapshot(awkward, format):
    content = export_snapshot(awkward, format).content
    assert b"kim.lee" not in content and b"example.org" not in content
    assert export_snapshot(Snapshot.from_bytes(awkward.to_json()), format).content == content


@pytest.mark.parametrize("format", ["jsgf", "arpa", "srgs", "hassil", "rasa", "gbnf", "nltk"])
def test_a_phrase_that_cannot_be_written_is_reported(format):
    export = export_snapshot(learned((*SAILING, "sail to a\x07b") * 12, "whitespace"), format)
    assert "a\\x07b" in str(export.report)
    assert export.report.coverage == pytest.approx(0.75, abs=0.05)


def test_three_destinations_make_one_template_and_one_class():
    snapshot = learned(tuple(SAILING) * 12)
    intents = read_hassil(export_snapshot(snapshot, "hassil").content)
    results = [hassil.recognize(text, intents) for text in SAILING]
    assert len({result.intent.name for result in results}) == len(snapshot.grammar.templates) == 1
    places = [result.entities[class_of(snapshot, "malta")].value for result in results]
    assert places == ["malta", "crete", "cape town"]


def test_a_sentence_matches_its_template_with_its_slots():
    snapshot = learned(tuple(PLAIN) * 12)
    intents = read_hassil(export_snapshot(snapshot, "hassil").content)
    for text in PLAIN:
        analysis, result = snapshot.parse(text), hassil.recognize(text, intents)
        assert result.intent.name == "__".join(label for _, _, label in analysis.phrases)
        phrases = [" ".join(analysis.tokens[start:end]) for start, end, _ in analysis.phrases]
        assert [entity.value for entity in result.entities_list] == phrases


def test_on_and_off_are_never_synonyms():
    snapshot = learned(tuple(PLAIN) * 12)
    intents = read_hassil(export_snapshot(snapshot, "hassil").content)
    on, off = (hassil.recognize(f"switch {how} the fan", intents) for how in ("on", "off"))
    assert [e.value for e in on.entities_list] != [e.value for e in off.entities_list]
    rasa = export_snapshot(snapshot, "rasa").content.decode()
    assert "synonym" not in rasa and not re.search(r"\]\([^)]*:|\]\{", rasa)


def test_weights_follow_traffic():
    slots = ("two", "six"), ("red", "blue"), ("pens", "mugs"), ("york", "bath")
    orders = ["send {} {} {} to {}".format(*values) for values in product(*slots)] * 10
    snapshot = learned((*orders, *["halt"] * 9 * len(orders)))
    halt = class_of(snapshot, "halt")
    pcfg, jsgf, srgs = (export_snapshot(snapshot, f).content for f in ("nltk", "jsgf", "srgs"))
    [tree] = nltk.ViterbiParser(nltk.PCFG.fromstring(pcfg.decode())).parse(["halt"])
    in_jsgf = re.search(rf"/([\d.]+)/ <{halt}>", jsgf.decode())[1]
    in_srgs = ElementTree.fromstring(srgs).find(f".//{SRGS}ruleref[@uri='#{halt}']/..")
    weights = [tree.prob(), float(in_jsgf), float(in_srgs.get("weight"))]
    assert weights == pytest.approx([0.9] * 3, abs=0.03)


def test_ids_names_pins_and_blocks_outlast_a_restart_and_more_text(tmp_path):
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(SAILING * 12)
        ports = class_of(engine.publish(), "malta")
        engine.name(ports, "harbour")
        engine.block("crete")
        engine.pin("port louis", ports)
    with Engine(Settings(state=tmp_path)) as engine:
        engine.learn(["sail to crete", "sail to corfu"] * 12)
        snapshot = engine.publish()
    assert class_of(snapshot, "corfu") == ports
    for format in FORMATS:
        content = export_snapshot(snapshot, format).content
        assert b"harbour" in content and b"louis" in content and b"crete" not in content, format
    for format, load in LOADERS.items():
        accepts = load(export_snapshot(snapshot, format).content)
        assert accepts("sail to corfu") and accepts("sail to port louis"), format
        assert not accepts("sail to crete") or format == "nltk", format
