"""Text as kernels read and write it.

Each writer takes the output and a place in it, and returns the place after what it wrote.
"""

from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Int32s, Int64s, kernel

Bytes = NDArray[np.uint8]
Codes = NDArray[np.uint32]  # one for each character
Strings = tuple[Codes, Int64s]  # and where each string starts, and the last one ends
Lines = tuple[Bytes, Int64s]  # likewise. Each ends with a newline

MOST_NUMBER_BYTES = len(str(np.iinfo(np.int32).max))
MOST_LABEL_BYTES = 1 + MOST_NUMBER_BYTES

_ZERO, _S, _X, _Y, _NEWLINE = b"0sxy\n"


def flatten(strings: list[str]) -> Strings:
    return codes_of("".join(strings)), starts_of(strings)


def starts_of(strings: list[str]) -> Int64s:
    return np.fromiter(accumulate(map(len, strings), initial=0), np.int64, len(strings) + 1)


def codes_of(text: str) -> Codes:
    """The byte order is the machine's, and its mark is skipped."""
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, -1, 4)


def index_lines(text: bytes | Bytes) -> Lines:
    lines, is_start = np.frombuffer(text, np.uint8), np.empty(len(text) + 1, bool)
    is_start[0] = True
    np.equal(lines, _NEWLINE, out=is_start[1:])
    return lines, is_start.nonzero()[0]


@kernel
def count_letters(starts: Int64s, chosen: Int32s) -> int:
    """Of the chosen strings together."""
    total = 0
    for string in chosen:
        total += starts[string + 1] - starts[string]
    return total


@kernel
def write_bytes(output: Bytes, at: int, constant: bytes | Bytes) -> int:
    for k in range(len(constant)):
        output[np.uint64(at + k)] = constant[k]
    return at + len(constant)


@kernel
def write_line(output: Bytes, at: int, lines: Lines, number: int) -> int:
    """Without its newline."""
    place = np.uint64(lines[1][number])
    while lines[0][place] != _NEWLINE:
        output[np.uint64(at)] = lines[0][place]
        at, place = at + 1, place + np.uint64(1)
    return at


@kernel
def write_number(output: Bytes, at: int, number: int) -> int:
    end, bound = at + 1, 10
    while number >= bound:
        end, bound = end + 1, bound * 10
    rest = np.uint64(number)
    for place in range(end - 1, at - 1, -1):
        output[np.uint64(place)] = np.uint64(_ZERO) + rest % np.uint64(10)
        rest //= np.uint64(10)
    return end


@kernel
def write_label(output: Bytes, at: int, label: int) -> int:
    """Labels are numbers: 0 for the sentence, odd for a class and even for any other bracket."""
    output[np.uint64(at)] = _S if label == 0 else _X if label % 2 else _Y
    return write_number(output, at + 1, (label - 1) // 2) if label else at + 1


def label_number(label: str) -> int:
    """The inverse of `write_label`."""
    return 0 if label == "s" else 2 * int(label[1:]) + (1 if label[0] == "x" else 2)


def repeat_lines(lines: Bytes, chosen: Int64s) -> Bytes:
    """The lines with these numbers, in that order."""
    lines, starts = index_lines(lines)
    output = np.empty(np.diff(starts)[chosen].sum(), np.uint8)
    _repeat_lines(lines, starts, chosen, output)
    return output


@kernel
def _repeat_lines(lines: Bytes, starts: Int64s, chosen: Int64s, output: Bytes) -> None:
    at = np.uint64(0)
    for line in chosen:
        for place in range(np.uint64(starts[line]), np.uint64(starts[line + 1])):
            output[at] = lines[place]
            at += np.uint64(1)
