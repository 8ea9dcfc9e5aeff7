"""Grammars that are really learned, in the real loaders."""

import re
from functools import cache
from itertools import product

import hassil
import pytest

from ablstream import Engine, Settings, Snapshot, export_snapshot
from ablstream.export import FORMATS
from tests.export.loaders import LOADERS, read_hassil, read_rasa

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
AS_TYPED += ["chill it to -18 degrees", "dim to 50 %", "what is 30 + 20"]
# Only hassil folds case, and skips punctuation and spaces.
LOOSELY = ["make it 20°C", "Dreißig Grad", "打开 客厅 的 灯", "Işık aç", "go to the U.S.A. now"]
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
    return learned((*PLAIN, *AS_TYPED, *LOOSELY, *AWKWARD) * 12, request.param)


def exported(snapshot, format):
    return export_snapshot(snapshot, format, all_intents=format == "hassil")


def heard(snapshot, text):
    result = hassil.recognize_best(text, read_hassil(exported(snapshot, "hassil").content))
    return result.intent.name, {name: entity.value for name, entity in result.entities.items()}


def loaded(snapshot, format):
    return LOADERS[format](exported(snapshot, format).content)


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
    if format == "hassil":
        masked += [text for text in LOOSELY if "灯" not in text]  # which needs a language
    assert [text for text in [*AS_TYPED, *masked] if not accepts(text)] == []


def test_arpa_and_rasa_take_awkward_text(awkward):
    accepts = loaded(awkward, "arpa")
    assert all(map(accepts, PLAIN)) and not accepts("sail to mars")
    examples, _ = read_rasa(exported(awkward, "rasa").content)
    texts = {text for _, text, _ in examples}
    assert {*SAILING, "回广州吧"} <= texts
    # A lone example is repeated with a full stop, which Rasa's tokenizer drops.
    drawn = {text.removesuffix(".") for text in texts if "0000" not in text} - set(AWKWARD)
    assert [text for text in sorted(drawn) if not awkward.parse(text).accepted] == []


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_hides_details_and_is_the_same_from_a_stored_snapshot(awkward, format):
    content = exported(awkward, format).content
    assert b"kim.lee" not in content and b"example.org" not in content
    assert exported(Snapshot.from_bytes(awkward.to_json()), format).content == content


@pytest.mark.parametrize("format", ["jsgf", "arpa", "srgs", "hassil", "rasa", "gbnf", "nltk"])
def test_a_phrase_that_cannot_be_written_is_reported(format):
    export = exported(learned((*SAILING, "sail to a\x07b") * 12, "whitespace"), format)
    assert "a\\x07b" in str(export.report)
    # Rasa's coverage is the traffic of its intents, which a model learns to recognise.
    assert export.report.coverage == pytest.approx(1 if format == "rasa" else 0.75, abs=0.05)


def test_three_destinations_make_one_rule_and_one_class():
    snapshot = learned(tuple(SAILING) * 12)
    [(label, intent)] = snapshot.grammar.intents.items()
    assert len(intent.rules) == 1
    ports = class_of(snapshot, "malta")
    for place in ("malta", "crete", "cape town"):
        assert heard(snapshot, f"sail to {place}") == (label, {ports: place})


def test_marks_that_the_tokenizer_drops_do_not_stop_hassil():
    snapshot = learned(tuple(SAILING) * 12)
    for text in ('Sail to "Malta".', "sail to (malta)", "sail - to «malta»", "Sail to: Malta?"):
        assert heard(snapshot, text) == heard(snapshot, "sail to malta"), text


def test_chinese_matches_with_and_without_spaces(awkward):
    export = export_snapshot(awkward, "hassil", all_intents=True, language="zh")
    accepts = LOADERS["hassil"](export.content)
    assert all(
        map(
            accepts,
            [
                "打开 客厅 的 灯",
                "打开客厅的灯",
                "打 开 客厅的灯",
                "睡 15 分钟",
                "回 广州 吧",
                "ขอ กาแฟ ร้อน",
            ],
        )
    )


def test_on_and_off_can_be_told_apart_and_are_never_synonyms():
    snapshot = learned(tuple(PLAIN) * 12)
    assert heard(snapshot, "switch on the fan") != heard(snapshot, "switch off the fan")
    rasa = exported(snapshot, "rasa").content.decode()
    assert "synonym" not in rasa and not re.search(r"\]\([^)]*:|\]\{", rasa)


def test_jsgf_has_a_rule_for_each_intent_and_weights_follow_traffic():
    slots = ("two", "six"), ("red", "blue"), ("pens", "mugs"), ("york", "bath")
    orders = ["send {} {} {} to {}".format(*values) for values in product(*slots)] * 10
    snapshot = learned((*orders, *["halt"] * 9 * len(orders)))
    jsgf, halt = exported(snapshot, "jsgf").content.decode(), snapshot.parse("halt").intent.id
    assert float(re.search(rf"/([\d.]+)/ <{halt}>", jsgf)[1]) == pytest.approx(0.9, abs=0.03)
    assert re.search(rf"<{halt}> =\s+/[\d.]+/ halt;", jsgf)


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
        content = exported(snapshot, format).content
        assert b"harbour" in content and b"louis" in content and b"crete" not in content, format
    for format, load in LOADERS.items():
        accepts = load(exported(snapshot, format).content)
        assert accepts("sail to corfu") and accepts("sail to port louis"), format
        assert not accepts("sail to crete") or format == "nltk", format
