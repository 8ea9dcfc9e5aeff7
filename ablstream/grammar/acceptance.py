"""How like the stream a sentence is: its words in their order, and its topic."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, inline_kernel, kernel
from ablstream.grammar.ngrams import UNKNOWN, Ngrams
from ablstream.text.sentences import BOUNDARY

# All but the last are in nats. docs/sequences.md gives the worth of each.
WORST = -3.0  # the least that a word's fit can be
UNKNOWN_COST = 5.0  # of a word that is not public
STRAY_COST = 3.0  # of reading on as if one word, such as a filler, were not there
LENGTH_BONUS = 0.0  # for each sentence, as a short one has few words to show its fit
TOPIC_WEIGHT = 1.0
COSTS = np.array([WORST, UNKNOWN_COST, STRAY_COST, LENGTH_BONUS, TOPIC_WEIGHT], np.float32)
STEPS = 100  # of a stored rarity to the nat, and of a stored topic weight to 1


class Topics(NamedTuple):
    """Each intent as a unit vector over public words, stored word by word."""

    rarity: Int32s  # [word]: minus the log of its share of all words
    sizes: Int32s  # [word]: the intents that are listed for it
    intents: Int32s
    weights: Int32s


class Tables(NamedTuple):
    """The models in the form that the kernel reads."""

    links: Int32s  # [row]: first extension, suffix, and the longest suffix that has extensions
    last: Int32s
    logs: Float32s  # [row]: of its chance, and of its backoff weight
    traits: Float32s  # [word]: rarity, and weight in a topic
    first_topic: Int32s
    topics: Int32s
    weights: Float32s

    @classmethod
    def of(cls, ngrams: Ngrams, topics: Topics) -> "Tables":
        table, states = ngrams.table, np.arange(len(ngrams.table) + 1)
        for level in table.levels[1:]:
            leaf = np.diff(table.first_extension)[level] == 0
            states[level] = np.where(leaf, states[table.suffix[level]], states[level])
        links = [table.first_extension, np.append(table.suffix, 0), states]
        importance = importance_of(topics.rarity)
        return cls(
            np.stack(links, axis=1, dtype=np.int32),
            table.last,
            np.log(np.stack([ngrams.chances, ngrams.backoffs], axis=1), dtype=np.float32),
            np.stack([topics.rarity / STEPS, importance], axis=1, dtype=np.float32),
            np.cumsum([0, *topics.sizes], dtype=np.int32),
            topics.intents,
            (topics.weights * np.repeat(importance, topics.sizes) / STEPS).astype(np.float32),
        )


def importance_of(rarity: Int32s) -> Float32s:
    """Inverse document frequency. An unknown word is as important as the rarest known one."""
    importance = (rarity - rarity[BOUNDARY]).clip(STEPS // 2) / STEPS
    importance[UNKNOWN] = importance.max()
    return importance


def likeness(tables: Tables, text: Int32s, starts: Int64s, topics: int) -> Float32s:
    """For each sentence, in nats a word. It is minus infinity where no word is known."""
    result = np.empty(len(starts) - 1, np.float32)
    _measure(*tables, COSTS, text, starts, np.zeros(topics, np.float32), result)
    return result


@kernel
def _measure(
    links: Int32s,
    last: Int32s,
    logs: Float32s,
    traits: Float32s,
    first_topic: Int32s,
    topics: Int32s,
    weights: Float32s,
    costs: Float32s,
    text: Int32s,
    starts: Int64s,
    sums: Float32s,
    result: Float32s,
) -> None:
    """A word's fit is the log ratio of its chance in context to its chance alone."""
    for sentence in range(len(result)):
        start, end = starts[sentence], starts[sentence + 1]
        state = earlier = previous = BOUNDARY
        total, count, fit, best_gain, stray = costs[3], 0, 0.0, 0.0, -1
        known = False
        for place in range(start, end):
            word = text[place]
            if word == previous and word > UNKNOWN:
                continue  # a stutter
            last_fit = fit
            fit, following = _fit(links, last, logs, traits, costs, state, word)
            if last_fit < 0 and last_fit + min(fit, 0) < -costs[2] / 2:
                gain = _fit(links, last, logs, traits, costs, earlier, word)[0]
                gain -= last_fit + fit + costs[2]
                if gain > best_gain:
                    best_gain, stray = gain, place - 1
            total, count, known = total + fit, count + 1, known or word > UNKNOWN
            earlier, state, previous = state, following, word

        length, nearest = 1e-9, 0.0
        sums[:] = 0
        for place in range(start, end - 1):
            word = text[place]
            if place != stray:
                length += traits[word, 1] ** 2
                for entry in range(first_topic[word], first_topic[word + 1]):
                    sums[topics[entry]] += weights[entry]
                    nearest = max(nearest, sums[topics[entry]])
        topic = min(nearest / np.sqrt(length), 1.0)
        mean = (total + best_gain) / (count - (stray >= 0))
        result[sentence] = mean + costs[4] * topic if known else -np.inf


@inline_kernel
def _fit(
    links: Int32s,
    last: Int32s,
    logs: Float32s,
    traits: Float32s,
    costs: Float32s,
    state: int,
    word: int,
) -> tuple[float, int]:
    """The word's fit after the n-gram `state`, and the state after it."""
    chance, row = 0.0, word
    while state >= 0:
        low, end = links[state, 0], links[state + 1, 0]
        high = end
        while low < high:
            middle = (low + high) >> 1
            if last[middle] < word:
                low = middle + 1
            else:
                high = middle
        if low < end and last[low] == word:
            row = low
            break
        chance += logs[state, 1]
        state = links[state, 1]
    fit = max(chance + logs[row, 0] + traits[word, 0], costs[0])
    return fit - costs[1] * (word == UNKNOWN), links[row, 2]
