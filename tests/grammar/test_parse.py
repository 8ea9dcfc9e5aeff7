from random import Random
from threading import Event

import numpy as np
import orjson
import pytest

from ablstream.export.parse_output import FORMATS, parse_to_lines
from ablstream.grammar.analysis import Analysis, Slot
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.output.json_lines import JsonWriter
from ablstream.grammar.slots.merging import Slots
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.understanding import Understanding, Verdicts
from ablstream.learn.brackets.statistics import learn_brackets
from ablstream.text.batch import Batch, ChatStart, Rejection
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans
from ablstream.text.tokenizer import Tokenizer
from tests.brackets.streams import CITIES, DAYS, cross, evidence_of, requests
from tests.export.grammars import built

PIECES = [
    *["to", "To", "OSLO", "oslo,", "(rome)", "Cape  Town", "new-delhi", "on\tFriday!", '"lima"'],
    *[
        "Straße",
        "İzmir",
        "cafe\u0301",
        "i’m",
        "i'm",
        "東京へ",
        "ΟΔΟΣ",
        "👩‍👩‍👧",
        "\\",
        "\x1b[2J",
        "$5",
    ],
    *["me@example.org", "https://example.org/oslo", "+1 202 555 0143", "<url>", "...", "a,\n"],
]


def awkward_texts(count):
    random = Random(0)
    return [" ".join(random.choices(PIECES, k=random.randint(0, 7))) for _ in range(count)]


def parser_of(tokenizer):
    members = [["show me", "book", "find"], ["a", "the"], ["train", "bus", "ferry"], ["to"], ["on"]]
    classes = {
        f"x{n}": PhraseClass(dict.fromkeys(phrases, 50), open=False, slot=False)
        for n, phrases in enumerate(members, 1)
    }
    classes["x17"] = PhraseClass(dict.fromkeys(CITIES, 20), True, True, unknown=20, name="city")
    classes["x18"] = PhraseClass(dict.fromkeys(DAYS, 20), open=False, slot=True)
    sequences = built(classes, {"x1 x2 x3 x4 x17 x5 x18": 600}).sequences
    context = learn_brackets(evidence_of(requests(600)))
    return Snapshot(1, tokenizer, 600, Grammar(classes), context, sequences=sequences).parser


@pytest.fixture(scope="module", params=["unicode", "whitespace"])
def tokenizer(request):
    return Tokenizer(request.param)


@pytest.fixture(scope="module")
def parser(tokenizer):
    return parser_of(tokenizer)


def test_an_accepted_utterance():
    [analysis] = parser_of(Tokenizer()).parse(["  Book a ferry to Cape  Town, on FRIDAY!"])
    assert analysis.tokens == ["book", "a", "ferry", "to", "cape", "town", "on", "friday"]
    assert analysis.accepted
    assert analysis.phrases[3:5] == [(3, 4, "x4"), (4, 6, "x17")]
    assert analysis.brackets[0] == (0, 8, "s")
    assert analysis.brackets[-1] == (7, 8, "x18")
    assert analysis.slots == [
        Slot("x17", "city", "Cape  Town", 18, 28),
        Slot("x18", None, "FRIDAY", 33, 39),
    ]
    assert analysis.to_dict()["slots"][0] == {
        "class": "x17",
        "name": "city",
        "text": "Cape  Town",
        "start": 18,
        "end": 28,
        "value": None,
    }
    assert "error" not in analysis.to_dict()


def test_brackets_that_substitute_share_a_label(parser):
    texts = ["book a bus to rome on friday", "show me the ferry to new delhi on monday"]
    first, second = (
        {" ".join(each.tokens[i:j]): label for i, j, label in each.brackets}
        for each in parser.parse(texts)
    )
    assert first["to rome"] == second["to new delhi"] != first["on friday"] == second["on monday"]
    assert first["to rome"].startswith("y")


def test_every_analysis_is_well_formed(parser):
    texts = [*requests(100, seed=1), *awkward_texts(600), "to rome " * 150]
    for text, analysis in zip(texts, parser.parse(texts), strict=True):
        located, size = parser.tokenizer.locate(text), len(analysis.tokens)
        assert analysis.tokens == [word for word, _, _ in located]
        assert [k for i, j, _ in analysis.phrases for k in range(i, j)] == list(range(size))
        assert analysis.brackets[:1] == ([(0, size, "s")] if size else [])
        assert not cross(analysis.brackets)
        spans = [(i, j) for i, j, _ in analysis.brackets]
        assert spans == sorted(set(spans), key=lambda span: (span[0], -span[1]))
        classes = {(i, j): label for i, j, label in analysis.phrases}
        for i, j, label in analysis.brackets[1:]:
            assert label == classes[i, j] if (i, j) in classes else label.startswith("y")
        values = [(i, j) for i, j, label in analysis.phrases if label in ("x17", "x18")]
        places = [(located[i][1], located[j - 1][2]) for i, j in values]
        assert [slot[2:5] for slot in analysis.slots] == [(text[a:b], a, b) for a, b in places]


def test_blank_and_rejected_texts_keep_their_place(parser):
    analyses = parser.parse(["", "a " * 2001, "x" * 70_000, "to \ud800", "to rome"])
    reasons = [each.error and each.error.partition(":")[0] for each in analyses]
    assert reasons == [None, "too_many_words", "too_large", "invalid_utf8", None]
    assert [each.tokens for each in analyses] == [[], [], [], [], ["to", "rome"]]
    assert not any(each.accepted for each in analyses)
    assert parser.parse([]) == []


def test_a_text_may_be_of_a_subclass(parser):
    assert parser.parse([ChatStart("to Rome")]) == parser.parse(["to Rome"])


def test_one_string_is_not_taken_for_a_list(parser):
    with pytest.raises(TypeError, match="not one string"):
        parser.parse("to rome")


def test_json_lines_equal_single_analyses(parser):
    texts = ["", "a " * 2001, *requests(30), *awkward_texts(200)]
    batch = Batch([*texts, "", *texts], [Rejection(len(texts), "malformed", 'no "end"')])
    alone = [parser.parse([text])[0].to_json() for text in texts]
    [first] = parse_to_lines(parser, [batch], "json")
    lines = first.lines.splitlines()
    assert orjson.loads(lines.pop(len(texts)))["error"] == 'malformed: no "end"'
    assert lines == alone * 2
    assert [each.record for each in first.rejections] == [1, len(texts), len(texts) + 2]
    assert parser.write_json(Batch([])).lines == b""


def test_batches_keep_their_order_and_their_record_numbers(parser):
    texts, fault = list(requests(200)), Rejection(2, "malformed", "bad")
    firsts = [*range(1, 300, 3), *range(400, 700, 3)]  # with a gap, as a table's blank rows leave
    batches = [
        Batch([a, a, ""], [fault], first_record=n) for a, n in zip(texts, firsts, strict=True)
    ]
    parts = list(parse_to_lines(parser, batches, "json"))
    assert b"".join(part.lines for part in parts) == b"".join(
        parser.write_json(b).lines for b in batches
    )
    records = [p.batch.first_record + each.record for p in parts for each in p.rejections]
    assert records == [first + 2 for first in firsts]


def test_a_batch_is_answered_before_the_next_arrives_and_a_fault_comes_last(parser):
    answered = Event()

    def batches():
        yield Batch(["to rome"])
        assert answered.wait(30)
        raise OSError("cut off")

    written = parse_to_lines(parser, batches(), "brackets")
    assert next(written).lines == b"(s to (x17 rome))\n"
    answered.set()
    with pytest.raises(OSError, match="cut off"):
        next(written)


def test_trees_hold_the_brackets_of_the_analyses(parser):
    texts = [*requests(30), *awkward_texts(200)]
    lines = parser.write_brackets(Batch(texts)).lines.decode().split("\n")
    for line, analysis in zip(lines, parser.parse(texts), strict=False):
        parts = [word.replace("(", "-LRB-").replace(")", "-RRB-") for word in analysis.tokens]
        for start, end, label in reversed(analysis.brackets):
            parts[start] = f"({label} {parts[start]}"
            parts[end - 1] += ")"
        assert line == analysis.to_brackets() == " ".join(parts)


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_has_a_line_for_each_record(parser, format):
    [written] = parse_to_lines(parser, [Batch(awkward_texts(200))], format)
    assert written.lines.count(b"\n") == 200


def test_parentheses_in_words_cannot_break_a_tree():
    [analysis] = parser_of(Tokenizer("whitespace")).parse([":)"])
    assert analysis.to_brackets() == "(s :-RRB-)"


def test_names_and_shares_are_written_as_json():
    random, name = Random(0), 'a "b"\\ 東\n'
    shares = np.array([0, 1, 0.5, 0.4999, 0.001, 0.07, *(random.random() for _ in range(99))], "f4")
    sentences, size = Sentences.from_words([[]] * len(shares)), len(shares)
    nothing = (np.zeros(size + 1, np.int64), *np.empty((3, 0), np.int32))
    spans, no = Segmentation(*nothing), np.zeros(size, bool)
    others = np.array([[0, 1, 0][: n % 4] + [-1] * (4 - n % 4) for n in range(size)], np.int32)
    intents, chances = np.full(size, 2, np.int32), shares[:, None].repeat(4, axis=1)
    verdicts = Verdicts(intents, shares, shares >= 0.5, no, intents, others, chances)
    found, names = Understanding(spans, verdicts, shares, spans, no), ["\x1b" * 64, "b", name]
    writer = JsonWriter([None], dict(zip(["i3", "i4", "i12"], names, strict=True)))
    slots = Slots(*np.empty((5, 0), np.int32))
    lines = writer.write([""] * size, TypedSpans(sentences, *spans), found, slots, [])
    analyses = list(map(Analysis.from_json, lines.tobytes().splitlines()))
    assert [each.score for each in analyses[:6]] == [0, 1, 0.5, 0.499, 0.001, 0.07]
    assert [each.score for each in analyses] == pytest.approx(shares - 0.0005, abs=0.000501)
    for each, own in zip(analyses, others, strict=True):
        assert each.intent == ("i12", name, each.score) and each.accepted == (each.score >= 0.5)
        assert each.alternatives == [(names[n], each.score) for n in own[own >= 0]]


def test_a_named_class_is_a_slot_and_case_variants_find_their_class(parser):
    classes = {
        "x1": PhraseClass({"straße": 50, "ışık": 50}, open=False, slot=False, name="place"),
        "x2": PhraseClass({"to": 50}, open=False, slot=False),
    }
    named = Snapshot(1, Tokenizer(), 0, Grammar(classes), parser._context).parser
    [analysis] = named.parse(["to STRASSE to IŞIK"])
    assert analysis.tokens == ["to", "straße", "to", "ışık"]
    assert [slot[1:5] for slot in analysis.slots] == [
        ("place", "STRASSE", 3, 10),
        ("place", "IŞIK", 14, 18),
    ]
