"""The format of the ABL tools: `words @@@ (start,end,[type,type])(start,end,[type])`."""

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Int32s, Int64s, kernel
from ablstream.grammar.output.writing import MOST_NUMBER_BYTES, write_number
from ablstream.text.spans import TypedSpans

COMMENT_MARK = "#"
SEPARATOR = "@@@"
HASH, AT, SPACE, NEWLINE, COMMA, ZERO, OPEN, CLOSE, OPEN_LIST, CLOSE_LIST = b"#@ \n,0()[]"
_MOST_ROW_BYTES = len("(,,[])") + 3 * MOST_NUMBER_BYTES
_MOST_LINE_BYTES = len(" @@@ \n")


def format_abl(hypotheses: TypedSpans) -> bytes:
    """A line for each sentence. One that starts with # is indented, so as not to be a comment."""
    sentences = hypotheses.sentences.without_unused_words()
    spellings = np.frombuffer(bytearray(" ".join([*sentences.words, ""]).encode()), np.uint8)
    word_starts = np.concatenate(([0], np.flatnonzero(spellings == SPACE) + 1))
    size = int(np.diff(word_starts)[sentences.text].sum())
    size += _MOST_LINE_BYTES * len(sentences) + _MOST_ROW_BYTES * len(hypotheses)
    output = np.empty(size, np.uint8)
    columns = (hypotheses.starts, hypotheses.ends, hypotheses.types)
    starts, ends, types = (np.ascontiguousarray(column, np.int32) for column in columns)
    size = _write_lines(
        sentences.text, spellings, word_starts, hypotheses.offsets, starts, ends, types, output
    )
    return output[:size].tobytes()


@kernel
def _write_lines(
    text: Int32s,
    spellings: NDArray[np.uint8],
    word_starts: Int64s,
    offsets: Int64s,
    starts: Int32s,
    ends: Int32s,
    types: Int32s,
    output: NDArray[np.uint8],
) -> int:
    size = position = 0
    for sentence in range(len(offsets) - 1):
        if spellings[word_starts[text[position]]] == HASH:
            output[size] = SPACE
            size += 1
        while text[position]:
            for letter in range(word_starts[text[position]], word_starts[text[position] + 1]):
                output[size] = spellings[letter]
                size += 1
            position += 1
        position += 1
        output[size] = output[size + 1] = output[size + 2] = AT
        output[size + 3] = SPACE
        size += 4
        for row in range(offsets[sentence], offsets[sentence + 1]):
            if (
                row > offsets[sentence]
                and starts[row] == starts[row - 1]
                and ends[row] == ends[row - 1]
            ):
                size -= 1
                output[size - 1] = COMMA
            else:
                output[size] = OPEN
                size = write_number(output, size + 1, starts[row])
                output[size] = COMMA
                size = write_number(output, size + 1, ends[row])
                output[size], output[size + 1] = COMMA, OPEN_LIST
                size += 2
            size = write_number(output, size, types[row])
            output[size], output[size + 1] = CLOSE_LIST, CLOSE
            size += 2
        output[size] = NEWLINE
        size += 1
    return size
