"""Openings and closings: what people say before and after a request, whatever it asks."""

from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Int64s, tally
from ablstream.learn.rules.corpus import Corpus, hash_spans
from ablstream.learn.rules.tokens import RARE, Tokens

_LONGEST = 6  # words
_MOST = 60
_FEWEST_INTENTS = 4
_MOST_LIFT = 4.0  # two utterances with one filler share an intent at most this much above chance


class Fillers(NamedTuple):
    phrases: dict[str, int]
    lengths: Int64s  # [sentence]: bit n is set if its first (or last) n words are one; bit 0 always

    @classmethod
    def find(cls, corpus: Corpus, tokens: Tokens, intents: Int64s, closing: bool) -> Self:
        """`intents` are the sample's."""
        sizes = np.diff(tokens.starts) - 1
        known = np.flatnonzero(intents >= 0)
        sentences, lengths = np.repeat(known, _LONGEST), np.tile(1 + np.arange(_LONGEST), len(known))
        starts = tokens.starts[sentences] + (sizes[sentences] - lengths) * closing
        others = np.append(0, np.cumsum((tokens.text <= RARE) | (tokens.text >= tokens.words)))
        usable = np.flatnonzero(lengths < sizes[sentences])
        usable = usable[others[starts[usable]] == others[starts[usable] + lengths[usable]]]
        sentences, starts, lengths = sentences[usable], starts[usable], lengths[usable]
        found = corpus.common(hash_spans(tokens.text, starts, lengths), sentences)

        rows, span = np.flatnonzero(found.groups >= 0), intents.max(initial=0) + 1
        pairs = found.groups[rows] * span + intents[sentences[rows]]
        pairs, counts = np.unique(pairs, return_counts=True)
        alike = tally(pairs // span, counts * (counts - 1), len(found.keys))
        chance = np.sum((np.bincount(intents[known]) / max(len(known), 1)) ** 2)
        spread = alike <= min(_MOST_LIFT * chance, 0.25) * found.counts * (found.counts - 1)
        spread &= tally(pairs // span, None, len(found.keys)) >= _FEWEST_INTENTS
        chosen = np.flatnonzero(spread)
        chosen = chosen[np.argsort(-found.counts[chosen], kind="stable")[:_MOST]]

        rows = np.isin(found.groups, chosen)
        masks = np.ones(len(sizes), np.int64)
        np.bitwise_or.at(masks, sentences[rows], 1 << lengths[rows])
        phrases = {
            tokens.choice(starts[found.rows[group]], lengths[found.rows[group]]): found.uses[group]
            for group in chosen
        }
        return cls({text: int(phrases[text]) for text in sorted(phrases, key=lambda p: (-phrases[p], p))}, masks)
