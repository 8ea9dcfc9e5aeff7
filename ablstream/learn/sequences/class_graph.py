"""The graph: the sequence model's bigrams, summed over the members of each class.

It is derived from public counts alone, so it spells no phrase that is not public.
"""

from collections.abc import Container
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, tally
from ablstream.grammar.model import Arc, Graph, PhraseClass
from ablstream.grammar.ngrams import RESERVED, Ngrams
from ablstream.text.sentences import BOUNDARY

_LEAST_LIFT = 0.3  # an arc makes its class at least this many times as likely as it is anywhere
_MOST_ARCS = 60_000


def build_graph(
    bigrams: Ngrams, ngrams: Ngrams, classes: dict[str, PhraseClass], edited: Container[str] = ()
) -> Graph:
    """A state is the class last read. State 0 is the start, whose weights follow the traffic."""
    labels = ["", *(label for label, entry in classes.items() if entry.members or entry.open)]
    ends, begins = _edges(bigrams, [classes[label] for label in labels[1:]])
    chances, anywhere = _class_bigrams(bigrams, ends, begins)
    allowed = chances > _LEAST_LIFT * anywhere
    if np.count_nonzero(allowed) > _MOST_ARCS:
        # A class that people have edited keeps its arcs, however little it is used.
        boosts = np.where([label in edited for label in labels], 1 / anywhere.clip(1e-9), 1)
        flows = (anywhere * boosts)[:, None] * chances * boosts * allowed
        allowed = flows > np.partition(flows, -_MOST_ARCS, axis=None)[-_MOST_ARCS]
    words = np.arange(len(ngrams.words))
    chances[0] = ngrams.bigram_chances(np.full_like(words, BOUNDARY), words) @ begins
    allowed[0, 0] = False  # no utterance is empty
    live = _reach(allowed) & _reach(allowed.T)
    weights = (chances * allowed)[live][:, live]
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-300)
    weights = np.ceil(weights * 1e6) / 1e6
    sources, targets = np.nonzero(weights[:, 1:])
    targets += 1
    names = np.array(labels, object)[live][targets]
    columns = (sources, names, targets, weights[sources, targets])
    finals = [(state, weight) for state, weight in enumerate(weights[:, 0].tolist()) if weight]
    return Graph(0, list(map(Arc._make, zip(*(c.tolist() for c in columns), strict=True))), finals)


def _edges(ngrams: Ngrams, classes: list[PhraseClass]) -> tuple[csr_array, csr_array]:
    """The chance of each last word given the class, and of each class given the first word.

    Class 0 is the boundary.
    """
    members = [{RESERVED[BOUNDARY]: 1}]
    members += [c.members | ({"\0": max(c.unknown, 1)} if c.open else {}) for c in classes]
    owners = np.repeat(np.arange(len(members)), list(map(len, members)))
    uses = np.fromiter(chain.from_iterable(map(dict.values, members)), float).clip(1)
    firsts = ngrams.number([phrase.partition(" ")[0] for phrase in chain(*members)])
    lasts = ngrams.number([phrase.rpartition(" ")[2] for phrase in chain(*members)])
    size = len(ngrams.words)
    ends = csr_array((uses / tally(owners, uses, 0)[owners], (owners, lasts)), (len(members), size))
    begins = csr_array((uses / tally(firsts, uses, 0)[firsts], (firsts, owners)), ends.shape[::-1])
    return ends, begins


def _class_bigrams(ngrams: Ngrams, ends: csr_array, begins: csr_array) -> tuple[Float64s, Float64s]:
    """Each class's chance after each class, and anywhere."""
    table, chances, backoffs, size = (
        ngrams.table,
        ngrams.chances,
        ngrams.backoffs,
        len(ngrams.words),
    )
    rows = np.flatnonzero(table.lengths == 2)
    before, after = table.prefix[rows], table.last[rows]
    beyond = chances[rows] - backoffs[before] * chances[after]
    listed = ends @ csr_array((beyond, (before, after)), (size, size)) @ begins
    anywhere = chances[:size] @ begins
    return listed.toarray() + np.outer(ends @ backoffs[:size], anywhere), anywhere


def _reach(allowed: Bools) -> Bools:
    reached = np.arange(len(allowed)) == 0
    while (fresh := allowed[reached].any(axis=0) & ~reached).any():
        reached |= fresh
    return reached
