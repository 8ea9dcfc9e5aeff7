"""How like the stream a sentence is: its words in their order, and its topic."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, inline_kernel, kernel
from ablstream.grammar.ngrams import UNKNOWN, Ngrams
from ablstream.text.sentences import BOUNDARY, Sentences

# In nats. docs/sequences.md gives the worth of each.
UNKNOWN_COST = 6.0  # of a word that is not public
STRAY_COST = 1.0  # of reading on as if one word were not there, for each byte: fillers are short
TOPIC_WEIGHT = 1.3  # a word, for a sentence that lies wholly along one intent
COSTS = np.array([UNKNOWN_COST, STRAY_COST, TOPIC_WEIGHT], np.float32)
LONG_WORD = 8  # bytes; a longer stray word costs no more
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


def likeness(tables: Tables, sentences: Sentences, numbers: Int32s, topics: int) -> Float32s:
    """For each sentence, in nats a word. It is minus infinity where no word is known.

    `numbers` gives the model's number for each of the sentences' words.
    """
    sizes = np.fromiter(map(len, map(str.encode, sentences.words)), np.int32, len(numbers))
    result, sums = np.empty(len(sentences), np.float32), np.empty(topics, np.float32)
    _measure(*tables, COSTS, numbers, sizes, sentences.text, sentences.starts, sums, result)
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
    numbers: Int32s,
    sizes: Int32s,
    text: Int32s,
    starts: Int64s,
    sums: Float32s,
    result: Float32s,
) -> None:
    """A word's fit is the log ratio of its chance in context to its chance alone."""
    unknown_cost, stray_cost, topic_weight = costs[0], costs[1], costs[2]
    for sentence in range(len(result)):
        start, end = starts[sentence], starts[sentence + 1]
        state = earlier = BOUNDARY
        total, count, fit, best_gain, stray, known = 0.0, 0, 0.0, 0.0, -1, False
        for place in range(start, end):
            word, last_fit = numbers[text[place]], fit
            if place > start and text[place] == text[place - 1]:
                continue  # a stutter
            fit, following = _fit(links, last, logs, traits, unknown_cost, state, word)
            if last_fit < 0 and last_fit + fit < 0:
                gain = _fit(links, last, logs, traits, unknown_cost, earlier, word)[0]
                gain -= last_fit + fit + stray_cost * min(sizes[text[place - 1]], LONG_WORD)
                if gain > best_gain:
                    best_gain, stray = gain, text[place - 1]
            total, count, known = total + fit, count + 1, known or word > UNKNOWN
            earlier, state = state, following

        length, nearest = 1e-9, 0.0
        sums[:] = 0
        for place in range(start, end - 1):
            word = numbers[text[place]]
            if text[place] != stray and (place == start or text[place] != text[place - 1]):
                length += traits[word, 1] ** 2
                for entry in range(first_topic[word], first_topic[word + 1]):
                    sums[topics[entry]] += weights[entry]
                    nearest = max(nearest, sums[topics[entry]])
        topic = min(nearest / np.sqrt(length), 1.0)
        mean = (total + best_gain) / (count - (stray >= 0))
        result[sentence] = mean + topic_weight * topic if known else -np.inf


@inline_kernel
def _fit(
    links: Int32s,
    last: Int32s,
    logs: Float32s,
    traits: Float32s,
    unknown_cost: float,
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
    fit = chance + logs[row, 0] + traits[word, 0] - unknown_cost * (word == UNKNOWN)
    return fit, links[row, 2]
