"""What the utterances that use a class are about. A named class takes only phrases that fit."""

from itertools import pairwise
from math import hypot

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.learn.classes import tuning
from ablstream.learn.classes.items import Items
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import sum_rows, unit_length

Profile = dict[str, int]  # public word -> its weight, in thousandths of the profile's length


def find_profiles(items: Items, classes: Int32s, size: int, words: WordClasses) -> list[Profile]:
    """The heaviest words around each class."""
    table = _around(items, classes, size)
    table.data[table.data < tuning.PROFILE_FLOOR] = 0
    table.eliminate_zeros()
    table.sort_indices()
    spelled, bounds = [words.words[unit] for unit in table.indices.tolist()], table.indptr.tolist()
    weights = (1000 * table.data).round().astype(int).tolist()
    return [dict(zip(spelled[a:b], weights[a:b], strict=True)) for a, b in pairwise(bounds)]


def fit_profile(items: Items, chosen: Int64s, profile: Profile, unit_of: dict[str, int]) -> Bools:
    """Whether each of these items is used amid such words."""
    groups = np.full(items.sentences.shape[0], -1, np.int32)
    groups[chosen] = np.arange(len(chosen))
    vector = np.zeros(items.vectors.shape[1])
    for word in profile.keys() & unit_of.keys():
        vector[unit_of[word]] = profile[word]
    length = hypot(*profile.values())
    return _around(items, groups, len(chosen)) @ vector > tuning.ENTRY_COSINE * length


def likeness(one: Profile, other: Profile) -> float:
    """Their cosine."""
    lengths = hypot(*one.values()) * hypot(*other.values())
    return sum(weight * other.get(word, 0) for word, weight in one.items()) / max(lengths, 1)


def _around(items: Items, groups: Int32s, size: int) -> csr_array:
    """[group, unit]: the other words of the sentences that use its items, with length 1."""
    table = sum_rows(items.sentences, groups, size) @ items.vectors
    table -= sum_rows(items.own_words, groups, size)
    table.data[table.data < 1e-4] = 0  # or rounding may leave a word taken away
    return unit_length(table)
