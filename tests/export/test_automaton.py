from itertools import islice, takewhile

import numpy as np
import pytest
from nltk import edit_distance

from ablstream.export.automaton import Automaton
from ablstream.export.paths import likeliest_paths, variations
from ablstream.export.sampling import sample_paths
from ablstream.export.templates import prefix_tree
from ablstream.export.unrolling import unrolled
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
def test_unrolling_keeps_every_short_path_and_has_no_cycle(seed):
    graph = random_graph(seed)
    copies = unrolled(Automaton.of(graph, WHOLE), 4, 1000)
    same_paths(paths_of(as_graph(copies), 4), paths_of(graph, 4))
    assert (copies.sources < copies.targets).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_cutting_to_a_budget_adds_no_path(seed):
    graph = random_graph(seed)
    whole = Automaton.of(graph, WHOLE)
    for part in (whole.pruned(6), unrolled(whole, 5, 6)):
        assert len(part) <= 6
        assert part.mass <= whole.mass
        assert dict(paths_of(as_graph(part), 5)).keys() <= dict(paths_of(graph, 5)).keys()


def test_a_long_loop_is_counted_in_full():
    graph = built({"x1": wording("ha")}, {"x1 " * 500: 10}).grammar.graph
    assert Automaton.of(graph, WHOLE).mass == pytest.approx(1, abs=1e-3)


def test_the_rarest_arcs_are_cut_first():
    classes = {label: wording(label) for label in WHOLE}
    whole = Automaton.of(built(classes, {"x1 x2": 90, "x3 x2": 10}).grammar.graph, WHOLE)
    for part in (whole.pruned(3), unrolled(whole, 5, 3)):
        same_paths(paths_of(as_graph(part), 5), [(("x1", "x2"), 0.9)])


@pytest.mark.parametrize("seed", SEEDS)
def test_likeliest_paths_agree_with_enumeration(seed):
    graph = random_graph(seed)
    best = list(islice(likeliest_paths(Automaton.of(graph, WHOLE)), 200))
    weights = [weight for _, weight in best]
    assert weights == pytest.approx(sorted(weights, reverse=True))
    floor = min(weights, default=0) * 1.001
    found = [(p, w) for p, w in takewhile(lambda row: row[1] > floor, best) if len(p) <= 6]
    same_paths(found, [(path, weight) for path, weight in paths_of(graph, 6) if weight > floor])


def test_variations_are_the_paths_one_edit_away():
    classes = {label: wording(label) for label in WHOLE}
    graph = built(classes, {"x1 x2 x3": 5, "x1 x3 x3 x1": 3, "x2 x2 x1 x1": 2}).grammar.graph
    path = ("x1", "x2", "x3")
    expected = {other for other, _ in paths_of(graph, 5) if edit_distance(path, other) <= 1}
    assert len(expected) > 4
    assert variations(Automaton.of(graph, WHOLE), {path: 1.0}).keys() == expected


def test_a_prefix_tree_reads_its_templates_with_their_weights():
    templates = {("x1",): 0.3, ("x1", "x2"): 0.2, ("x1", "x3", "x2"): 0.1, ("x2",): 0.05}
    same_paths(paths_of(as_graph(prefix_tree(templates)), 5), templates.items())


def test_samples_follow_the_weights():
    classes = {label: wording(label) for label in WHOLE}
    graph = built(classes, {"x1 x2": 70, "x3": 30}).grammar.graph
    sentences, drawn = sample_paths(Automaton.of(graph, WHOLE), 10_000, np.random.default_rng(0))
    assert np.bincount(drawn) / 10_000 == pytest.approx([0.7, 0.7, 0.3], abs=0.02)
    assert (drawn[1:][np.diff(sentences) == 0] == 1).all()
