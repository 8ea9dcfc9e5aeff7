import numpy as np
import pytest

from ablstream.export.automaton import Automaton
from ablstream.grammar.model import Arc, Graph
from tests.export.grammars import built, paths_of, random_graph, wording

WHOLE = {"x1": 1.0, "x2": 1.0, "x3": 1.0}
SEEDS = range(12)


def as_graph(automaton):
    arcs = [Arc(state, *way) for state, row in automaton.rows().items() for way in row]
    return Graph(0, arcs, [(state, w) for state, w in enumerate(automaton.finals) if w])


def same_paths(found, expected):
    found, expected = sorted(found), sorted(expected)
    assert [path for path, _ in found] == [path for path, _ in expected]
    assert [weight for _, weight in found] == pytest.approx([weight for _, weight in expected])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_missing_class_loses_its_paths_and_a_partial_one_its_share(seed):
    graph = random_graph(seed)
    automaton = Automaton.of(graph, {"x1": 1.0, "x2": 0.5})
    expected = [(p, w * 0.5 ** p.count("x2")) for p, w in paths_of(graph, 5) if "x3" not in p]
    same_paths(paths_of(as_graph(automaton), 5), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_cutting_to_a_budget_adds_no_path(seed):
    graph = random_graph(seed)
    whole = Automaton.of(graph, WHOLE)
    pruned, narrowed = whole.pruned(12, np.full(len(whole), 2)), whole.narrowed(2)
    assert len(pruned) <= 6 and all(len(row) <= 2 for row in narrowed.rows().values())
    for part in (pruned, narrowed):
        assert part.mass <= whole.mass
        assert dict(paths_of(as_graph(part), 5)).keys() <= dict(paths_of(graph, 5)).keys()


def test_a_long_loop_is_counted_in_full():
    graph = built({"x1": wording("ha")}, {"x1 " * 500: 10}).grammar.graph
    assert Automaton.of(graph, WHOLE).mass == pytest.approx(1, abs=1e-3)


def test_the_rarest_arcs_are_cut_first():
    classes = {label: wording(label) for label in WHOLE}
    whole = Automaton.of(built(classes, {"x1 x2": 90, "x3 x2": 10}).grammar.graph, WHOLE)
    for part in (whole.pruned(3, np.ones(len(whole), int)), whole.narrowed(1)):
        same_paths(paths_of(as_graph(part), 5), [(("x1", "x2"), 0.9)])
