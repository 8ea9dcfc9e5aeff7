"""Bring people's edits of the classes into the sequence model and the graph."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

import numpy as np

from ablstream.arrays import ranges
from ablstream.grammar.model import Arc, Grammar, Graph, PhraseClass
from ablstream.grammar.sequences.acceptance import Topics
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN, Ngrams
from ablstream.learn.sequences.model import LearnedModel

_USES = 3  # a pinned phrase counts as this many uses of the rarest word
_OPEN_LENDERS = 3
_LEAST_INNER = 0.02  # the least chance of each of its words after the one before


def edit_sequences(
    model: LearnedModel, learned: Grammar, edited: Grammar, blocks: Sequence[str]
) -> tuple[LearnedModel, Graph]:
    """`learned` holds the graph that came with the model. With no edit, both are returned."""
    models: dict[str, str] = {}
    for label, entry in edited.classes.items():
        before = learned.classes[label].members if label in learned.classes else {}
        if entry.members is not before and entry.members.keys() - before:
            known = (p for p in entry.members if p in before or not before)
            commonest = next((p for p in known if _knows(model.ngrams, p)), "")
            added = (p for p in entry.members if p not in before and p != commonest)
            models |= dict.fromkeys(added, commonest)
    changed = (_with_phrases(model, models) if models else model).without(blocks)
    return changed, _edit_graph(learned, edited.classes, blocks)


def _edit_graph(learned: Grammar, classes: dict[str, PhraseClass], blocks: Sequence[str]) -> Graph:
    """Arcs read classes, so they change only with a new class, a lost one or a blocked pair."""
    graph = learned.graph
    read = set(map(attrgetter("label"), graph.arcs))
    lent = defaultdict(list)
    for label, entry in classes.items():
        if label not in read and entry is not learned.classes.get(label) and entry.members:
            for lender, share in _lenders(learned.classes, entry):
                lent[lender].append((label, share))
    barred = _spelling(graph, classes, blocks)
    if not (lent or barred or read - classes.keys()):
        return graph
    weights = defaultdict[tuple[int, str, int], float](float)
    for source, label, target, weight in graph.arcs:
        if label in classes and (source, label) not in barred:
            weights[source, label, target] = weight
        for borrower, share in lent.get(label, ()):
            weights[source, borrower, target] += weight * share
    totals = defaultdict(float, graph.finals)
    for (source, _, _), weight in weights.items():
        totals[source] += weight
    arcs = [Arc(*way, weight / totals[way[0]]) for way, weight in weights.items()]
    return Graph(graph.start, arcs, [(state, w / totals[state]) for state, w in graph.finals])


def _lenders(learned: dict[str, PhraseClass], entry: PhraseClass) -> list[tuple[str, float]]:
    """The classes whose arcs a new one copies, with its share of their uses.

    They are those that its members came from, or else the commonest open ones.
    """
    uses = {label: sum(c.members.values()) + c.unknown for label, c in learned.items()}
    taken = {
        label: sum(c.members[phrase] for phrase in c.members.keys() & entry.members)
        for label, c in learned.items()
    }
    if not any(taken.values()):
        opens = sorted((label for label, c in learned.items() if c.open), key=lambda k: -uses[k])
        taken = dict.fromkeys(opens[:_OPEN_LENDERS], _USES)
    return [(label, count / max(uses[label], count)) for label, count in taken.items() if count]


def _spelling(
    graph: Graph, classes: dict[str, PhraseClass], blocks: Sequence[str]
) -> set[tuple[int, str]]:
    """The states and classes of the arcs that can only end a blocked phrase."""
    sole = {next(iter(c.members)): label for label, c in classes.items() if len(c.members) == 1}
    seconds = defaultdict(list)
    for words in (block.split(" ") for block in blocks):
        for cut in range(1, len(words)):
            first, second = " ".join(words[:cut]), " ".join(words[cut:])
            if first in sole and second in sole:
                seconds[sole[first]].append(sole[second])
    arcs = graph.arcs if seconds else ()
    return {(arc.target, second) for arc in arcs for second in seconds.get(arc.label, ())}


def _knows(ngrams: Ngrams, phrase: str) -> bool:
    return all(word in ngrams.numbers for word in phrase.split(" "))


def _with_phrases(model: LearnedModel, models: dict[str, str]) -> LearnedModel:
    """Let each phrase stand where its model does, or with none, where unknown words do."""
    phrases = [phrase.split(" ") for phrase in models]
    likes = [like.split(" ") if like else [RESERVED[UNKNOWN]] for like in models.values()]
    new = {w: like[0] for p, like in zip(phrases, likes, strict=True) for w in p}
    new = {word: like for word, like in sorted(new.items()) if word not in model.ngrams.numbers}
    ngrams = _standing_in(model.ngrams, list(new), phrases, likes)

    copied = ngrams.number(list(new.values()))
    rarity, sizes, intents, weights = model.topics
    entries = ranges((sizes.cumsum() - sizes)[copied], sizes[copied])
    rarest = np.full(len(new), rarity.max())
    added = (rarest, sizes[copied], intents[entries], weights[entries])
    topics = Topics(*(np.concatenate(pair) for pair in zip(model.topics, added, strict=True)))
    return replace(model, ngrams=ngrams, topics=topics)


def _standing_in(
    ngrams: Ngrams, new: list[str], phrases: list[list[str]], likes: list[list[str]]
) -> Ngrams:
    least = ngrams.chances[: len(ngrams.words)].min()
    ngrams = ngrams.with_words(new, np.full(len(new), least))
    firsts, lasts = (ngrams.number([words[end] for words in phrases]) for end in (0, -1))
    openers, closers = (ngrams.number([words[end] for words in likes]) for end in (0, -1))
    # The pin's share of each word's uses: most of a new word's, and few of a common one's.
    share = _USES * least / ngrams.chances[: len(ngrams.words)]
    entering = ngrams.bigrams_like(firsts, openers, share[openers].clip(max=1), leaving=False)
    leaving = ngrams.bigrams_like(lasts, closers, share[lasts], leaving=True)
    inner = np.array([pair for words in phrases for pair in pairwise(ngrams.number(words))], int)
    left, right = inner.reshape(-1, 2).T
    return ngrams.with_bigrams(
        np.concatenate([entering[0], leaving[0], left]),
        np.concatenate([entering[1], leaving[1], right]),
        np.concatenate([entering[2], leaving[2], share[left].clip(_LEAST_INNER)]),
    )
