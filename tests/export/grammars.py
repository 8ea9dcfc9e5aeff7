"""Snapshots to export: built by hand, or learned."""

import random
from collections import Counter, defaultdict

from ablstream.grammar.model import Arc, Grammar, Graph, PhraseClass, Template
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.tokenizer import Tokenizer


def phrases(*members, slot=True, unknown=0, name=None):
    return PhraseClass(dict.fromkeys(members, 10), bool(unknown), slot, unknown, name)


def wording(*members, name=None):
    return phrases(*members, slot=False, name=name)


def built(classes, uses, tokenizer="unicode"):
    """A snapshot whose graph is the class bigrams of templates such as {"x1 x2": 30}."""
    states = {label: number for number, label in enumerate(["", *classes])}
    following = defaultdict(Counter)
    for template, count in uses.items():
        labels = template.split()
        for before, after in zip(["", *labels], [*labels, ""], strict=True):
            following[states[before]][after] += count
    arcs, finals = [], []
    for state, counts in following.items():
        for label, count in counts.items():
            if label:
                arcs.append(Arc(state, label, states[label], count / counts.total()))
            else:
                finals.append((state, count / counts.total()))
    templates = [
        Template(tuple(text.split()), count) for text, count in Counter(uses).most_common()
    ]
    grammar = Grammar(classes, Graph(0, arcs, finals), templates)
    return holding(grammar, sum(uses.values()), tokenizer)


def holding(grammar, sentences, tokenizer="unicode"):
    return Snapshot(1, Tokenizer(tokenizer), sentences, grammar, None, 1.0, [], [])


def random_graph(seed, labels=("x1", "x2", "x3"), states=5):
    """Non-deterministic, with cycles and dead ends, and states that are not numbered from 0."""
    rng = random.Random(seed)
    arcs, finals = [], []
    for state in range(7, 7 + states):
        ways = sorted({(rng.choice(labels), rng.randrange(7, 8 + states)) for _ in range(3)})
        weights = [rng.uniform(0.1, 1) for _ in ways]
        ending = rng.uniform(0.5, 2) if state == 8 or rng.random() < 0.5 else 0
        total = sum(weights) + ending
        arcs += [Arc(state, *way, w / total) for way, w in zip(ways, weights, strict=True)]
        finals += [(state, ending / total)] if ending else []
    return Graph(7, arcs, finals)


def paths_of(graph, longest):
    """Every accepting path of one to `longest` arcs, as (labels, weight)."""
    finals, found = dict(graph.finals), []
    front = [((), graph.start, 1.0)]
    for _ in range(longest):
        front = [
            ((*path, arc.label), arc.target, weight * arc.weight)
            for path, state, weight in front
            for arc in graph.arcs
            if arc.source == state
        ]
        found += [
            (path, weight * finals[state]) for path, state, weight in front if state in finals
        ]
    return found


def long_tailed():
    """Classes, and the uses of one common template and 400 rare ones."""
    rng = random.Random(0)
    classes = {f"x{n}": phrases(*(f"w{n}{end}" for end in "abcde")) for n in range(1, 31)}
    uses = {" ".join(rng.sample(sorted(classes), 4)): 1 for _ in range(400)} | {"x1 x2 x3": 400}
    return classes, uses
