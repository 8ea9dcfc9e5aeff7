"""The intent classifier: sparse multinomial logistic regression over TF-IDF features."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, fast_kernel, find_sorted, kernel
from ablstream.grammar.intent_features import (
    COLUMNS,
    NO_FEATURE,
    STEM_LETTERS,
    Features,
)
from ablstream.grammar.segmentation import Segmentation
from ablstream.grammar.understanding import NO_INTENT
from ablstream.stored_arrays import decode_array, encode_array, require
from ablstream.text.sentences import BOUNDARY, Sentences

STEP = 1 / 64  # scales and weights are stored as whole numbers of these
_NEGLIGIBLE = 8.0  # nats below the best, where an intent's chance is not worth computing
_ONE, _FINE = np.float32(1), np.float32(2**30)


@dataclass(frozen=True, eq=False)
class Classifier:
    """Intents are numbered in the grammar's order. Those in one group share a name."""

    features: Features
    scales: Int32s  # [feature]: its inverse document frequency, times its column's weight
    offsets: Int64s  # feature f has the entries `offsets[f] : offsets[f + 1]` of the next two
    intents: Int32s
    weights: Int32s
    groups: Int32s  # [intent]: the first intent of its group
    taught: Int32s  # the word features of taught utterances, each followed by the boundary
    taught_intents: Int32s

    def classify(self, sentences: Sentences, phrases: Segmentation) -> tuple[Int32s, Float32s]:
        """Each sentence's intent, or NO_INTENT if no word is known, and its group's chance."""
        return self.decide(self.features.of(sentences, phrases), sentences.starts)

    def decide(self, found: Int32s, starts: Int64s) -> tuple[Int32s, Float32s]:
        """From the features that were found."""
        chosen, chances = np.empty(len(starts) - 1, np.int32), np.empty(len(starts) - 1, np.float32)
        work = np.empty((2, len(self.groups)), np.float32)
        _decide(found.ravel(), starts, work, chosen, chances, *self._tables)
        if len(self.taught):
            _recall(found, starts, *self._taught_table, chosen, chances)
        return chosen, chances

    def grouped(self, names: list[str | None]) -> Self:
        """For intents that have these names."""
        first: dict[str | int, int] = {}
        groups = [first.setdefault(name or intent, intent) for intent, name in enumerate(names)]
        return replace(self, groups=np.array(groups, np.int32))

    def renumbered(self, places: Int32s) -> Self:
        """With intent i as `places[i]`, or without it where that is -1. None is grouped."""
        kept = places[self.intents] >= 0
        return replace(
            self,
            offsets=np.append(0, np.cumsum(kept))[self.offsets],
            intents=places[self.intents[kept]],
            weights=self.weights[kept],
            groups=np.arange(places.max() + 1, dtype=np.int32),
            taught_intents=places[self.taught_intents],
        )

    def without(self, blocks: tuple[str, ...]) -> Self:
        """Without the words and pairs that are blocked, and the stems that only those words had."""
        old = self.features
        blocked = [old.number(block.split(" ")) for block in blocks]
        blocked = [block for block in blocked if block.min() > 0 and len(block) <= 2]
        if not blocked:
            return self
        words = np.ones(len(old.words), bool)
        words[[block[0] for block in blocked if len(block) == 1]] = False
        spelled = [word for word, kept in zip(old.words, words.tolist(), strict=True) if kept]
        begun = {word[:STEM_LETTERS] for word in spelled}.difference(blocks)
        stems = np.array([stem in begun for stem in old.stems], bool)
        first, second = np.divmod(old.pairs, len(words))
        keys = [int(block[0]) * len(words) + int(block[1]) for block in blocked if len(block) == 2]
        pairs = words[first] & words[second] & ~np.isin(old.pairs, keys)
        kept = np.concatenate([words, stems, pairs, np.ones(len(old.classes), bool)])
        number, sizes = np.cumsum(words) - 1, np.diff(self.offsets)
        features = Features(
            spelled,
            [stem for stem in old.stems if stem in begun],
            (number[first] * len(spelled) + number[second])[pairs],
            old.classes,
        )
        return replace(
            self,
            features=features,
            scales=self.scales[kept],
            offsets=np.cumsum(np.append(0, sizes[kept])),
            intents=self.intents[kept.repeat(sizes)],
            weights=self.weights[kept.repeat(sizes)],
            taught=number[self.taught].astype(np.int32),  # none of them holds a block
        )

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in list(self.__annotations__)[1:]}
        arrays["sizes"] = np.diff(arrays.pop("offsets"))
        return self.features.to_dict() | {name: encode_array(a) for name, a in arrays.items()}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        features = Features.from_dict(data)

        def read(name: str, length: int | None, limit: int | None = None) -> Int32s:
            array = decode_array(data, name, np.int32, length)
            fits = limit is None or ((array >= 0) & (array < limit)).all()
            require(fits, f"the classifier's {name} are out of range")
            return array

        count = len(data["groups"]["values"])
        offsets = np.cumsum(np.append(0, read("sizes", len(features), count + 1)), dtype=np.int64)
        taught = read("taught", None, len(features.words))
        require(count and not taught[-1:].any(), "the classifier is cut short")
        return cls(
            features,
            read("scales", len(features), 1 << 15),
            offsets,
            read("intents", int(offsets[-1]), count),
            read("weights", int(offsets[-1])),
            read("groups", count, count),
            taught,
            read("taught_intents", int(np.count_nonzero(taught == BOUNDARY)), count),
        )

    @cached_property
    def _tables(self) -> tuple[Any, ...]:
        scales, weights = (
            (steps * STEP).astype(np.float32) for steps in (self.scales, self.weights)
        )
        followers = np.flatnonzero(self.groups != np.arange(len(self.groups)))
        return scales, self.offsets, self.intents.view(np.uint32), weights, self.groups, followers

    @cached_property
    def _taught_table(self) -> tuple[Int64s, Int32s]:
        starts = np.append(0, np.flatnonzero(self.taught == BOUNDARY) + 1)
        hashes = hash_sentences(self.taught, starts)
        order = np.argsort(hashes)
        return hashes[order], self.taught_intents[order]


def hash_sentences(text: Int32s, starts: Int64s) -> Int64s:
    hashes = np.empty(len(starts) - 1, np.int64)
    _hash_each(text[:, None], starts, hashes)
    return hashes


@kernel
def _hash(text: Int32s, start: int, end: int) -> int:
    """Of the first column."""
    digest = np.int64(end - start)
    for position in range(start, end):
        digest = (digest ^ text[position, 0]) * 0x1E3779B97F4A7C15
        digest ^= digest >> 29
    return int(digest)


@kernel
def _hash_each(text: Int32s, starts: Int64s, hashes: Int64s) -> None:
    for sentence in range(len(hashes)):
        hashes[sentence] = _hash(text, starts[sentence], starts[sentence + 1])


@kernel
def _recall(
    found: Int32s,
    starts: Int64s,
    hashes: Int64s,
    intents: Int32s,
    chosen: Int32s,
    chances: Float32s,
) -> None:
    """A taught utterance has the intent that it was taught."""
    for sentence in range(len(chosen)):
        digest = _hash(found, starts[sentence], starts[sentence + 1])
        place = find_sorted(hashes, 0, len(hashes), digest)
        if place >= 0:
            chosen[sentence], chances[sentence] = intents[place], 1.0


@fast_kernel
def softmax(
    found: Int32s,
    scales: Float32s,
    offsets: Int64s,
    intents: Any,
    weights: Float32s,
    chances: Float32s,
) -> np.float32:
    """Fill `chances` for one utterance's features. Returns what scales their vector to length 1."""
    for intent in range(len(chances)):
        chances[intent] = 0
    squares = np.float32(1e-9)
    for feature in found:
        if feature != NO_FEATURE:
            scale = scales[feature]
            squares += scale * scale
            for entry in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
                chances[intents[entry]] += scale * weights[entry]
    # These loops vectorise only with no call to exp, and with the greatest found among integers.
    shrink, top, total = np.float32(1 / math.sqrt(squares)), np.int32(0), np.float32(1e-30)
    for intent in range(len(chances)):
        top = max(top, np.int32(chances[intent] * shrink * np.float32(256)))
    for intent in range(len(chances)):
        score = chances[intent]
        nats = max(score * shrink - np.float32(top / 256), np.float32(-30))
        step = nats / np.float32(64)
        chance = _ONE + step * (_ONE + step * (np.float32(1 / 2) + step / np.float32(6)))
        for _ in range(6):
            chance *= chance
        # Most intents have no feature of the utterance, and together they do count.
        chances[intent] = chance = chance if (nats > -_NEGLIGIBLE) | (score == 0) else np.float32(0)
        total += chance
    for intent in range(len(chances)):
        chances[intent] /= total
    return shrink


@fast_kernel
def _decide(
    found: Int32s,
    starts: Int64s,
    work: Float32s,
    chosen: Int32s,
    confidence: Float32s,
    scales: Float32s,
    offsets: Int64s,
    intents: Any,
    weights: Float32s,
    groups: Int32s,
    followers: Int64s,
) -> None:
    """The likeliest intent of the likeliest group. `followers` are not first in theirs."""
    chances, sums = work[0], work[1]
    for sentence in range(len(chosen)):
        own = found[COLUMNS * starts[sentence] : COLUMNS * starts[sentence + 1]]
        chosen[sentence], confidence[sentence], known = NO_INTENT, 0.0, False
        for place in range(0, len(own), COLUMNS):
            known |= own[place] != NO_FEATURE
        if not known:
            continue
        softmax(own, scales, offsets, intents, weights, chances)
        for intent in range(len(chances)):
            sums[intent] = chances[intent]
        for intent in followers:
            sums[groups[intent]] += chances[intent]
        top, first = np.int32(0), 0
        for intent in range(len(sums)):
            top = max(top, np.int32(sums[intent] * _FINE))
        while np.int32(sums[first] * _FINE) < top:
            first += 1
        best = first
        for intent in followers:
            if groups[intent] == first and chances[intent] > chances[best]:
                best = intent
        chosen[sentence], confidence[sentence] = best, min(sums[first], 1.0)
