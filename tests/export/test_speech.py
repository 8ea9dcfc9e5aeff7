"""What recognisers need: a sound language model, weights, and only words that they can say."""

import random
import re
from dataclasses import replace
from xml.etree import ElementTree

import pocketsphinx
import pytest

from ablstream import Engine
from ablstream.errors import InputError
from ablstream.export import export_snapshot
from tests.export.grammars import built, phrases, wording
from tests.export.loaders import DICTIONARY, LOADERS, SRGS, arpa_logs, decoder, read_arpa

SPOKEN = ["jsgf", "arpa", "srgs"]


def trips(*more):
    classes = {
        "x1": wording("drive to", "walk to"),
        "x2": phrases("paris", "san diego", *more, unknown=5, name="city"),
        "x3": wording("cancel"),
    }
    return built(classes, {"x1 x2": 100, "x3": 900})


def learned(lines):
    with Engine() as engine:
        engine.learn(lines)
        return engine.publish()


def by_hand(words, rng):
    members = [" ".join(rng.sample(words, rng.randint(1, 3))) for _ in range(20)]
    classes = {f"x{n}": phrases(*members[n::4], unknown=n) for n in range(1, 4)}
    return built(classes, {"x1 x2": 30, "x2 x3 x3": 20})


def from_text(words, rng):
    return learned([" ".join(rng.choices([*words, f"r{n}x"], k=4)) for n in range(90)])


@pytest.mark.parametrize("make", [by_hand, from_text])
def test_every_history_of_an_arpa_model_sums_to_one(make):
    rng = random.Random(0)
    words = [f"w{n}" for n in range(12)]
    model = read_arpa(export_snapshot(make(words, rng), "arpa").content)
    logs = decoder().logmath
    for history in [["<s>"], ["w1", "<s>"], *(rng.sample(words, 3) for _ in range(30))]:
        chances = [logs.exp(model.prob([word, *history])) for word in [*words, "</s>", "<unk>"]]
        assert sum(chances) == pytest.approx(1, abs=0.01)


def test_the_words_of_a_vocabulary_stand_in_for_unknown_ones(tmp_path):
    snapshot = learned([f"drive to {city}" for city in ["paris"] * 12 + [*"bcdefghijklm"]])
    (path := tmp_path / "words.txt").write_bytes(b"\xef\xbb\xbfto 9\r\nBoston,5\r\n\r\ndenver")
    model = read_arpa(export_snapshot(snapshot, "arpa", vocabulary=path).content)
    words = ["paris", "boston", "denver", "drive", "to", "</s>", "<unk>"]
    chances = [decoder().logmath.exp(model.prob([word, "to", "drive"])) for word in words]
    assert chances[0] > chances[1] > chances[2] > 0.001
    assert sum(chances) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("from_graph", [False, True])
def test_arpa_follows_traffic_and_word_order(from_graph):
    said = [f"{go} to {city}" for go in ("drive", "walk") for city in ("paris", "san diego")]
    snapshot = trips() if from_graph else learned(said * 25 + ["cancel"] * 900)
    model = read_arpa(export_snapshot(snapshot, "arpa").content)

    def chance(text):
        return 10 ** sum(arpa_logs(model, text.split()))

    assert 0.78 < chance("cancel") < 0.92
    assert chance("walk to san diego") == pytest.approx(0.1 / 4, rel=0.45)
    assert 0 < chance("walk san to diego") < chance("walk to san diego") / 1000


def test_arpa_of_a_graph_holds_its_rarest_member():
    cities = replace(phrases(), members={"paris": 10**9, "la paz": 0})
    snapshot = built({"x1": wording("to"), "x2": cities}, {"x1 x2": 10**9})
    assert re.search(rb"\tla paz\n", export_snapshot(snapshot, "arpa").content)


def test_arpa_joins_characters_into_the_words_of_the_dictionary(tmp_path):
    (tmp_path / "dict").write_text("飞往 f\n广州 g\n北京 b\n", encoding="utf-8")
    snapshot = learned(["飞往广州", "飞往北京"] * 12)
    classes = {"x1": wording("飞 往"), "x2": phrases("广 州", "北 京")}
    snapshot = replace(snapshot, grammar=built(classes, {"x1 x2": 24}).grammar)
    model = read_arpa(export_snapshot(snapshot, "arpa", dictionary=tmp_path / "dict").content)
    assert sum(arpa_logs(model, ["飞往", "广州"])) > sum(arpa_logs(model, ["广州", "飞往"])) > -5


@pytest.mark.parametrize("format", SPOKEN)
def test_a_dictionary_leaves_out_what_cannot_be_said(format):
    snapshot = trips("terminal 5", "qwxzt")
    export = export_snapshot(snapshot, format, dictionary=DICTIONARY)
    accepts = LOADERS[format](export.content)
    assert accepts("drive to san diego") and not accepts("drive to qwxzt")
    assert "2 phrases with a word that is not in the dictionary" in str(export.report)
    assert export.report.coverage < export_snapshot(snapshot, format).report.coverage


def test_a_decoder_takes_the_grammar_only_with_its_dictionary():
    recogniser = pocketsphinx.Decoder(lm=None, loglevel="FATAL")
    with pytest.raises(ValueError):
        recogniser.add_jsgf_string("all", export_snapshot(trips("qwxzt"), "jsgf").content)
    export = export_snapshot(trips("qwxzt"), "jsgf", dictionary=DICTIONARY)
    recogniser.add_jsgf_string("sayable", export.content)
    recogniser.activate_search("sayable")


@pytest.mark.parametrize("format", SPOKEN)
def test_words_are_spelled_as_the_dictionary_has_them(format, tmp_path):
    entries = [";;; comment", "", "DRIVE  D R", "TO(2)\tT AH", "Paris P", "广州 g", "南 n", "站 z"]
    (tmp_path / "dict").write_text("\r\n".join(entries), encoding="utf-8-sig")
    export = export_snapshot(trips("广 州 南 站"), format, dictionary=tmp_path / "dict")
    accepts = LOADERS[format](export.content)
    assert accepts("DRIVE TO Paris") and accepts("DRIVE TO 广州 南 站")
    assert not accepts("cancel")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "No such file"), (b"\n", "no words"), ("to T UW".encode("utf-16"), "not UTF-8")],
)
def test_an_unreadable_dictionary_is_explained(content, cause, tmp_path):
    if content:
        (tmp_path / "dict").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        export_snapshot(trips(), "jsgf", dictionary=tmp_path / "dict")


@pytest.mark.parametrize("options", [{}, {"templates": 5}])
def test_srgs_keeps_the_rules_of_the_specification(options):
    snapshot = trips("<number>", "r&d")
    grammar = ElementTree.fromstring(
        export_snapshot(snapshot, "srgs", language="en-GB", **options).content
    )
    assert grammar.tag == f"{SRGS}grammar" and grammar.get("version") == "1.0"
    assert grammar.get("{http://www.w3.org/XML/1998/namespace}lang") == "en-GB"
    names = [rule.get("id") for rule in grammar]
    assert len(set(names)) == len(names) and grammar.get("root") in names
    assert all(re.fullmatch(r"[^\W\d]\w*", name) for name in names)
    assert not {"NULL", "VOID", "GARBAGE"} & set(names)
    for reference in grammar.iter(f"{SRGS}ruleref"):
        assert reference.attrib in [{"special": "NULL"}, *({"uri": f"#{n}"} for n in names)]
    for choice in grammar.iter(f"{SRGS}one-of"):
        assert {item.tag for item in choice} == {f"{SRGS}item"}
        assert all(re.fullmatch(r"\d\.\d*[1-9]0*|1\.0+", item.get("weight")) for item in choice)
