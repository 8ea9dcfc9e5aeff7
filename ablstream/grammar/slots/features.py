"""The features of each word of a sentence."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Int32s, Int64s, find_sorted, kernel

START, INSIDE, END = range(3)

# What is known of a word, and then of its position.
WORD, SHAPE, KIND, CLUSTER, USUAL, PREFIX, SUFFIX, CLASS, PLACE, CLASS_PLACE, INTENT, BIAS = range(
    12
)
OF_WORD, ATTRIBUTES = CLASS, BIAS + 1
GRAINS = (KIND, CLUSTER, USUAL)  # the classes of a word
UNKNOWN = 1  # of any attribute; 0 is a sentence's edge, and what is known counts from 2

_WORD_CLASSES = (WORD, SHAPE, *GRAINS, CLASS)
# Part of a slot, attribute, and offset from the word. Snapshots store features by their place
# here, so a change makes a new stored format.
TEMPLATES = np.array(
    [
        *((START, each, 0) for each in (INTENT, BIAS, PLACE, CLASS_PLACE)),
        *((START, each, offset) for each in _WORD_CLASSES for offset in (-1, 0)),
        *((START, CLUSTER, offset) for offset in (-2, 1)),
        *((INSIDE, each, 0) for each in (BIAS, PREFIX, SUFFIX, *_WORD_CLASSES)),
        *((END, each, 0) for each in (BIAS, PLACE, CLASS_PLACE)),
        *((END, each, offset) for each in _WORD_CLASSES for offset in (0, 1)),
        *((END, CLUSTER, offset) for offset in (-1, 2)),
    ],
    np.int32,
)
FIRST_OF_PART = np.append(0, np.bincount(TEMPLATES[:, 0]).cumsum())
LANES = 8  # a row of weights is padded to whole vectors of this width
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
        end = text.phrase_ends[phrase]
        rank = find_sorted(text.classes, 0, len(text.classes), text.phrase_classes[phrase]) + 2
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
