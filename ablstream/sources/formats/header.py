"""Find a table's delimiter, its header and the column that holds the text."""

import csv
import re
from collections.abc import Iterable, Iterator
from statistics import mode
from typing import NamedTuple

from ablstream.errors import InputError
from ablstream.sources.formats.table import (
    DELIMITERS,
    FENCE,
    TEXT_NAMES,
    Table,
    plain_name,
    size_of,
    text_lines,
)

TITLE_LINES = 30  # how far down the header may be

# A table of one column is not split at all, as its commas are often left unquoted.
_NO_DELIMITER = "\x1f"


class NoHeader(InputError):
    """No row names the text column. On a stream, one may yet come."""


class _Candidate(NamedTuple):
    line: int
    delimiter: str
    rows: list[list[str]]
    name: str

    @property
    def cells(self) -> list[str]:
        return self.rows[self.line]


def pick_name(names: Iterable[str], wanted: str | None) -> str | None:
    """The one name that stands for the text, whatever its case. Two such names are refused."""
    names = list(names)
    if wanted is not None and names.count(wanted) == 1:
        return wanted
    for group in [[plain_name(wanted)]] if wanted else [TEXT_NAMES[:1], TEXT_NAMES[1:]]:
        found = [name for name in names if plain_name(name) in group]
        if len(found) > 1:
            both = " and ".join(f'"{name.strip()}"' for name in found[:2])
            raise InputError(f"has both {both}; give one a name of its own for --text-field")
        if found:
            return found[0]
    return None


def listing(names: Iterable[str], live: bool) -> str:
    """Names for a message. A daemon's log gets none, since they may be someone's words."""
    shown = [name.strip() for name in names if re.fullmatch(r"\s*\w[\w .-]{0,30}", name)]
    return f" (found: {', '.join(shown[:20])})" if shown and not live else ""


def find_table(head: bytes, text_field: str | None, live: bool) -> Table:
    """The layout of the table that begins with `head`."""
    lines = text_lines(head)[: 4 * TITLE_LINES]
    readings = {delimiter: _split(lines, delimiter) for delimiter in DELIMITERS}
    delimiter = max(DELIMITERS, key=lambda one: (_usual_width(readings[one]), one == "\t"))
    width = _usual_width(readings[delimiter])
    candidates = sorted(_candidates(readings, text_field), key=lambda c: (c.line, -len(c.cells)))
    if text_field and text_field.isdecimal() and not any(c.line == 0 for c in candidates):
        if not 1 <= int(text_field) <= width:
            raise InputError(f"has {width} columns, so --text-field {text_field} names none")
        return Table(f"column {text_field}", 0, 0, delimiter, int(text_field) - 1, width, None)
    if not candidates:
        names = next((row for row in readings[delimiter] if len(row) == width), [])
        raise NoHeader(
            f'has no column named "{text_field or TEXT_NAMES[0]}"{listing(names, live)}; '
            "pass --text-field NAME, or the column's number if there is no header"
        )
    # A title may read "Text" as well, but it is not as wide as the rows below it.
    fitting = (c for c in candidates if len(c.cells) == _usual_width(c.rows[c.line + 1 :]) > 1)
    header = next(fitting, candidates[0])
    return Table(
        field=f"column {plain_name(header.name)}",
        start=size_of(lines[: header.line + 1]),
        records_above=header.line + 1,
        delimiter=header.delimiter if len(header.cells) > 1 else _NO_DELIMITER,
        column=header.cells.index(header.name),
        width=len(header.cells),
        header=header.cells,
    )


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    return [
        next(csv.reader([line.replace("\r", "")], delimiter=delimiter, skipinitialspace=True), [])
        for line in lines
    ]


def _usual_width(rows: list[list[str]]) -> int:
    return mode([len(row) for row in reversed(rows) if "".join(row).strip()] or [0])


def _candidates(readings: dict[str, list[list[str]]], wanted: str | None) -> Iterator[_Candidate]:
    for delimiter, rows in readings.items():
        for line, row in enumerate(rows[:TITLE_LINES]):
            name = pick_name(row, wanted)
            if name is not None and not _is_data(rows, line, row.index(name)):
                yield _Candidate(line, delimiter, rows, name)
                if len(row) > 1:
                    break


def _is_data(rows: list[list[str]], line: int, column: int) -> bool:
    """Whether a row merely holds the name as a value, as under a column "type"."""
    row = rows[line]
    below_a_full_row = any(len(other) == len(row) and all(other) for other in rows[:line])
    recurs = any(other != row and other[column : column + 1] == [row[column]] for other in rows)
    worded = any(cell.strip()[:1].isdigit() or cell.strip().count(" ") > 1 for cell in row)
    # In a single column only an empty row, or a code fence, sets a title apart.
    runs_on = len(row) == 1 and "".join(rows[line - 1]).strip()[:3] not in ("", FENCE)
    return below_a_full_row and (recurs or worded or runs_on)
