"""Features, scores and the best slots of a sentence: a CRF with no transitions between slots.

A slot's score is that of its first word as a START, of every word as INSIDE, and of its last word
as an END. Other words score 0. So a word costs time in proportion to the number of slot names,
where a chain of BIO tags costs the square. Labels count from 1; column 0 scores every label alike.
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, fast_kernel, kernel

START, INSIDE, END = range(3)

# What is known of a position. The first seven depend on its word alone.
WORD, SHAPE, KIND, COARSE, FINE, PREFIX, SUFFIX, CLASS, PLACE, CLASS_PLACE, INTENT, BIAS = range(12)
OF_WORD, ATTRIBUTES = 7, 12

_WORD_CLASSES = (WORD, SHAPE, KIND, COARSE, FINE, CLASS)
# Part of a slot, attribute, and offset from the word. Snapshots store features by their place
# here, so a change makes a new stored format.
TEMPLATES = np.array(
    [
        (START, INTENT, 0),
        *((part, BIAS, 0) for part in (START, INSIDE, END)),
        *((part, each, 0) for part in (START, INSIDE, END) for each in _WORD_CLASSES),
        *((part, each, side) for part, side in ((START, -1), (END, 1)) for each in _WORD_CLASSES),
        *((part, each, 0) for part in (START, END) for each in (PLACE, CLASS_PLACE)),
        *((START, COARSE, offset) for offset in (-2, 1)),
        *((END, COARSE, offset) for offset in (-1, 2)),
        (INSIDE, PREFIX, 0),
        (INSIDE, SUFFIX, 0),
    ],
    np.int32,
)
MARGIN = 2  # the largest offset


class Text(NamedTuple):
    """Sentences, with all that their features are made from."""

    starts: Int64s
    text: Int32s
    words: Int32s  # [word, attribute]
    phrase_offsets: Int64s
    phrase_ends: Int32s
    phrase_classes: Int32s
    classes: Int32s  # the sorted ids of the classes that have features
    intents: Int32s  # [sentence]: its value of INTENT


@kernel
def find_features(text: Text, sentence: int, attributes: Int32s, features: Int32s) -> None:
    """Fill `features[word, template]`. `attributes` is room for the sentence and its margins."""
    first = text.starts[sentence]
    length = text.starts[sentence + 1] - first - 1
    for at in range(MARGIN):
        for each in range(ATTRIBUTES):
            attributes[at, each] = attributes[MARGIN + length + at, each] = 0
    start = 0
    for phrase in range(text.phrase_offsets[sentence], text.phrase_offsets[sentence + 1]):
        end, rank = text.phrase_ends[phrase], find(text.classes, text.phrase_classes[phrase]) + 2
        for at in range(start, end):
            own, place = attributes[MARGIN + at], (at == start) + 2 * (at == end - 1)
            for each in range(OF_WORD):
                own[each] = text.words[text.text[first + at], each]
            own[CLASS], own[PLACE], own[CLASS_PLACE] = rank, place, 4 * rank + place
            own[INTENT], own[BIAS] = text.intents[sentence], 0
        start = end
    for at in range(length):
        for template in range(len(TEMPLATES)):
            value = attributes[MARGIN + at + TEMPLATES[template, 2], TEMPLATES[template, 1]]
            features[at, template] = value * len(TEMPLATES) + template


@kernel
def find(keys: Int32s | Int64s, key: int) -> int:
    """The index of `key` among sorted keys, or -1."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if keys[middle] < key else (low, middle)
    return low if low < len(keys) and keys[low] == key else -1


@fast_kernel
def score_word(features: Int32s, rows: Int32s, weights: Float32s, scores: Float32s) -> None:
    """Fill `scores[part, label]`. `rows[feature]` is its row of `weights`, or 0 if it has none."""
    labels = weights.shape[1]
    for part in range(3):
        for label in range(labels):
            scores[part, label] = 0
    for template in range(len(TEMPLATES)):
        feature = features[template]
        if 0 <= feature < len(rows) and rows[feature]:
            own, total = weights[rows[feature]], scores[TEMPLATES[template, 0]]
            for label in range(labels):
                total[label] += own[label]
    for part in range(3):
        total, shared = scores[part], scores[part, 0]
        for label in range(labels):
            total[label] += shared


@kernel
def hash_sentence(text: Text, sentence: int) -> int:
    total = 0
    for at in range(text.starts[sentence], text.starts[sentence + 1] - 1):
        total = (total ^ (total >> 29) ^ text.words[text.text[at], WORD]) * 0x2545F4914F6CDD1D + 1
    return total


@kernel
def hash_sentences(text: Text, hashes: Int64s) -> None:
    for sentence in range(len(hashes)):
        hashes[sentence] = hash_sentence(text, sentence)


class Taught(NamedTuple):
    """The slots of the utterance with `hashes[i]` are `slots[offsets[i] : offsets[i + 1]]`."""

    hashes: Int64s  # sorted
    offsets: Int64s
    slots: Int32s  # [slot]: start, end, and the index of its name


@fast_kernel
def best_slots(
    text: Text,
    rows: Int32s,
    weights: Float32s,
    labels: int,
    taught: Taught,
    room: tuple[Int32s, Int32s, Float32s, Int32s],
    offsets: Int64s,
    slots: Int32s,
    is_taught: Bools,
) -> None:
    """Fill `offsets` and `slots[start | end | name, slot]`, by recall or else by Viterbi."""
    attributes, features, scores, opened = room
    best, count = scores[3], 0  # of the words so far, with a slot of each label still open
    for sentence in range(len(offsets) - 1):
        known = find(taught.hashes, hash_sentence(text, sentence))
        length = text.starts[sentence + 1] - text.starts[sentence] - 1
        is_taught[sentence] = known >= 0
        if known >= 0:
            for slot in range(taught.offsets[known], taught.offsets[known + 1]):
                if taught.slots[slot, 1] <= length:
                    for column in range(3):
                        slots[column, count] = taught.slots[slot, column]
                    count += 1
        else:
            find_features(text, sentence, attributes, features)
            closed = np.float32(0)
            for at in range(length):
                score_word(features[at], rows, weights, scores)
                for label in range(weights.shape[1]):
                    fresh = closed + scores[START, label]
                    opens = (at == 0) | (fresh > best[label])
                    opened[label] = at if opens else opened[label]
                    best[label] = (fresh if opens else best[label]) + scores[INSIDE, label]
                chosen = 0
                for label in range(1, labels + 1):
                    if best[label] + scores[END, label] > closed:
                        closed, chosen = best[label] + scores[END, label], label
                # The word's features are spent, so their room holds the back pointer.
                features[at, 0], features[at, 1] = chosen, opened[chosen]
            count = _trace_back(features, length, slots, count)
        offsets[sentence + 1] = count


@kernel
def _trace_back(pointers: Int32s, length: int, slots: Int32s, count: int) -> int:
    first, end = count, length
    while end > 0:
        label, start = pointers[end - 1, 0], pointers[end - 1, 1]
        if label:
            slots[0, count], slots[1, count], slots[2, count] = start, end, label - 1
            count += 1
        end = start if label else end - 1
    for step in range((count - first) // 2):
        left, right = first + step, count - 1 - step
        for column in range(3):
            slots[column, left], slots[column, right] = slots[column, right], slots[column, left]
    return count
