"""How like the stream a sentence is: its words in their order, and its topic."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, grouped, kernel
from ablstream.grammar.sequences.ngrams import MOST_COST, STEPS, UNKNOWN, Automaton, Ngrams, step
from ablstream.grammar.sequences.tuning import (
    DRAWS,
    ORDER,
    SIGNIFICANCE,
    SLOPE,
    STRAY_COST,
    TOPIC_GAIN,
    UNKNOWN_BY_RARITY,
    UNKNOWN_COST,
)
from ablstream.stored_arrays import Array, Stored
from ablstream.text.sentences import BOUNDARY, Sentences

SHORT = ORDER - 1  # words, none of which has a whole history


@dataclass(frozen=True, eq=False)
class Topics(Stored):
    """Each intent as a unit vector over public words, stored word by word."""

    rarity: Annotated[Int32s, Array("word", below=MOST_COST + 1)]  # minus the log of its share
    sizes: Annotated[Int32s, Array("word", below=np.inf)]  # the intents that are listed for it
    intents: Annotated[Int32s, Array("entry", below=np.inf)]
    weights: Annotated[Int32s, Array("entry", below=STEPS + 1)]  # in steps, as the rarities are

    def __iter__(self) -> Iterator[Int32s]:
        return iter((self.rarity, self.sizes, self.intents, self.weights))


# Each word's squared importance and first entry, and each entry's intent and weight.
Vectors = tuple[Float64s, Int32s, Int64s, Float64s]


def importance_of(rarity: Int32s) -> Float64s:
    """Inverse document frequency. An unknown word is as important as the rarest known one."""
    importance = (rarity - rarity[BOUNDARY]).clip(STEPS // 2) / STEPS
    importance[UNKNOWN] = importance.max()
    return importance


class Scorer:
    """`cut` is the likeness that scores one half.

    A short sentence has too little context to reach it. It need only beat nearly all strings
    of as many random words: a Monte Carlo test.
    """

    def __init__(self, ngrams: Ngrams, topics: Topics, cut: float) -> None:
        listed, intents = grouped(topics.intents)
        self._ngrams, self._count = ngrams, len(listed)
        # A word's fit is the log ratio of its chance in context to its chance alone.
        credits = topics.rarity / STEPS
        # In a small stream most words are unknown, and one more says little.
        credits[UNKNOWN] -= min(UNKNOWN_COST, UNKNOWN_BY_RARITY * credits[UNKNOWN])
        importance = importance_of(topics.rarity)
        weights = topics.weights * np.repeat(importance, topics.sizes) / STEPS
        first = np.cumsum([0, *topics.sizes], dtype=np.int32)
        self._model = (ngrams.automaton, credits, (importance**2, first, intents, weights))
        self._cuts = np.full(SHORT + 2, cut)  # by length; the last is for all longer ones
        numbers = np.arange(len(ngrams.words), dtype=np.int32)
        for length in range(1, SHORT + 1):
            likeness = np.sort(self._measure(numbers, *_random_words(topics.rarity, length))[0])
            self._cuts[length] = min(max(likeness[-int(SIGNIFICANCE * DRAWS)], 0), cut)

    def measure(self, sentences: Sentences) -> Float32s:
        """Two rows: each sentence's likeness, and its score."""
        return self._measure(self._ngrams.number(sentences.words), sentences.text, sentences.starts)

    def _measure(self, numbers: Int32s, text: Int32s, starts: Int64s) -> Float32s:
        result = np.empty((2, len(starts) - 1), np.float32)
        _measure(*self._model, self._cuts, numbers, text, starts, np.empty(self._count), result)
        return result


def _random_words(rarity: Int32s, length: int) -> tuple[Int32s, Int64s]:
    """The text and starts of sentences whose words are drawn by their shares, alike everywhere."""
    bounds = np.cumsum(np.exp(rarity[UNKNOWN:] / -STEPS))
    draws = np.random.RandomState(0).random_sample((DRAWS, length))  # whose stream is frozen
    text = np.full((DRAWS, length + 1), BOUNDARY, np.int32)
    text[:, :-1] = UNKNOWN + np.searchsorted(bounds, draws * bounds[-1])
    return text.ravel(), np.arange(DRAWS + 1) * (length + 1)


@kernel
def _measure(
    automaton: Automaton,
    credits: Float64s,
    vectors: Vectors,
    cuts: Float64s,
    numbers: Int32s,
    text: Int32s,
    starts: Int64s,
    sums: Float64s,
    result: Float32s,
) -> None:
    for sentence in range(result.shape[1]):
        typed = text[starts[sentence] : starts[sentence + 1]]
        fit, stray = _mean_fit(automaton, credits, numbers, typed)
        likeness = fit + TOPIC_GAIN * _nearest_topic(vectors, numbers, typed, stray, sums)
        cut = cuts[min(len(typed), len(cuts)) - 1]
        result[0, sentence] = likeness
        result[1, sentence] = 1 / (1 + np.exp(SLOPE * (cut - likeness)))


@kernel
def _mean_fit(
    automaton: Automaton, credits: Float64s, numbers: Int32s, typed: Int32s
) -> tuple[float, int]:
    """Also the place of the one word that is better skipped, or -1."""
    state = earlier = skipping = BOUNDARY  # the last is the state if the stray word is skipped
    total, fit, best_gain, stray, known = 0.0, 0.0, 0.0, -1, False
    for place in range(len(typed)):
        word = numbers[typed[place]]
        chance, following = step(automaton, state, word)
        if skipping == state:
            skipping = following
        else:
            other, skipping = step(automaton, skipping, word)
            best_gain += other - chance
        last_fit, fit = fit, chance + credits[word]
        if last_fit < 0 and last_fit + fit < 0:
            other, after = step(automaton, earlier, word)
            if other - chance - last_fit > best_gain:
                best_gain, stray, skipping = other - chance - last_fit, place - 1, after
        total, known = total + fit, known or word > UNKNOWN
        earlier, state = state, following
    if not known:
        return -np.inf, -1
    if best_gain > STRAY_COST:
        return (total + best_gain - STRAY_COST) / (len(typed) - 1), stray
    return total / len(typed), -1


@kernel
def _nearest_topic(
    vectors: Vectors, numbers: Int32s, typed: Int32s, stray: int, sums: Float64s
) -> float:
    """The cosine between the sentence and the intent that is most like it."""
    squares, first, intents, weights = vectors
    length, nearest = 1e-9, 0.0
    sums[:] = 0
    for place in range(len(typed) - 1):
        word = numbers[typed[place]]
        if place != stray:
            length += squares[word]
            for entry in range(first[word], first[word + 1]):
                sums[intents[entry]] += weights[entry]
                nearest = max(nearest, sums[intents[entry]])
    return min(nearest / np.sqrt(length), 1.0)
