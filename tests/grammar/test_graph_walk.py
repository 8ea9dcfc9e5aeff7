import random

from ablstream.grammar.model import Arc, Grammar, Graph, PhraseClass
from ablstream.grammar.sequences.graph_walk import GraphWalker
from tests.learn.learning import numbered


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


def test_the_walk_equals_a_search():
    rng, accepted = random.Random(0), 0
    for _ in range(150):
        grammar = random_grammar(rng)
        lines = [" ".join(rng.choices("abcdyz", k=rng.randrange(7))) for _ in range(40)]
        expected = [accepted_by_search(grammar, line.split()) for line in lines]
        assert GraphWalker(grammar).score(numbered(lines)).tolist() == expected
        accepted += sum(expected)
    assert accepted > 100
    assert GraphWalker(grammar).score(numbered([])).tolist() == []
