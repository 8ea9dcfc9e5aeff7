"""Find the header of a CSV or TSV table, and read its rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from statistics import mode
from typing import Any

from ablstream.errors import InputError
from ablstream.limits import MAX_RECORD_BYTES
from ablstream.sources.formats.fields import listing, plain_name, text_names
from ablstream.sources.formats.records import LEFT_OUT, TOO_LARGE, BadRecord, as_text
from ablstream.sources.formats.utterances import Picker

TITLE_LINES = 30  # how far down the header may be

_NUMBER = re.compile(r"\d{1,9}")  # int() refuses thousands of digits
_DELIMITERS = "\t,;|"
_NO_DELIMITER = "\x1f"  # a single column is not split, as its commas are often left unquoted
_FENCE = "```"  # around a table that was copied from a chat or a README
_LONGEST_ROW = 4 * MAX_RECORD_BYTES  # a quote that is still open after this much is a stray one
_FEW_LINES = 10  # so many lines of a cell may look like rows by chance
_NUMBERED = re.compile(r"[\w-]*\d[\w:. -]*[,;|]\S")


class NoHeader(InputError):
    """No row names the text column. On a stream, one may yet come."""


@dataclass(frozen=True)
class Table:
    """One row is one record, however many lines it takes: its fields, or if `bare` its text."""

    field: str
    start: int
    records_above: int
    delimiter: str
    names: list[str]
    column: int
    bare: bool = False

    def decode(self, block: bytes, final: bool) -> tuple[list[Any], int]:
        lines = _lines(block)
        if rows := self._regular_rows(lines):
            if self.bare:
                return list(map(itemgetter(self.column), rows)), len(block)
            return [dict(zip(self.names, row, strict=False)) for row in rows], len(block)
        found = list(self._rows(lines, final))
        unused = _size(lines[sum(len(source) for _, source in found) :])
        return [self._record(*each) for each in found], len(block) - unused

    def _reader(self, lines: Any) -> Any:
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def _regular_rows(self, lines: list[str]) -> list[list[str]]:
        """The rows, if each is a short line of the right width with a text: the usual case."""
        try:
            rows = list(self._reader(lines))
        except csv.Error:
            return []
        regular = (
            len(rows) == len(lines)
            and set(map(len, rows)) == {len(self.names)}
            and 4 * max(map(len, lines)) <= MAX_RECORD_BYTES
            and self.names not in rows
            and {"", _FENCE}.isdisjoint(map(itemgetter(self.column), rows))
        )
        return rows if regular else []

    def _rows(self, lines: list[str], final: bool) -> Iterator[tuple[list[str] | None, list[str]]]:
        """Each row (None if malformed) with its lines, up to one whose quote may yet be closed.

        A stray quote costs only its own line: those that it swallowed are read again, each alone.
        """
        at = swallowed = 0
        while at < len(lines):
            start, alone = at, at < swallowed or _size([lines[at]]) > MAX_RECORD_BYTES + 1
            reader = self._reader(lines[n] for n in range(at, at + 1 if alone else len(lines)))
            try:
                for row in reader:
                    source = lines[at : start + reader.line_num]
                    if len(source) > 1 and self._are_unrelated(source):
                        raise csv.Error
                    yield row, source
                    at += len(source)
            except csv.Error as error:
                still_open = "end of data" in str(error) and not alone and not final
                if still_open and not self._are_unrelated(lines[at:]):
                    return
                cells = lines[at].rstrip("\r\n").split(self.delimiter)
                yield cells if len(cells) == len(self.names) else None, [lines[at]]
                swallowed = max(swallowed, start + reader.line_num - 1)
                at += 1

    def _are_unrelated(self, lines: list[str]) -> bool:
        """Whether lines that a quote joins are rows of their own after all."""
        if _size(lines[:1]) > MAX_RECORD_BYTES + 1 or _size(lines) > _LONGEST_ROW:
            return True  # a line over the limit was cut, and may have lost its closing quote
        filled = [line for line in lines if line.strip()]
        wide = sum(line.count(self.delimiter) >= len(self.names) - 1 for line in filled)
        # Many TSV files know no quoting. Elsewhere it takes many lines, or numbered ones.
        sure = self.delimiter == "\t" or wide > _FEW_LINES or all(map(_NUMBERED.match, filled))
        return sure and wide > max(1, 0.9 * len(filled))

    def _record(self, row: list[str] | None, lines: list[str]) -> Any:
        if any(_size([line.removesuffix("\n")]) > MAX_RECORD_BYTES for line in lines):
            return TOO_LARGE
        if row is None:
            return BadRecord("malformed", "has a stray quotation mark")
        if row in (self.names, [_FENCE]) or not "".join(row).strip():
            return LEFT_OUT  # joined exports repeat their header
        if "".join(row[len(self.names) :]).strip():
            return BadRecord("malformed", f"has {len(row)} cells, and the header {len(self.names)}")
        if len(row) <= self.column:
            return BadRecord("missing_field", "ends before the text column")
        return row[self.column] if self.bare else dict(zip(self.names, row, strict=False))


def find_table(head: bytes, picker: Picker, live: bool) -> Table:
    """The header is the first row that names the text column. A lone "Text" may be a title."""
    lines, wanted = _lines(head)[:TITLE_LINES], picker.settings.text_field
    readings = {d: [_cells(line, d) for line in lines] for d in _DELIMITERS}
    delimiter = delimiter_of(lines)
    widest = max(readings[delimiter], key=len)
    if wanted and _NUMBER.fullmatch(wanted) and all(wanted not in r[0] for r in readings.values()):
        width = mode(len(row) for row in readings[delimiter] if row)
        if not 1 <= int(wanted) <= width:
            raise InputError(f"has {width} columns, so --text-field {wanted} names none")
        names = [str(number + 1) for number in range(width)]
        return Table(f"column {wanted}", 0, 0, delimiter, names, int(wanted) - 1)
    headers = []
    for separator, rows in readings.items():
        for line, row in enumerate(rows):
            if len(both := text_names(row, wanted)) > 1:
                raise InputError(f'has both "{both[0]}" and "{both[1]}"; see --text-field')
            if (name := picker.shape(row).text) in row and not _is_data(rows, line, name):
                headers.append((len(row) == 1, line, -len(row), separator, row, name))
    if not headers:
        raise NoHeader(
            f'has no column named "{wanted or "text"}"{listing(widest, live)}; '
            "pass --text-field NAME, or the column's number if there is no header"
        )
    single, line, _, separator, names, name = min(headers)
    place = f"column {plain_name(name)}", _size(lines[: line + 1]), line + 1
    return Table(*place, _NO_DELIMITER if single else separator, names, names.index(name))


def delimiter_of(lines: list[str]) -> str:
    """The one that splits most of the first lines that hold any."""
    held = (line[:MAX_RECORD_BYTES] for line in lines if not set(line).isdisjoint(_DELIMITERS))
    first = list(islice(held, TITLE_LINES))
    return max(_DELIMITERS, key=lambda d: sum(len(_cells(line, d)) > 1 for line in first))


def _is_data(rows: list[list[str]], line: int, name: str) -> bool:
    """Whether a row merely holds the name as a value, as under a column "type"."""
    row = rows[line]
    if not any(len(other) == len(row) and all(other) for other in rows[:line]):
        return False
    if len(row) == 1:  # only an empty row, or a code fence, sets a title apart
        return "".join(rows[line - 1]).strip()[:3] not in ("", _FENCE)
    worded = any(cell.strip()[:1].isdigit() or cell.strip().count(" ") > 1 for cell in row)
    return worded or any(other != row and name in other[row.index(name) :][:1] for other in rows)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line.replace("\r", "")], delimiter=delimiter, skipinitialspace=True))


def _lines(block: bytes) -> list[str]:
    return io.StringIO(as_text(block), newline="\n").readlines()


def _size(lines: list[str]) -> int:
    return len("".join(lines).encode(errors="surrogateescape"))
