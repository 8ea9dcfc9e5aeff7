"""Choose the features that may be published, and write the sample as TF-IDF vectors."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float32s, Float64s, Int32s, Int64s, Records, ranges
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.intents.features import (
    CLASS,
    COLUMNS,
    NO_FEATURE,
    PAIR,
    STEM,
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
    rarities: Float32s  # [feature]
    scales: Float32s  # [feature]: the same for a classifier, which must not rely on rare ones
    found: Int32s  # [position, column]
    starts: Int64s
    held: csr_array  # [sentence, feature]: true or false

    @classmethod
    def of_sample(cls, utterances: Utterances, features: Features | None = None) -> Self:
        features, sentences = features or _choose_features(utterances), utterances.sentences
        found = features.of(utterances.anonymous, utterances.phrases)
        held = _held(found, sentences.starts, len(features))
        spread = np.bincount(held.indices, minlength=len(features))
        rarities = np.log1p(len(sentences) / spread.clip(1), dtype=np.float32)
        rarities *= np.repeat(tuning.COLUMN_WEIGHTS, np.diff(features.firsts))
        rarities[NO_FEATURE] = 0
        scales = (rarities * spread / (spread + tuning.HALF_TRUST)).astype(np.float32)
        return cls(features, rarities, scales, found, sentences.starts, held)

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
        return _weighted(self.held, self.scales)

    @property
    def tf_idf(self) -> csr_array:
        """The same by `rarities`, for clustering."""
        return _weighted(self.held, self.rarities)

    @cached_property
    def contentful(self) -> Float64s:
        """[feature]: a weight for each stem and class, so that a word counts once.

        In a small log "how" is as rare as "timer". Only its length shows that it says little.
        """
        longest_first = sorted(self.features.words, key=len, reverse=True)
        lengths = {word[:STEM_LETTERS]: len(word.encode()) for word in longest_first}
        weights, firsts = np.zeros(len(self.features)), self.features.firsts
        weights[firsts[STEM] : firsts[STEM + 1]] = np.log([lengths[s] for s in self.features.stems])
        weights[firsts[CLASS] :] = np.log(STEM_LETTERS) / tuning.COLUMN_WEIGHTS[CLASS]
        return weights

    def without(self, words: Bools, classes: Bools) -> csr_array:
        """`tf_idf`, less the words and the classes at these positions."""
        found = self.found.copy()
        found[words, :CLASS] = found[np.roll(words, 1), PAIR] = found[classes, CLASS] = NO_FEATURE
        return self._having(found, self.starts).tf_idf

    def _having(self, found: Int32s, starts: Int64s) -> Self:
        held = _held(found, starts, len(self.features))
        return replace(self, found=found, starts=starts, held=held)


def clustering_lifts(counts: csr_array, spread: Records, sizes: Records) -> Float64s:
    """[feature]: how much likelier than chance two sentences with it are to be in one cluster.

    `counts` is [feature, cluster], and `spread` and `sizes` count the sentences of each.
    """
    together = (counts.power(2) - counts) @ (sizes.sum() / sizes.clip(1))
    return (together + 2) / (spread * (spread - 1.0) + 2)  # with one more pair, by chance


def _weighted(held: csr_array, scales: Float32s) -> csr_array:
    cells = scales.take(held.indices), held.indices, held.indptr
    return unit_length(csr_array(cells, shape=held.shape))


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
