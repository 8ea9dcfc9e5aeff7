"""Label brackets so that those which substitute for each other share a label.

A bracket that is one phrase has that phrase's class, such as x17. Any other is named after the
classes that it begins and ends with, such as y204. Class ids are stable, so these labels are too.
"""

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.brackets.context import Spans
from ablstream.grammar.analysis import SENTENCE_LABEL
from ablstream.grammar.segmentation import Segmentation
from ablstream.text.sentences import Sentences
from ablstream.text.spans import SENTENCE_TYPE, TypedSpans

_Y_LABELS = 10**9  # so that every type fits 32 bits


def type_of(class_id: str) -> int:
    """Labels as numbers: 0 for the sentence, odd for a class and even for any other."""
    return 2 * int(class_id[1:]) + 1


def label_of(number: int) -> str:
    return f"{'yx'[number % 2]}{(number - 1) // 2}" if number else SENTENCE_LABEL


def label_brackets(
    sentences: Sentences, spans: Spans, phrases: Segmentation, types: Int32s, slots: Bools
) -> TypedSpans:
    """Label `spans`, and add each whole sentence and each one-word slot. Outer ones come first.

    `types` and `slots` have an entry for each class.
    """
    offsets = np.zeros(len(sentences) + 1, np.int64)
    rows = np.empty((3, len(sentences) + len(spans.start) + len(phrases.starts)), np.int32)
    _label(spans.sentence, spans.start, spans.end, *phrases, types, slots, offsets, rows)
    return TypedSpans(sentences, offsets, *rows[:, : offsets[-1]])


@kernel
def _label(
    sentences: Int32s,
    starts: Int32s,
    ends: Int32s,
    phrase_offsets: Int64s,
    phrase_starts: Int32s,
    phrase_ends: Int32s,
    classes: Int32s,
    types: Int32s,
    slots: Bools,
    offsets: Int64s,
    rows: Int32s,
) -> None:
    span = row = 0
    for sentence in range(len(offsets) - 1):
        first, stop = phrase_offsets[sentence], phrase_offsets[sentence + 1]
        if first < stop:
            rows[0, row], rows[1, row], rows[2, row] = 0, phrase_ends[stop - 1], SENTENCE_TYPE
            row += 1
        for phrase in range(first, stop):
            start, end, own = phrase_starts[phrase], phrase_ends[phrase], types[classes[phrase]]
            while span < len(starts) and sentences[span] == sentence and starts[span] < end:
                closing = phrase
                while phrase_ends[closing] < ends[span]:
                    closing += 1
                opens, closes = own // 2, types[classes[closing]] // 2
                paired = (opens + closes) * (opens + closes + 1) // 2 + closes  # Cantor's pairing
                is_phrase = starts[span] == start and ends[span] == end
                rows[0, row], rows[1, row] = starts[span], ends[span]
                rows[2, row] = own if is_phrase else 2 * (paired % _Y_LABELS) + 2
                span, row = span + 1, row + 1
            if end - start == 1 and stop - first > 1 and slots[classes[phrase]]:
                rows[0, row], rows[1, row], rows[2, row] = start, end, own
                row += 1
        offsets[sentence + 1] = row
