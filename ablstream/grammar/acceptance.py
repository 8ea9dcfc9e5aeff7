"""How like the stream a sentence is: its words in their order, and its topic."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, inline_kernel, kernel
from ablstream.grammar.ngrams import UNKNOWN, Automaton, Ngrams, step
from ablstream.text.sentences import BOUNDARY, Sentences

STEPS = 100  # of a stored rarity to the nat, and of a stored topic weight to 1
SHORT = 3  # words
LONG_WORD = 8  # bytes; a longer stray word costs no more
_KNOWN_STRAY = (
    5  # bytes, at least, for a public word: a short one is more often misplaced than stray
)
_UNKNOWN_BY_RARITY = 2.5
_SLOPE = 1.5  # of the score's logit, for each nat a word


class Costs(NamedTuple):
    """In nats. docs/sequences.md gives the worth of each."""

    unknown: float = 6.0  # a word that is not public
    stray: float = 1.0  # reading on as if one word were not there, a byte: fillers are short
    short: float = 1.3  # gained a word by a short sentence, which has few words to show its fit
    topic: float = 2.0  # gained a word, by a sentence that lies wholly along one intent


class Topics(NamedTuple):
    """Each intent as a unit vector over public words, stored word by word."""

    rarity: Int32s  # [word]: minus the log of its share of all words
    sizes: Int32s  # [word]: the intents that are listed for it
    intents: Int32s
    weights: Int32s


# Each word's squared importance and first entry, and each entry's intent and weight.
Vectors = tuple[Float64s, Int32s, Int32s, Float64s]


def importance_of(rarity: Int32s) -> Float64s:
    """Inverse document frequency. An unknown word is as important as the rarest known one."""
    importance = (rarity - rarity[BOUNDARY]).clip(STEPS // 2) / STEPS
    importance[UNKNOWN] = importance.max()
    return importance


class Scorer:
    def __init__(self, ngrams: Ngrams, topics: Topics, costs: Costs = Costs()) -> None:  # noqa: B008
        self._ngrams, self._count = ngrams, int(topics.intents.max(initial=0)) + 1
        # A word's fit is the log ratio of its chance in context to its chance alone.
        credits = topics.rarity / STEPS
        # In a small stream most words are unknown, and one more says little.
        credits[UNKNOWN] -= min(costs.unknown, _UNKNOWN_BY_RARITY * credits[UNKNOWN])
        importance = importance_of(topics.rarity)
        weights = topics.weights * np.repeat(importance, topics.sizes) / STEPS
        first = np.cumsum([0, *topics.sizes], dtype=np.int32)
        vectors = (importance**2, first, topics.intents, weights)
        self._model = (ngrams.automaton, credits, vectors, costs[1:])

    def measure(self, sentences: Sentences, cut: float) -> Float32s:
        """Two rows: each sentence's likeness, and its score."""
        words, result = sentences.words, np.empty((2, len(sentences)), np.float32)
        sizes = np.fromiter(map(len, map(str.encode, words)), np.int32, len(words))
        batch = (self._ngrams.number(words), sizes, sentences.text, sentences.starts)
        _measure(*self._model, cut, *batch, np.empty(self._count), result)
        return result


@kernel
def _measure(
    automaton: Automaton,
    credits: Float64s,
    vectors: Vectors,
    costs: tuple[float, float, float],
    cut: float,
    numbers: Int32s,
    sizes: Int32s,
    text: Int32s,
    starts: Int64s,
    sums: Float64s,
    result: Float32s,
) -> None:
    stray_cost, short_gain, topic_gain = costs
    for sentence in range(result.shape[1]):
        typed = text[starts[sentence] : starts[sentence + 1]]
        fit, stray = _mean_fit(automaton, credits, stray_cost, numbers, sizes, typed)
        likeness = fit + topic_gain * _nearest_topic(vectors, numbers, typed, stray, sums)
        likeness += short_gain * (len(typed) - 1 <= SHORT)
        result[0, sentence] = likeness
        result[1, sentence] = 1 / (1 + np.exp(_SLOPE * (cut - likeness)))


@inline_kernel
def _mean_fit(
    automaton: Automaton,
    credits: Float64s,
    stray_cost: float,
    numbers: Int32s,
    sizes: Int32s,
    typed: Int32s,
) -> tuple[float, int]:
    """Also the place of the one word that is better skipped, or -1. A stutter is read once."""
    state = earlier = BOUNDARY
    total, count, fit, best_gain, stray, known = 0.0, 0, 0.0, 0.0, -1, False
    for place in range(len(typed)):
        word = numbers[typed[place]]
        chance, following = step(automaton, state, word)
        unexpected = word <= UNKNOWN or chance + credits[word] < 0
        if place and typed[place] == typed[place - 1] and unexpected:
            continue
        last_fit, fit = fit, chance + credits[word]
        if last_fit < 0 and last_fit + fit < 0:
            gain = step(automaton, earlier, word)[0] + credits[word] - last_fit - fit
            size = max(
                sizes[typed[place - 1]], _KNOWN_STRAY * (numbers[typed[place - 1]] > UNKNOWN)
            )
            gain -= stray_cost * min(size, LONG_WORD)
            if gain > best_gain:
                best_gain, stray = gain, place - 1
        total, count, known = total + fit, count + 1, known or word > UNKNOWN
        earlier, state = state, following
    return (total + best_gain) / (count - (stray >= 0)) if known else -np.inf, stray


@inline_kernel
def _nearest_topic(
    vectors: Vectors, numbers: Int32s, typed: Int32s, stray: int, sums: Float64s
) -> float:
    """The cosine between the sentence and the intent that is most like it."""
    squares, first, intents, weights = vectors
    length, nearest = 1e-9, 0.0
    sums[:] = 0
    for place in range(len(typed) - 1):
        word = numbers[typed[place]]
        if place != stray and typed[place] != typed[place - 1]:
            length += squares[word]
            for entry in range(first[word], first[word + 1]):
                sums[intents[entry]] += weights[entry]
                nearest = max(nearest, sums[intents[entry]])
    return min(nearest / np.sqrt(length), 1.0)
