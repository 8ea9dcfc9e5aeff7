"""Label brackets, and write them as trees.

Those which substitute for each other share a label. A bracket that is one phrase has that phrase's
class, such as x17. Any other is named after the classes that it begins and ends with, such as y204.
Class ids are stable, so these labels are too.
"""

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.brackets.selection import Spans
from ablstream.grammar.classes.segmentation import Columns, Segmentation
from ablstream.grammar.output.writing import (
    MOST_LABEL_BYTES,
    Bytes,
    Lines,
    count_letters,
    index_lines,
    write_bytes,
    write_label,
    write_line,
)
from ablstream.text.sentences import BOUNDARY, Sentences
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
    size = _label(spans[:3], phrases[:], slots, offsets, rows)
    return TypedSpans(sentences, offsets, rows[0, :size], rows[1, :size], rows[2, :size])


@kernel
def _label(
    spans: tuple[Int32s, ...], phrases: Columns, slots: Bools, offsets: Int64s, rows: Int32s
) -> int:
    sentences, starts, ends = spans
    phrase_offsets, phrase_starts, phrase_ends, classes = phrases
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


def bracket_lines(brackets: TypedSpans) -> Bytes:
    """A tree on each line. Brackets must not cross, and outer ones come first."""
    text, spelled = brackets.sentences.text, "\n".join([*brackets.sentences.words, ""])
    escaped = spelled.replace("(", "-LRB-").replace(")", "-RRB-")  # as in the Penn Treebank
    words = index_lines(escaped.encode())
    size = count_letters(words[1], text) + (len("( )") + MOST_LABEL_BYTES) * len(brackets)
    output, closed = np.empty(size, np.uint8), np.zeros(len(text), np.int32)
    columns = brackets.offsets, brackets.starts, brackets.ends, brackets.types
    return output[: _write(text, words, columns, closed, output)]


@kernel
def _write(text: Int32s, words: Lines, brackets: Columns, closed: Int32s, output: Bytes) -> int:
    """`closed` counts the brackets that end with each word."""
    offsets, starts, ends, labels = brackets
    at = sentence = first = row = 0
    for position in range(len(text)):
        if text[position] == BOUNDARY:
            at = write_bytes(output, at, b"\n")
            sentence, first = sentence + 1, position + 1
            continue
        if position > first:
            at = write_bytes(output, at, b" ")
        while row < offsets[sentence + 1] and first + starts[row] == position:
            at = write_label(output, write_bytes(output, at, b"("), labels[row])
            at = write_bytes(output, at, b" ")
            closed[first + ends[row] - 1] += 1
            row += 1
        at = write_line(output, at, words, text[position])
        for _ in range(closed[position]):
            at = write_bytes(output, at, b")")
    return at
