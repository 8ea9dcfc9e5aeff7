import random
from dataclasses import replace

import numpy as np
import pytest

from ablstream.demo import sample_stream
from ablstream.errors import SnapshotError
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.model import Grammar, PhraseClass
from tests.learn.learning import FLIGHTS, learn, numbered, phrases_of


def random_grammar(rng):
    def members():
        return {
            " ".join(rng.choices("abcd", k=rng.randint(1, 3))): 1 for _ in range(rng.randrange(5))
        }

    labels = [f"x{n}" for n in range(1, rng.choice([5, 80]))]
    classes = {label: PhraseClass(members(), rng.random() < 0.4, False) for label in labels}
    return Grammar(classes)


def test_phrases_tile_the_sentence():
    rng = random.Random(0)
    for _ in range(60):
        lines = [" ".join(rng.choices("abcdyz", k=rng.randrange(7))) for _ in range(40)]
        sentences = numbered(lines)
        offsets, starts, ends, classes = Segmenter(random_grammar(rng)).segment(sentences)
        assert classes.min() > 0
        for first, last, length in zip(offsets, offsets[1:], sentences.lengths, strict=False):
            assert [*starts[first:last], length] == [0, *ends[first:last]]


def test_no_sentences():
    segmenter = Segmenter(learn(FLIGHTS * 10)[0])
    assert segmenter.segment(numbered([])).offsets.tolist() == [0]


def test_a_grammar_written_by_hand_needs_no_statistics():
    classes = {
        "x1": PhraseClass({"fly to": 1}, False, False),
        "x2": PhraseClass({"rome": 1}, True, True),
    }
    grammar = Grammar(classes)
    assert phrases_of(grammar, "fly to la paz") == [("fly to", "x1"), ("la paz", "x2")]


@pytest.mark.parametrize("word", ["london", "the", "unheard"])
def test_the_longest_sentence_is_read(word):
    found = Segmenter(learn(sample_stream(500))[0]).segment(numbered([f"{word} " * 2000]))
    assert np.sum(found.ends - found.starts) == 2000
    assert found.classes.min() > 0


@pytest.mark.parametrize(
    "damage",
    [
        {"words": {"rome": [9999, 1]}},
        {"words": {"rome": [-1, 1]}},
        {"shapes": {"9": 9999}},
        {"follows": [[9999], [0], [1]]},
        {"spelled": None},
        {"novelty": []},
        {"pinned": 7},
        {"kind_uses": [1.0]},
    ],
)
def test_damaged_statistics_are_refused(damage):
    grammar, _ = learn(FLIGHTS * 10)
    with pytest.raises(SnapshotError, match="damaged"):
        phrases_of(replace(grammar, reading=grammar.reading | damage), "fly to rome")
