"""Choose the features that may be published, and write the sample as TF-IDF vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, Records
from ablstream.grammar.intent_features import (
    CLASS,
    COLUMNS,
    NO_FEATURE,
    PAIR,
    STEM_LETTERS,
    Features,
)
from ablstream.grammar.segmentation import Segmentation
from ablstream.learn.intents import tuning
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import BOUNDARY, Sentences


@dataclass(frozen=True, eq=False)
class Vectors:
    """Sentences with their features."""

    features: Features
    scales: Float32s  # [feature]
    found: Int32s  # [position, column]
    starts: Int64s

    @classmethod
    def of_sample(cls, utterances: Utterances) -> Self:
        features, sentences = _choose_features(utterances), utterances.sentences
        found = features.of(utterances.anonymous, utterances.phrases)
        rows = _rows(found, sentences.starts, np.ones(len(features), np.float32))
        spread = np.bincount(rows.indices, minlength=len(features))
        return cls(features, _scales(features, spread, len(sentences)), found, sentences.starts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def of(self, sentences: Sentences, phrases: Segmentation) -> Self:
        found = self.features.of(sentences, phrases)
        return type(self)(self.features, self.scales, found, sentences.starts)

    def extended(self, sentences: Sentences, phrases: Segmentation) -> Self:
        """With these sentences after the others, and their words as features."""
        old = self.features
        words = sorted(set(sentences.words).difference(old.words))
        stems = sorted({word[:STEM_LETTERS] for word in words}.difference(old.stems))
        first, second = np.divmod(old.pairs, len(old.words))
        pairs = first * (len(old.words) + len(words)) + second
        features = Features(old.words + words, old.stems + stems, pairs, old.classes)
        shifts = np.repeat((features.firsts - old.firsts)[:-1], np.diff(old.firsts))
        moved = (np.arange(len(old)) + shifts).astype(np.int32)
        scales = _scales(features, np.full(len(features), tuning.HALF_TRUST), len(self))
        scales[moved] = self.scales
        found = np.concatenate([moved[self.found], features.of(sentences, phrases)])
        starts = np.append(self.starts[:-1], self.starts[-1] + sentences.starts)
        return type(self)(features, scales, found, starts)

    @cached_property
    def matrix(self) -> csr_array:
        """[sentence, feature], with rows of length 1. A repeated feature counts once."""
        return unit_length(_rows(self.found, self.starts, self.scales))

    def without(self, positions: Bools) -> Self:
        """Without the words at these positions, so that only their classes are left."""
        found = self.found.copy()
        found[positions, :CLASS] = found[np.roll(positions, 1), PAIR] = NO_FEATURE
        return replace(self, found=found)


def unit_length(rows: csr_array) -> csr_array:
    lengths = np.sqrt(rows.power(2).sum(axis=1)).clip(1e-9)
    rows.data /= lengths.repeat(np.diff(rows.indptr))
    return rows


def _scales(features: Features, spread: Records, sentences: int) -> Float32s:
    columns = np.repeat(tuning.COLUMN_WEIGHTS, np.diff(features.firsts))
    scales = columns * np.log1p(sentences / spread.clip(1)) * spread / (spread + tuning.HALF_TRUST)
    scales[NO_FEATURE] = 0
    return scales.astype(np.float32)


def _rows(found: Int32s, starts: Int64s, scales: Float32s) -> csr_array:
    cells = (scales[found.ravel()], found.flatten(), (COLUMNS * starts).astype(np.int32))
    rows = csr_array(cells, shape=(len(starts) - 1, len(scales)))
    rows.data[rows.indices == NO_FEATURE] = 0
    rows.eliminate_zeros()
    rows.sum_duplicates()
    rows.data = scales[rows.indices]
    return rows


def _choose_features(utterances: Utterances) -> Features:
    """Every public word of the sample, and the public pairs that it holds often enough."""
    sentences = utterances.sentences
    text, public = sentences.text, utterances.public_words[sentences.text]
    used = np.zeros(len(sentences.words), bool)
    used[text[public]] = used[BOUNDARY] = True
    words = [sentences.words[word] for word in np.flatnonzero(used).tolist()]
    first = (np.cumsum(used) - 1)[text]
    at_edge = (text == BOUNDARY) | (np.roll(text, -1) == BOUNDARY)
    places = np.flatnonzero(
        (utterances.public_lengths >= 2) | (at_edge & public & np.roll(public, -1))
    )
    keys = first[places] * len(words) + np.roll(first, -1)[places]
    pairs, pair_of = np.unique(keys, return_inverse=True)
    owners = np.roll(utterances.sentence_of, -1)[places]
    return Features(
        words,
        sorted({word[:STEM_LETTERS] for word in words[1:]}),
        pairs[utterances.vouch(owners, pair_of, len(pairs))],
        np.unique(utterances.phrases.classes).astype(np.int64),
    )
