"""Trees on one line each, with parentheses in words written as in the Penn Treebank."""

import numpy as np

from ablstream.arrays import Int32s, Int64s, kernel
from ablstream.grammar.output.writing import (
    MOST_LABEL_BYTES,
    Bytes,
    Strings,
    count_letters,
    flatten,
    write_bytes,
    write_label,
    write_letter,
)
from ablstream.text.sentences import BOUNDARY
from ablstream.text.spans import TypedSpans

_OPEN, _CLOSE = b"()"


def bracket_lines(brackets: TypedSpans) -> Bytes:
    """Brackets must not cross, and outer ones come first."""
    text, words = brackets.sentences.text, flatten(brackets.sentences.words)
    size = len("-LRB-") * count_letters(words[1], text) + len(text)
    output = np.empty(size + (len("( )") + MOST_LABEL_BYTES) * len(brackets), np.uint8)
    columns = (brackets.offsets, brackets.starts, brackets.ends, brackets.types)
    return output[: _write(text, words, *columns, np.zeros(len(text), np.int32), output)]


@kernel
def _write(
    text: Int32s,
    words: Strings,
    offsets: Int64s,
    starts: Int32s,
    ends: Int32s,
    labels: Int32s,
    closed: Int32s,
    output: Bytes,
) -> int:
    """`closed` counts the brackets that end with each word."""
    codes, word_starts = words
    at = sentence = first = row = 0
    for position in range(len(text)):
        word = text[position]
        if word == BOUNDARY:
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
        for code in codes[word_starts[word] : word_starts[word + 1]]:
            if _OPEN <= code <= _CLOSE:
                at = write_bytes(output, at, b"-LRB-" if code == _OPEN else b"-RRB-")
            else:
                at = write_letter(output, at, code)
        for _ in range(closed[position]):
            at = write_bytes(output, at, b")")
    return at
