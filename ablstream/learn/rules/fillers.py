"""Openings and closings: what people say before and after a request, whatever it asks."""

from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Int64s, tally
from ablstream.learn.rules.corpus import RARE, hash_spans
from ablstream.learn.rules.tokens import Tokens

_LONGEST = 6  # words
_MOST = 40
_FEWEST_INTENTS = 4
_REMOVABLE = 0.25  # of a filler's uses


class Fillers(NamedTuple):
    phrases: dict[str, int]
    lengths: Int64s  # [sentence]: bit n is set if its first (or last) n words are one; bit 0 always

    @classmethod
    def find(cls, tokens: Tokens, closing: bool) -> Self:
        corpus = tokens.corpus
        intents = corpus.intents[: len(corpus.sample)]
        sizes = np.diff(tokens.starts) - 1
        known = np.flatnonzero(intents >= 0)
        sentences = np.repeat(known, _LONGEST)
        lengths = np.tile(1 + np.arange(_LONGEST), len(known))
        starts = tokens.starts[sentences] + (sizes[sentences] - lengths) * closing
        others = np.append(0, np.cumsum((tokens.text <= RARE) | (tokens.text >= tokens.words)))
        usable = np.flatnonzero(lengths < sizes[sentences])
        usable = usable[others[starts[usable]] == others[starts[usable] + lengths[usable]]]
        sentences, starts, lengths = sentences[usable], starts[usable], lengths[usable]
        found = corpus.common(hash_spans(tokens.text, starts, lengths), sentences)

        rows = np.flatnonzero(found.groups >= 0)
        span, size = intents.max(initial=0) + 1, len(found.keys)
        pairs = found.groups[rows] * span + intents[sentences[rows]]
        pairs, counts = np.unique(pairs, return_counts=True)
        alike = tally(pairs // span, counts**2, size) / found.counts**2
        # What is left without a filler begins, or ends, as other whole utterances do.
        edges = hash_spans(tokens.text, starts[lengths == 2], lengths[lengths == 2])
        edges = corpus.common(edges, sentences[lengths == 2]).keys
        beside = starts[rows] + (-2 if closing else lengths[rows])
        whole = np.isin(hash_spans(tokens.text, beside, np.full(len(rows), 2)), edges)
        removable = tally(found.groups[rows], whole, size)
        able = (alike * _FEWEST_INTENTS <= 1) & (removable >= _REMOVABLE * found.counts)
        chosen = np.flatnonzero(able & (removable >= _FEWEST_INTENTS))
        chosen = chosen[np.argsort(-removable[chosen], kind="stable")[:_MOST]]

        rows = np.flatnonzero(np.isin(found.groups, chosen))
        masks = np.ones(len(sizes), np.int64)
        np.bitwise_or.at(masks, sentences[rows], 1 << lengths[rows])
        texts = map(tokens.choice, starts[found.rows[chosen]], lengths[found.rows[chosen]])
        ranked = sorted(zip((-found.uses[chosen]).tolist(), texts, strict=True))
        return cls({text: -uses for uses, text in ranked}, masks)


Edges = tuple[Fillers, Fillers]  # openings and closings
