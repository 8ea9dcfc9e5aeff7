"""Choose the features that may be published, and write the sample as TF-IDF vectors."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, Records, ranges
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.intents.features import (
    CLASS,
    COLUMNS,
    NO_FEATURE,
    PAIR,
    STEM_LETTERS,
    Features,
)
from ablstream.learn.counts import unit_length
from ablstream.learn.intents import tuning
from ablstream.learn.regression import Rows
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import BOUNDARY, Sentences


@dataclass(frozen=True, eq=False)
class Vectors:
    """Sentences with their features."""

    features: Features
    scales: Float32s  # [feature]
    found: Int32s  # [position, column]
    starts: Int64s
    held: csr_array  # [sentence, feature]: true or false

    @classmethod
    def of_sample(cls, utterances: Utterances, features: Features | None = None) -> Self:
        features, sentences = features or _choose_features(utterances), utterances.sentences
        found = features.of(utterances.anonymous, utterances.phrases)
        held = _held(found, sentences.starts, len(features))
        scales = _scales(
            features, np.bincount(held.indices, minlength=len(features)), held.shape[0]
        )
        return cls(features, scales, found, sentences.starts, held)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def of(self, sentences: Sentences, phrases: Segmentation) -> Self:
        return self._having(self.features.of(sentences, phrases), sentences.starts)

    def take(self, chosen: Int64s) -> Self:
        lengths = np.diff(self.starts)[chosen]
        found = self.found[ranges(self.starts[chosen], lengths)]
        return self._having(found, np.append(0, np.cumsum(lengths)))

    @property
    def rows(self) -> Rows:
        return Rows(self.found.ravel(), COLUMNS * self.starts, self.scales, COLUMNS)

    @cached_property
    def matrix(self) -> csr_array:
        """[sentence, feature], with rows of length 1. A repeated feature counts once."""
        held = self.held
        cells = self.scales.take(held.indices), held.indices, held.indptr
        return unit_length(csr_array(cells, shape=held.shape))

    def wording(self, valued: Bools) -> Self:
        """With only the classes of the slots' values, and only the words of the rest."""
        found = self.found.copy()
        found[valued, :CLASS] = found[np.roll(valued, 1), PAIR] = found[~valued, CLASS] = NO_FEATURE
        return self._having(found, self.starts)

    def _having(self, found: Int32s, starts: Int64s) -> Self:
        held = _held(found, starts, len(self.features))
        return type(self)(self.features, self.scales, found, starts, held)


def _scales(features: Features, spread: Records, sentences: int) -> Float32s:
    columns = np.repeat(tuning.COLUMN_WEIGHTS, np.diff(features.firsts))
    scales = columns * np.log1p(sentences / spread.clip(1)) * spread / (spread + tuning.HALF_TRUST)
    scales[NO_FEATURE] = 0
    return scales.astype(np.float32)


def _held(found: Int32s, starts: Int64s, width: int) -> csr_array:
    return Rows(found.ravel(), COLUMNS * starts, np.arange(width, dtype=np.float32)).held()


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
    owners = np.roll(utterances.sentences.sentence_of, -1)[places]
    return Features(
        words,
        sorted({word[:STEM_LETTERS] for word in words[1:]}),
        pairs[utterances.vouch(owners, pair_of, len(pairs))],
        np.unique(utterances.phrases.classes).astype(np.int64),
    )
