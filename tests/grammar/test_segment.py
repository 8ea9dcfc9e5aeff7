import random
from dataclasses import replace

import numpy as np
import pytest

from ablstream.demo import sample_stream
from ablstream.errors import SnapshotError
from ablstream.grammar import segment
from ablstream.grammar.model import Arc, Grammar, Graph, PhraseClass
from ablstream.grammar.segment import Segmenter
from tests.learn.learning import FLIGHTS, learn, numbered, phrases_of


def random_grammar(rng):
    def members():
        return {
            " ".join(rng.choices("abcd", k=rng.randint(1, 3))): 1 for _ in range(rng.randrange(5))
        }

    classes = {f"x{n}": PhraseClass(members(), rng.random() < 0.4, False) for n in range(1, 5)}
    arcs = [Arc(rng.randrange(4), rng.choice([*classes]), rng.randrange(4), 0.5) for _ in range(9)]
    return Grammar(classes, Graph(rng.randrange(4), arcs, [(rng.randrange(4), 0.5)]), [])


def accepted_by_search(grammar, words):
    known = {word for c in grammar.classes.values() for m in c.members for word in m.split()}

    def reads(entry, phrase):
        return " ".join(phrase) in entry.members or (entry.open and known.isdisjoint(phrase))

    def search(state, rest):
        if not rest:
            return state in dict(grammar.graph.finals)
        return any(
            reads(grammar.classes[arc.label], rest[:size]) and search(arc.target, rest[size:])
            for arc in grammar.graph.arcs
            if arc.source == state
            for size in range(1, len(rest) + 1)
        )

    return not known.isdisjoint(words) and search(grammar.graph.start, words)


def test_acceptance_equals_search_and_phrases_tile_the_sentence(monkeypatch):
    monkeypatch.setattr(segment, "_BLOCK_CELLS", 50)
    rng, accepted = random.Random(0), 0
    for _ in range(150):
        grammar = random_grammar(rng)
        lines = [" ".join(rng.choices("abcdyz", k=rng.randrange(7))) for _ in range(40)]
        segmenter, sentences = Segmenter(grammar), numbered(lines)
        expected = [accepted_by_search(grammar, line.split()) for line in lines]
        assert segmenter.accepts(sentences).tolist() == expected
        accepted += sum(expected)
        offsets, starts, ends, classes = segmenter.segment(sentences)
        assert classes.min() > 0
        for first, last, length in zip(offsets, offsets[1:], sentences.lengths, strict=False):
            assert [*starts[first:last], length] == [0, *ends[first:last]]
    assert accepted > 100


def test_no_sentences():
    segmenter = Segmenter(learn(FLIGHTS * 10)[0])
    assert segmenter.accepts(numbered([])).tolist() == []
    assert segmenter.segment(numbered([])).offsets.tolist() == [0]


def test_a_grammar_written_by_hand_is_read_by_its_graph():
    classes = {
        "x1": PhraseClass({"fly to": 1}, False, False),
        "x2": PhraseClass({"rome": 1}, True, True),
    }
    grammar = Grammar(classes, Graph(0, [Arc(0, "x1", 1, 1), Arc(1, "x2", 2, 1)], [(2, 1)]), [])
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
        {"kind_uses": [1.0]},
    ],
)
def test_damaged_statistics_are_refused(damage):
    grammar, _ = learn(FLIGHTS * 10)
    with pytest.raises(SnapshotError, match="damaged"):
        phrases_of(replace(grammar, reading=grammar.reading | damage), "fly to rome")
