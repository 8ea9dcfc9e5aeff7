"""Find intents with no labels, continuing those of the last snapshot."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Records, tally
from ablstream.grammar.intents.features import WORD
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, indicator, kmeans
from ablstream.learn.intents.merging import merge_alike, merge_entangled, merge_neighbours
from ablstream.learn.intents.minimal_pairs import split_rivals
from ablstream.learn.intents.mixture import Mixture
from ablstream.learn.intents.space import Space
from ablstream.learn.intents.strangers import part_strangers
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import NO_ID, inherit_ids

_MOST_SURPLUS = 300  # clusters that k-means makes beyond those wanted


class Clusters(NamedTuple):
    labels: Int32s  # [sentence]
    ids: list[int]  # [label]: the id that it continues, or NO_ID
    provisional: Bools  # [sentence]: it only took its neighbours' label


def discover(
    utterances: Utterances, space: Space, valued: Bools, before: Int32s, seed: int
) -> Clusters:
    """`valued` marks slots' values, and `before` is what `Assignments` has for each utterance."""
    ids, places = np.unique(np.append(np.abs(before), NO_ID), return_inverse=True)
    homes, young = (places[:-1] - 1).astype(np.int32), before <= NO_ID
    text = utterances.sentences.text
    wording = space.vectors.wording(valued).matrix
    if (labels := _join_neighbours(space, homes, young)) is None:
        homes[young] = NEW
        labels = _cluster(utterances, space, homes, seed)
        # Values make no intent of their own, and a word that another often replaces does.
        labels = merge_alike(wording, labels)
        words = np.where(valued | ~utterances.public_words[text], -1, space.vectors.found[:, WORD])
        labels = split_rivals(words, space.vectors.starts, labels)
        young = np.zeros_like(young)
    labels = _renumbered(part_strangers(wording, utterances.traffic, labels))
    inherited = inherit_ids(np.where(homes == NEW, NO_ID, ids[homes + 1]), labels, set())
    continued = [inherited.get(label, NO_ID) for label in range(labels.max(initial=-1) + 1)]
    return Clusters(labels, continued, young)


def _join_neighbours(space: Space, homes: Int32s, young: Bools) -> Int32s | None:
    """A few new utterances just join their neighbours. None if they are many, or a new topic."""
    if not (homes == NEW).any():
        return homes
    if young.mean() > tuning.FEW_NEW:
        return None
    near = space.neighbours_of(chosen := np.flatnonzero(young))
    apart = (near @ young > tuning.STRANGERS * near.sum(axis=1)) & (np.diff(near.indptr) > 3)
    if np.count_nonzero(apart) >= tuning.NEIGHBOURS / 2:
        return None
    votes = near.power(2) @ indicator(homes + 1, homes.max() + 2)[:, 1:]
    labels = homes.copy()
    labels[chosen] = np.where(homes[chosen] == NEW, votes.argmax(axis=1), homes[chosen])
    return labels


def _cluster(utterances: Utterances, space: Space, homes: Int32s, seed: int) -> Int32s:
    """Too many clusters at first, as merging by neighbours finds better shapes than k-means."""
    random, new, walk = np.random.default_rng(seed), homes == NEW, space.walk
    if not space.points.any():
        return np.zeros_like(homes)
    most = round(min(tuning.INTENTS_A_ROOT * utterances.variety**0.5, tuning.MOST_INTENTS))
    surplus = min(int(np.ceil(most * np.clip(2 * new.mean(), 0.2, 1))), _MOST_SURPLUS)
    labels = kmeans(space.points, homes, max(most - int(homes.max()) - 1, 0) + surplus, random)
    mixture = Mixture(space.vectors.matrix, walk, int(labels.max()) + 1)
    # Intents that were found in little text are poor, and should give way more readily.
    inertia = np.float32(np.interp(len(new), tuning.SETTLED, tuning.INERTIA)) * ~new

    def sharpened(labels: Int32s, passes: int) -> Int32s:
        labels = _renumbered(labels)
        if space.encoded is not None:  # words know less than the encoder does
            return kmeans(space.points, labels, 0, random)
        shared = indicator(homes + 1, homes.max() + 2).T @ indicator(labels, labels.max() + 1)
        heirs = shared.argmax(axis=1).astype(np.int32)
        return mixture.refine(labels, heirs[homes + 1], inertia, passes)

    for size in (most + surplus // 3, most):
        labels = sharpened(labels, tuning.PASSES // 2)
        labels = merge_neighbours(walk, labels, size, _mostly(labels, ~new))
    return sharpened(merge_entangled(walk, labels), tuning.PASSES)


def _mostly(labels: Int32s, marked: Bools) -> Bools:
    return 2 * tally(labels, marked, 0) > np.bincount(labels)


def _renumbered(labels: Records) -> Int32s:
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)
