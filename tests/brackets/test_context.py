from codecs import encode
from itertools import product
from random import Random

import numpy as np
import orjson
import pytest

from ablstream.brackets.context import ContextModel
from ablstream.learn.brackets import tuning
from ablstream.learn.brackets.direction import should_mirror
from ablstream.learn.brackets.statistics import learn_brackets
from tests.brackets.streams import cross, evidence_of, numbered, requests

STREAM = list(requests(600))
QUERIES = [*requests(300, seed=1), "", "bus", "words never seen 42 times", "to " * 30]


def model_of(lines, **options):
    return learn_brackets(evidence_of(lines), None, **options)


def spans_of(model, lines):
    found = [[] for _ in lines]
    for sentence, start, end, _ in zip(*model.brackets(numbered(lines)), strict=True):
        found[sentence].append((int(start), int(end)))
    return found


def backwards(lines):
    return [" ".join(line.split()[::-1]) for line in lines]


def phrases_of(model):
    table, words = model.statistics.phrases, model.statistics.lexicon.words
    return {" ".join(words[word] for word in table.words_of(row)) for row in range(len(table))}


@pytest.fixture(scope="module")
def model():
    return model_of(STREAM)


def test_prepositional_phrases_are_found(model):
    [spans] = spans_of(model, ["book a ferry from oslo to cape town on friday"])
    assert {(3, 5), (5, 8), (8, 10)} <= set(spans)


def test_brackets_are_proper_sorted_and_never_cross(model):
    for line, spans in zip(QUERIES, spans_of(model, QUERIES), strict=True):
        assert all(1 < end - start < len(line.split()) for start, end in spans)
        assert spans == sorted(spans, key=lambda span: (span[0], -span[1]))
        assert not cross(spans)


def test_a_sentence_is_parsed_the_same_alone_and_in_a_batch(model):
    assert [spans_of(model, [line])[0] for line in QUERIES] == spans_of(model, QUERIES)


def test_a_large_batch_is_parsed_the_same_in_parts(model, monkeypatch):
    whole = spans_of(model, QUERIES)
    monkeypatch.setattr("ablstream.brackets.context._WORDS_AT_ONCE", 200)
    assert spans_of(model, QUERIES) == whole


def test_the_weights_know_no_word(model):
    stream, queries = ([encode(line, "rot13") for line in lines] for lines in (STREAM, QUERIES))
    assert spans_of(model_of(stream), queries) == spans_of(model, QUERIES)


def test_a_reversed_language_gets_reversed_brackets(model):
    mirrored = model_of(backwards(STREAM))
    assert mirrored.statistics.mirrored
    assert not model.statistics.mirrored
    [spans] = spans_of(mirrored, backwards(["book a ferry from oslo to cape town on friday"]))
    assert {(5, 7), (2, 5), (0, 2)} <= set(spans)
    assert [spans_of(mirrored, [line])[0] for line in QUERIES] == spans_of(mirrored, QUERIES)


def test_a_narrow_direction_stands_and_a_clear_one_changes(model):
    even = [f"a{first} z{last}" for first in range(20) for last in range(20)]
    narrow = evidence_of([*even, "other z1"])
    assert should_mirror(narrow)
    assert not learn_brackets(narrow, model).statistics.mirrored
    assert should_mirror(evidence_of([*even, "a1 other"]), was_mirrored=True)
    assert learn_brackets(evidence_of(backwards(STREAM)), model).statistics.mirrored


def test_hypotheses_are_the_spans_over_the_threshold(model):
    sentences = numbered(["book a ferry from oslo to rome"])
    every, likely = (model.hypotheses(sentences, threshold) for threshold in (0, 0.2))
    assert len(every.start) == 7 * 6 // 2 - 1
    assert 0 < len(likely.start) < len(every.start)
    for column, part in zip(every, likely, strict=True):
        assert np.array_equal(column[every.probability >= 0.2], part)


@pytest.mark.parametrize("stream", [STREAM, backwards(STREAM)], ids=["forwards", "mirrored"])
def test_a_long_sentence_is_parsed_in_pieces(stream):
    model, words = model_of(stream), " ".join(STREAM).split()[:2000]
    before, long, after = spans_of(model, [STREAM[0], " ".join(words), STREAM[1]])
    assert [before, after] == spans_of(model, STREAM[:2])
    pieces = spans_of(model, [" ".join(words[at : at + 100]) for at in range(0, 2000, 100)])
    assert long == [(i + 100 * n, j + 100 * n) for n, part in enumerate(pieces) for i, j in part]


@pytest.mark.parametrize(
    "stream",
    [
        [],
        ["yes"],
        ["say it again"] * 50,
        [f"a{n} b{n} c{n}" for n in range(200)],
        [f"w{n % 7}" for n in range(200)],
        ["la " * 2000],
    ],
    ids=["empty", "one word", "repeated", "all distinct", "single words", "long"],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_streams_give_a_working_model(stream):
    model = ContextModel.from_dict(model_of(stream).to_dict())
    assert spans_of(model, []) == []
    [spans] = spans_of(model, ["say it again la la w1 a1"])
    assert spans
    assert not cross(spans)


def test_rare_words_and_phrases_stay_private():
    random = Random(0)
    names = ["".join(random.choices("bcdfg", k=8)) + "qxz" for _ in range(40)]
    model = model_of([*STREAM, *(f"call {name}" for name in names), "friday the bus", "rome find"])
    assert b"qxz" not in orjson.dumps(model.to_dict())
    assert not {"z", "xz"} & set(model.statistics.lexicon.endings)
    assert {"call", "the bus"} <= phrases_of(model)
    assert not {"friday the", "rome find"} & phrases_of(model)


@pytest.fixture(scope="module")
def inflected():
    rare = [f"is {''.join(stem)}ing" for stem in product("abcdefg", repeat=4)]
    return model_of([*rare, "is going", "was going", "not going"])


def test_rare_words_are_known_by_a_common_ending(inflected):
    lexicon = inflected.statistics.lexicon
    going, walking, reading, other = lexicon.units_of(["going", "walking", "reading", "walked"])
    assert walking == reading
    assert len({going, walking, other}) == 3


def test_blocked_phrases_are_left_out(model):
    blocked = ("oslo", "to cape", "never seen")
    left = phrases_of(ContextModel.from_dict(model.without(blocked).to_dict()))
    assert left == {p for p in phrases_of(model) if not any(f" {b} " in f" {p} " for b in blocked)}


def test_blocking_changes_only_sentences_that_hold_the_phrase(model):
    lines = [line for line in QUERIES if "oslo" not in line]
    assert spans_of(model.without(["oslo"]), lines) == spans_of(model, lines)
    assert model.without(["never seen", " "]) is model


def test_an_ending_goes_with_the_last_word_that_has_it(inflected):
    assert "ing" in inflected.to_dict()["endings"]
    assert "ing" not in inflected.without(["going"]).to_dict()["endings"]


def test_size_is_bounded(monkeypatch):
    monkeypatch.setattr(tuning, "MAX_PHRASES", 40)
    model = ContextModel.from_dict(model_of(STREAM).to_dict())
    assert 8 < len(model.statistics.lexicon.words) < len(model.statistics.phrases) <= 40
