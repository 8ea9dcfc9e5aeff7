"""The format of the ABL tools: `words @@@ (start,end,[type,type])(start,end,[type])`."""

import numpy as np

from ablstream.arrays import Int32s, Int64s, kernel
from ablstream.grammar.output.writing import MOST_NUMBER_BYTES, Bytes, write_bytes, write_number
from ablstream.text.spans import TypedSpans

COMMENT_MARK = "#"
SEPARATOR = "@@@"
_HASH, _SPACE = b"# "
_MOST_ROW_BYTES = len("(,,[])") + 3 * MOST_NUMBER_BYTES
_MOST_LINE_BYTES = len(" @@@ \n")


def format_abl(hypotheses: TypedSpans) -> bytes:
    """A line for each sentence. One that starts with # is indented, so as not to be a comment."""
    sentences = hypotheses.sentences.without_unused_words()
    spellings = np.frombuffer(bytearray(" ".join([*sentences.words, ""]).encode()), np.uint8)
    word_starts = np.concatenate(([0], np.flatnonzero(spellings == _SPACE) + 1))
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
    spellings: Bytes,
    word_starts: Int64s,
    offsets: Int64s,
    starts: Int32s,
    ends: Int32s,
    types: Int32s,
    output: Bytes,
) -> int:
    at = position = 0
    for sentence in range(len(offsets) - 1):
        if spellings[word_starts[text[position]]] == _HASH:
            at = write_bytes(output, at, b" ")
        while text[position]:
            word = text[position]
            at = write_bytes(output, at, spellings[word_starts[word] : word_starts[word + 1]])
            position += 1
        at, position = write_bytes(output, at, b"@@@ "), position + 1
        start = end = -1
        for row in range(offsets[sentence], offsets[sentence + 1]):
            if starts[row] == start and ends[row] == end:
                at = write_bytes(output, at - 2, b",")
            else:
                start, end = starts[row], ends[row]
                at = write_number(output, write_bytes(output, at, b"("), start)
                at = write_number(output, write_bytes(output, at, b","), end)
                at = write_bytes(output, at, b",[")
            at = write_bytes(output, write_number(output, at, types[row]), b"])")
        at = write_bytes(output, at, b"\n")
    return at
