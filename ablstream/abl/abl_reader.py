"""Reading the format of the ABL tools. The last @@@ of a line ends its words."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from ablstream.abl.abl_writer import COMMENT_MARK, SEPARATOR
from ablstream.arrays import Int32s, Int64s, kernel
from ablstream.errors import LineError
from ablstream.limits import MAX_RECORD_WORDS
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans

BATCH_CHARACTERS = 1 << 21
LARGEST_NUMBER = 2**31 - 1

# The parser's state is its place in this pattern, where 0 stands for a number.
_PATTERN = np.frombuffer(b"(0,0,[0])", np.uint8)
_START, _END, _TYPE = 1, 3, 6
COMMA, NEWLINE, SPACE, TAB, ZERO = b",\n \t0"
_HYPOTHESIS = re.compile(r"\s*\(\s*\d+\s*,\s*\d+\s*,\s*\[")


def words_part(line: str) -> str:
    """A line without its hypotheses, if it has any."""
    words, separator, rest = line.rpartition(SEPARATOR)
    return words if separator and _HYPOTHESIS.match(rest) else line


def read_abl(lines: Iterable[str], comments: list[str]) -> Iterator[tuple[TypedSpans, list[int]]]:
    """Batches, with the line of each sentence. Comment lines are added to `comments`."""
    numbered = enumerate(lines, 1)
    while True:
        numbers, texts, tails, size = [], [], [], 0
        for number, line in numbered:
            text, separator, tail = line.rpartition(SEPARATOR)
            if line.startswith(COMMENT_MARK):
                comments.append(line.rstrip())
            elif not separator and line.strip():
                raise LineError(number, f"no {SEPARATOR} after the words; `align` adds it")
            elif text.strip():
                numbers.append(number)
                texts.append(text)
                tails.append(tail.strip())
                if (size := size + len(line)) >= BATCH_CHARACTERS:
                    break
        if not numbers:
            return
        yield _hypotheses(Sentences.from_words(map(str.split, texts)), tails, numbers), numbers


def _hypotheses(sentences: Sentences, tails: list[str], lines: list[int]) -> TypedSpans:
    for sentence in np.flatnonzero(sentences.lengths > MAX_RECORD_WORDS)[:1]:
        raise LineError(lines[sentence], f"more than {MAX_RECORD_WORDS:,} words")
    text = np.frombuffer("\n".join([*tails, ""]).encode(), np.uint8)
    offsets = np.zeros(len(tails) + 1, np.int64)
    columns = np.empty((3, len(text) // 2), np.int32)  # a row takes a digit and a mark at least
    parsed = _parse(text, offsets, *columns)
    if parsed < len(tails):
        raise LineError(
            lines[parsed],
            f"expected hypotheses such as (0,2,[5,7]) after the last {SEPARATOR}, "
            f"with numbers from 0 to {LARGEST_NUMBER}",
        )
    columns = columns[:, : offsets[-1]].copy()
    starts, ends, _ = columns
    lengths = np.repeat(sentences.lengths, np.diff(offsets))
    for row in np.flatnonzero((starts > ends) | (ends > lengths))[:1]:
        raise LineError(
            lines[np.searchsorted(offsets, row, "right") - 1],
            f"({starts[row]},{ends[row]}) is not a span of these {lengths[row]} words",
        )
    # The rows of a span that was written twice are brought together, where it first stood.
    spans = TypedSpans(sentences, offsets, *columns)
    places, widths = spans.positions()[0], ends - starts
    keys = places * (MAX_RECORD_WORDS + 1) + widths
    if not np.diff(np.sort(keys[spans.first_rows()])).all():
        _, firsts, same = np.unique(keys, return_index=True, return_inverse=True)
        columns = columns.take(np.argsort(firsts[same], kind="stable"), axis=1)
    return TypedSpans(sentences, offsets, *columns)


@kernel
def _parse(
    text: NDArray[np.uint8], offsets: Int64s, starts: Int32s, ends: Int32s, types: Int32s
) -> int:
    """Returns how many lines were well formed. `text` ends with a newline."""
    line = rows = state = start = end = position = 0
    while position < len(text):
        mark = text[position]
        position += 1
        if ZERO <= mark <= ZERO + 9:
            number = mark - ZERO
            while ZERO <= text[position] <= ZERO + 9 and number <= LARGEST_NUMBER:
                number = 10 * number + text[position] - ZERO
                position += 1
            if _PATTERN[state] != ZERO or number > LARGEST_NUMBER:
                break
            if state == _START:
                start = number
            elif state == _END:
                end = number
            else:
                starts[rows], ends[rows], types[rows] = start, end, number
                rows += 1
            state += 1
        elif mark == _PATTERN[state]:
            state = state + 1 if state + 1 < len(_PATTERN) else 0
        elif mark == COMMA and state == _TYPE + 1:
            state = _TYPE
        elif mark == NEWLINE and state == 0:
            line += 1
            offsets[line] = rows
        elif mark != SPACE and mark != TAB:
            break
    return line
