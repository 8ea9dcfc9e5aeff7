"""Number the runs of non-spaces in many texts, without making a string for each."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, Records, kernel, wrapping_product
from ablstream.text.private_numbers import LEAST_DIGITS, LEAST_GROUPS
from ablstream.text.sentence_hash import MULTIPLIER

_NEWLINE, _SPACE, _LOWER_CASE = 10, 32, 32
_BLANK, _DIGIT, _LETTER, _CLOSING, _OPERATOR, _WIDE = (1 << bit for bit in range(6))


def _kinds_of_bytes() -> Records:
    kinds = np.full(256, _WIDE, np.uint8)
    for byte in range(128):
        letter = chr(byte)
        kinds[byte] = _BLANK * letter.isspace() | _DIGIT * letter.isdigit()
        kinds[byte] |= _LETTER * letter.isalpha() | _CLOSING * (letter in ".,?!")
        kinds[byte] |= _OPERATOR * (letter in "-/*")
    return kinds


_KINDS = _kinds_of_bytes()


class Runs(NamedTuple):
    """`text` indexes `runs`, and holds 0, the empty run, after each text.

    A run of ASCII letters and digits is a word as it stands, and is in lower case.
    """

    runs: list[str]
    odd: Int64s  # the other runs, which are as typed
    text: Int32s


def as_lines(texts: list[str]) -> Records:
    """UTF-8 bytes, with a line break after each text and nowhere else."""
    lines = "\n".join([*texts, ""])
    if lines.count("\n") != len(texts):
        return as_lines([text.replace("\n", " ") for text in texts])
    return np.frombuffer(lines.encode(errors="surrogatepass"), np.uint8)


def with_numbers(lines: Records, count: int) -> list[int]:
    """The lines that may hold a private number, or an operator between two numbers."""
    marked = np.empty(count, bool)
    _mark_numbers(lines, _KINDS, marked)
    return np.flatnonzero(marked).tolist()


def number_runs(lines: Records, drop_closing: bool) -> Runs:
    """With `drop_closing`, a plain word loses the full stops and the like that follow it."""
    most = int(np.count_nonzero(lines <= _SPACE)) + 1
    table, starts = np.zeros(2 << most.bit_length(), np.int32), np.empty(most + 1, np.int64)
    text, odd = np.empty(2 * most, np.int32), np.zeros(most, bool)
    spelled = np.empty(len(lines) + 1, np.uint8)
    size, distinct = _number_runs(lines, _KINDS, drop_closing, table, spelled, starts, odd, text)
    runs = spelled[: starts[distinct] - 1].tobytes().decode(errors="surrogatepass").split("\n")
    return Runs(runs, np.flatnonzero(odd[:distinct]), text[:size].copy())


@kernel
def _mark_numbers(lines: Records, kinds: Records, marked: Bools) -> None:
    line = digits = groups = numerals = wide = found = 0
    for place in range(len(lines)):
        kind = kinds[lines[place]]
        if lines[place] == _NEWLINE:
            marked[line] = found > 0 or (wide > 0 and numerals + wide >= 2)
            line, digits, groups, numerals, wide, found = line + 1, 0, 0, 0, 0, 0
        elif kind & (_DIGIT | _WIDE | _OPERATOR):
            digits, numerals = digits + (kind == _DIGIT), numerals + (kind == _DIGIT)
            groups += kind == _DIGIT and kinds[lines[place + 1]] != _DIGIT
            wide += kind == _WIDE
            found += digits >= LEAST_DIGITS or groups >= LEAST_GROUPS
            found += kind == _OPERATOR and numerals + wide > 0
        elif digits and kind == _LETTER:  # which no private number holds
            digits = groups = 0


@kernel
def _number_runs(
    lines: Records,
    kinds: Records,
    drop_closing: bool,
    table: Int32s,
    spelled: Records,
    starts: Int64s,
    odd: Bools,
    text: Int32s,
) -> tuple[int, int]:
    """Distinct run r goes to `spelled[starts[r] : starts[r + 1]]`, with a line break after it.

    Returns the length of `text`, and the number of distinct runs.
    """
    spelled[0], starts[0], starts[1] = _NEWLINE, 0, 1
    mask, size, distinct, start = len(table) - 1, 0, 1, 0
    while start < len(lines):
        if kinds[lines[start]] == _BLANK:
            text[size] = 0
            size += lines[start] == _NEWLINE
            start += 1
            continue
        free, length, digest = starts[distinct], 0, 0
        while kinds[lines[np.uint64(start + length)]] & (_DIGIT | _LETTER):
            byte = spelled[np.uint64(free + length)] = (
                lines[np.uint64(start + length)] | _LOWER_CASE
            )
            length, digest = length + 1, wrapping_product(digest + byte, MULTIPLIER)
        end = start + length
        while drop_closing and kinds[lines[np.uint64(end)]] == _CLOSING:
            end += 1
        is_odd = not length or kinds[lines[np.uint64(end)]] != _BLANK
        if is_odd:
            end, length, digest = start, 0, 0
            while kinds[lines[end]] != _BLANK:
                spelled[free + length] = lines[end]
                digest = wrapping_product(digest + lines[end], MULTIPLIER)
                end, length = end + 1, length + 1
        spelled[np.uint64(free + length)] = _NEWLINE

        slot = np.uint64(digest >> 32 & mask)
        while table[slot]:
            other, same = starts[np.uint64(table[slot])], 0
            while (
                same <= length
                and spelled[np.uint64(other + same)] == spelled[np.uint64(free + same)]
            ):
                same += 1
            if same > length:
                break
            slot = np.uint64(np.int64(slot) + 1 & mask)
        if not table[slot]:
            table[slot], odd[distinct] = distinct, is_odd
            distinct += 1
            starts[distinct] = free + length + 1
        text[np.uint64(size)] = table[slot]
        size, start = size + 1, end + (lines[np.uint64(end)] == _SPACE)
    return size, distinct
