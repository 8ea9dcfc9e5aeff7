"""Label brackets so that those which substitute for each other share a label.

A bracket that is one phrase has that phrase's class, such as x17. Any other is named after the
classes that it begins and ends with, such as y204. Class ids are stable, so these labels are too.
"""

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.brackets.selection import Spans
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.text.sentences import Sentences
from ablstream.text.spans import SENTENCE_TYPE, TypedSpans

_Y_LABELS = np.iinfo(np.int32).max // 2  # so that every type fits


def label_brackets(
    sentences: Sentences, spans: Spans, phrases: Segmentation, slots: Bools
) -> TypedSpans:
    """Label `spans`, and add each whole sentence and each one-word slot. Outer ones come first.

    `slots` has an entry for each class. Types are labels as `write_label` takes them.
    """
    offsets = np.zeros(len(sentences) + 1, np.int64)
    rows = np.empty((3, len(sentences) + len(spans.start) + len(phrases.starts)), np.int32)
    size = _label(spans.sentence, spans.start, spans.end, *phrases, slots, offsets, rows)
    return TypedSpans(sentences, offsets, rows[0, :size], rows[1, :size], rows[2, :size])


@kernel
def _label(
    sentences: Int32s,
    starts: Int32s,
    ends: Int32s,
    phrase_offsets: Int64s,
    phrase_starts: Int32s,
    phrase_ends: Int32s,
    classes: Int32s,
    slots: Bools,
    offsets: Int64s,
    rows: Int32s,
) -> int:
    span = row = 0
    for sentence in range(len(offsets) - 1):
        first, stop = phrase_offsets[sentence], phrase_offsets[sentence + 1]
        if first < stop:
            rows[0, row], rows[1, row], rows[2, row] = 0, phrase_ends[stop - 1], SENTENCE_TYPE
            row += 1
        for phrase in range(first, stop):
            start, end, own = phrase_starts[phrase], phrase_ends[phrase], 2 * classes[phrase] + 1
            while span < len(starts) and sentences[span] == sentence and starts[span] < end:
                closing = phrase
                while phrase_ends[closing] < ends[span]:
                    closing += 1
                opens, closes = np.int64(classes[phrase]), np.int64(classes[closing])
                paired = (opens + closes) * (opens + closes + 1) // 2 + closes  # Cantor's pairing
                is_phrase = starts[span] == start and ends[span] == end
                rows[0, row], rows[1, row] = starts[span], ends[span]
                rows[2, row] = own if is_phrase else 2 * (paired % _Y_LABELS) + 2
                span, row = span + 1, row + 1
            if end - start == 1 and stop - first > 1 and slots[classes[phrase]]:
                rows[0, row], rows[1, row], rows[2, row] = start, end, own
                row += 1
        offsets[sentence + 1] = row
    return row
