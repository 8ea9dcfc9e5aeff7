"""Rank the phrases that stand between the same two words as a given one."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypedDict

import numpy as np

from ablstream.arrays import Records
from ablstream.text.tokenizer import holds

SUBSTITUTES = 10
CONTEXTS_A_SIDE = 2


class Substitute(TypedDict):
    phrase: str
    count: int


class Fillers(NamedTuple):
    """The public phrases found in one context."""

    phrases: list[tuple[int, ...]]
    shared: Records  # utterances that hold each in that context
    utterances: Records  # that hold it anywhere
    counts: Records


def rank_substitutes(
    own: str, utterances: int, contexts: Iterable[Fillers], words: list[str]
) -> list[Substitute]:
    """Phrases that are common anywhere count for less."""
    overlap: Counter[tuple[int, ...]] = Counter()
    counts: dict[tuple[int, ...], int] = {}
    for fillers in contexts:
        # Each context adds little, so that a phrase found in several comes first.
        shares = np.log1p(fillers.shared / (1 + fillers.utterances / utterances))
        overlap.update(dict(zip(fillers.phrases, shares.tolist(), strict=True)))
        counts.update(zip(fillers.phrases, fillers.counts.tolist(), strict=True))
    substitutes: list[Substitute] = []
    for filler, _ in overlap.most_common():
        text = " ".join(words[word] for word in filler)
        if not (holds(text, own) or holds(own, text)):
            substitutes.append(Substitute(phrase=text, count=counts[filler]))
        if len(substitutes) == SUBSTITUTES:
            break
    return substitutes
