"""Grammars built by hand, in the real loaders."""

import pytest

from ablstream.errors import ExportError
from ablstream.export import export_snapshot
from ablstream.text.rasa import read_rasa as read_answers
from tests.export.grammars import built, long_tailed, phrases, wording
from tests.export.loaders import LOADERS, read_rasa

STRICT = ["jsgf", "srgs", "hassil", "gbnf", "nltk"]
ALL = [*LOADERS, "rasa"]

AWKWARD = [
    *["off", "yes", "null", "~", "12", "0x1f", "1e3", "public", "grammar", "import", "root"],
    *["g++", "b*", "p|q", "p;q", "(p)", "[p]", "{p}", "<p>", "[p](q)", "[p]{q}", "p)", "[p", "p="],
    *["d:\\users", "p\\", "\\n", "${home}", "r&d", "<3", "#tag", "//p", "/*", "-", "- p", "p: q"],
    *['"so"', "o'clock", '"o\'clock"', "@@", "p@q", "?", "what?", "(really?)", "]]>", "%p", "::="],
    *[
        "<s>",
        "</s>",
        "<unk>",
        "\\end\\",
        "\\data\\",
        "🎈",
        "málaga",
        "नमस्ते",
        "مرحبا",
        "می\u200cروم",
    ],
    *["p\x07q", "p\x1b[0m", "p\x00q", "p\x7fq", "p\uffffq", "p\ufeffq"],
]


def load(snapshot, format, **options):
    return LOADERS[format](export_snapshot(snapshot, format, **options).content)


@pytest.mark.parametrize("format", STRICT)
def test_the_commonest_templates_are_written_and_none_is_invented(format):
    classes = {"x1": wording("so"), "x2": phrases("good", "bad")}
    snapshot = built(classes, {"x2": 50, "x1 x2": 30, "x1 x1 x2": 20})
    two, four = load(snapshot, format, templates=2), load(snapshot, format, templates=4)
    sentences = ["good", "so bad", "so so bad", "so so so good", "so so so so bad", "so", "bad so"]
    assert [two(text) for text in sentences] == [True] * 2 + [False] * 5
    assert [four(text) for text in sentences] == [True] * 3 + [False] * 4


@pytest.mark.parametrize("format", ALL)
def test_no_phrase_breaks_a_file_or_changes_its_meaning(format):
    classes = {"x1": wording("type"), "x2": phrases("plain", *AWKWARD), "x3": wording("now")}
    export = export_snapshot(built(classes, {"x1 x2 x3": 5000}, "whitespace"), format)
    if format == "rasa":
        examples, lookups = read_rasa(export.content)
        kept = lookups["x2"]
        assert len(examples) > 25
        for intent, text, entities in examples:
            assert intent == "x1__x2__x3" and text[5:-4] in kept
            assert all(value in text[5:-4] and name == "x2" for value, name in entities)
    else:
        accepts = LOADERS[format](export.content)
        kept = [text for text in ["plain", *AWKWARD] if accepts(f"type {text} now")]
        if format != "arpa":
            for text in ["type now", "type p now", "type q now", "type g now", "type b b now"]:
                assert not accepts(text), text
    assert {"plain", "null", "12", "public", "málaga", "o'clock", "r&d", "🎈"} <= set(kept)
    reported = sum(int(line.split()[0]) for line in export.report.left_out)
    assert len(AWKWARD) + 1 - len(kept) <= reported <= 36
    share = 1 if format == "rasa" else 1 - reported / (len(AWKWARD) + 1)
    assert export.report.coverage == pytest.approx(share, abs=0.01)
    assert "\x1b" not in str(export.report) + export.content.decode()


@pytest.mark.parametrize("format", ["hassil", "gbnf"])
def test_no_space_is_put_into_chinese_or_thai(format):
    classes = {
        "x1": wording("飞 往", "ไ ป", "fly to"),
        "x2": phrases("广 州", "ที่ นี่", "kyiv", "3 号 门"),
    }
    accepts = load(built(classes, {"x1 x2": 10}), format)
    for text in ["飞往广州", "ไปที่นี่", "fly to kyiv", "飞往kyiv", "飞往3号门", "fly to 3号门"]:
        assert accepts(text), text
    assert not accepts("广州飞往")
    if format == "gbnf":
        assert not any(map(accepts, ["飞 往广州", "飞往广 州", "flyto kyiv"]))


@pytest.mark.parametrize("format", ["jsgf", "srgs", "hassil", "rasa"])
def test_a_chinese_phrase_is_written_whole(format):
    snapshot = built({"x1": wording("飞 往"), "x2": phrases("广 州")}, {"x1 x2": 10})
    text = export_snapshot(snapshot, format).content.decode()
    assert "飞往" in text and "广州" in text and "飞 " not in text and "广 " not in text


@pytest.mark.parametrize("format", ["hassil", "gbnf"])
def test_chinese_that_was_typed_with_spaces_keeps_them(format):
    classes = {"x1": wording("我 飞往"), "x2": phrases("广州")}
    assert load(built(classes, {"x1 x2": 10}, "whitespace"), format)("我 飞往 广州")


@pytest.mark.parametrize("format", ["hassil", "gbnf"])
def test_placeholders_match_what_they_hide(format):
    classes = {
        "x1": wording("reach me"),
        "x2": phrases("at home", "on <number>", "at <email>", "at <url>"),
        "x3": wording("today"),
    }
    accepts = load(built(classes, {"x1 x2": 10, "x1 x2 x3": 10}), format)
    details = ["at home", "on +44 20 7946 0018", "on 020-7946-0018", "at kim@example.org"]
    for detail in [*details, "at https://example.org/kim"]:
        assert accepts(f"reach me {detail}") and accepts(f"reach me {detail} today"), detail
    assert not any(accepts(f"reach me {text}") for text in ["on <number>", "on foot", "at work"])


def test_recognisers_get_digits_or_nothing_for_placeholders():
    classes = {"x1": wording("dial"), "x2": phrases("home", "<number>", "<email>")}
    snapshot = built(classes, {"x1 x2": 10})
    accepts = load(snapshot, "srgs")
    assert accepts("dial 5 5 5 0 1 0 0") and not accepts("dial")
    for format in ("jsgf", "arpa"):
        export = export_snapshot(snapshot, format)
        assert b"<number>" not in export.content
        assert export.report.left_out[0].startswith("2 phrases with a masked detail")


@pytest.mark.parametrize("format", STRICT)
def test_only_nltk_reads_unknown_words_in_an_open_class(format):
    snapshot = built({"x1": wording("play"), "x2": phrases("jazz", unknown=30)}, {"x1 x2": 40})
    export = export_snapshot(snapshot, format)
    assert LOADERS[format](export.content)("play blue train") == (format == "nltk")
    assert export.report.coverage == pytest.approx(1 if format == "nltk" else 0.25)
    assert bool(export.report.left_out) == (format != "nltk")


@pytest.mark.parametrize("format", ALL)
def test_any_name_shows_and_changes_nothing(format):
    names = ["city", "City", "root", "start", "NULL", "x1", "s0", "7", "to-do list", "ciudad_ñ"]
    names += ["城市", "masked_number", "a>b", "???"]
    classes = {"x1": wording("go")}
    classes |= {f"x{n}": phrases(f"w{n}", name=name) for n, name in enumerate(names, 2)}
    uses = {f"x1 {label}": 10 for label in classes if label != "x1"}
    content = export_snapshot(built(classes, uses), format).content
    chore = "to-do list" if format == "rasa" else "to_do_list"
    assert all(name in content.decode() for name in ["city", chore, "ciudad_ñ", "城市"])
    sentences = {f"go w{n}" for n in range(2, 2 + len(names))}
    if format == "rasa":
        rows = [row for _, row in read_answers(content.decode())]
        assert {row["text"].rstrip(".") for row in rows} == sentences
        assert {slot["name"] for row in rows for slot in row["slots"]} == set(names)
    else:
        accepts = LOADERS[format](content)
        assert all(map(accepts, sentences))
        assert format == "arpa" or not any(map(accepts, ["go go", "w2", "go w2 w3"]))


@pytest.mark.parametrize("format", ALL)
def test_a_grammar_with_nothing_to_write_is_refused(format):
    with pytest.raises(ExportError, match="no phrases yet"):
        export_snapshot(built({}, {}), format)
    with pytest.raises(ExportError, match="no phrases yet"):
        export_snapshot(built({"x1": phrases(unknown=9)}, {"x1": 9}), format)
    with pytest.raises(ExportError, match="1 phrase with a control character"):
        export_snapshot(built({"x1": phrases("a\x07")}, {"x1": 10}, "whitespace"), format)


def test_jsgf_keeps_to_its_budget_and_says_what_that_costs(monkeypatch):
    monkeypatch.setattr("ablstream.export.formats.jsgf.WORD_BUDGET", 400)
    classes, uses = long_tailed()
    export = export_snapshot(built(classes, uses), "jsgf")
    accepts = LOADERS["jsgf"](export.content)
    assert accepts("w1a w2b w3c") and not accepts("w1a w1a")
    said = {" ".join(f"w{label[1:]}a" for label in text.split()): n for text, n in uses.items()}
    accepted = sum(n for text, n in said.items() if accepts(text)) / 800
    assert export.report.coverage == pytest.approx(accepted) and accepted < 0.6
    assert "rarer rules" in export.report.left_out[0]
