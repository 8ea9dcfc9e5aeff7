"""The graph: the sequence model's bigrams, summed over the members of each class.

It is derived from public counts alone, so it spells no phrase that is not public.
"""

from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int64s, tally
from ablstream.grammar.model import Arc, Graph, PhraseClass
from ablstream.grammar.sequences.acceptance import STEPS
from ablstream.grammar.sequences.model import SequenceModel
from ablstream.grammar.sequences.ngrams import RESERVED, Ngrams
from ablstream.text.sentences import BOUNDARY

# An arc's lift is how many times likelier its class is there than anywhere. Arcs are taken by
# falling lift until a phrase drawn at random has a certain chance of being read. That rises with
# the length of the stream's utterances, as each step is another chance to refuse a scrambled one.
_STRICTNESS = 1.27
_TOLERANCES = (0.62, 0.7)
_LEAST_LIFT = 0.04
_CELLS = 70_000  # states times classes, which bounds the arcs
_ROUNDS = 4


def build_graph(model: SequenceModel, bigrams: Ngrams, classes: dict[str, PhraseClass]) -> Graph:
    """A state stands for classes with like followers. State 0 starts, and follows the traffic."""
    labels = ["", *(label for label, entry in classes.items() if entry.members or entry.open)]
    ends, begins = _edges(bigrams, [classes[label] for label in labels[1:]])
    anywhere = np.exp(model.topics.rarity / -STEPS) @ begins
    anywhere /= anywhere.sum()
    chances = _class_bigrams(bigrams, ends, begins)
    state_of, chances = _merge_states(chances, anywhere, _CELLS // len(labels))
    lifts = chances / anywhere.clip(1e-12)
    at_random = np.outer(tally(state_of, anywhere, 0), anywhere)
    tolerance = np.clip(np.exp(-_STRICTNESS * np.sqrt(anywhere[0])), *_TOLERANCES)
    least = np.quantile(lifts, 1 - tolerance, weights=at_random, method="inverted_cdf")
    allowed = lifts > np.clip(least, _LEAST_LIFT, 1)
    allowed[0, 0] = False  # no utterance is empty
    words = np.arange(len(bigrams.words))
    chances[0] = model.ngrams.bigram_chances(np.full_like(words, BOUNDARY), words) @ begins

    steps = np.zeros((len(chances), len(chances)), bool)
    sources, read = np.nonzero(allowed)
    steps[sources, state_of[read]] = True
    live = _reach(steps) & _reach(steps.T)
    weights = (chances * allowed * live[state_of])[live]
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-300)
    weights = np.ceil(1e6 * weights).clip(max=1e6) / 1e6
    sources, read = np.nonzero(weights * (state_of > 0))
    targets = np.cumsum(live)[state_of[read]] - 1
    columns = (sources, np.array(labels, object)[read], targets, weights[sources, read])
    finals = [(state, weight) for state, weight in enumerate(weights[:, 0].tolist()) if weight]
    return Graph(0, list(map(Arc._make, zip(*(c.tolist() for c in columns), strict=True))), finals)


def _merge_states(chances: Float64s, uses: Float64s, most: int) -> tuple[Int64s, Float64s]:
    """Each class's state, and each state's followers: k-means by likelihood, from the commonest."""
    if len(chances) <= most:
        return np.arange(len(chances)), chances
    rows, weights = chances[1:].astype(np.float32), uses[1:].clip(1e-12)
    centres = rows[np.argsort(-weights, kind="stable")[: max(most - 1, 1)]]
    for _ in range(_ROUNDS):
        nearest = (rows @ np.log(centres.clip(1e-9), dtype=np.float32).T).argmax(axis=1)
        states = np.unique(nearest, return_inverse=True)[1]
        shares = weights / tally(states, weights, 0)[states]
        centres = csr_array((shares, (states, np.arange(len(states))))) @ chances[1:]
    return np.append(0, states + 1), np.vstack([chances[0], centres])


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


def _class_bigrams(ngrams: Ngrams, ends: csr_array, begins: csr_array) -> Float64s:
    """Each class's chance after each class."""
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
    return listed.toarray() + np.outer(ends @ backoffs[:size], chances[:size] @ begins)


def _reach(allowed: Bools) -> Bools:
    reached = np.arange(len(allowed)) == 0
    while (fresh := allowed[reached].any(axis=0) & ~reached).any():
        reached |= fresh
    return reached
