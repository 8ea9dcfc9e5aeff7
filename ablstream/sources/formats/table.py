"""Read the text column of CSV or TSV rows."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from ablstream.limits import MAX_RECORD_BYTES
from ablstream.sources.formats.records import (
    BadRecord,
    check_size,
    check_text,
    decode_each,
    texts_of,
)
from ablstream.text.batch import Batch

DELIMITERS = (",", ";", "\t", "|")
TEXT_NAMES = ("text", "utterance", "sentence")
FENCE = "```"  # around a table that was copied from a chat or a README

# A quote that is still open after this much text is taken for a stray one.
_LONGEST_ROW = 4 * MAX_RECORD_BYTES


def plain_name(name: str) -> str:
    return name.strip().casefold()


def text_lines(block: bytes) -> list[str]:
    """The lines with their LF. Invalid bytes become surrogates, and survive the way back."""
    return io.StringIO(block.decode(errors="surrogateescape"), newline="\n").readlines()


def size_of(lines: list[str]) -> int:
    return len("".join(lines).encode(errors="surrogateescape"))


@dataclass(frozen=True)
class Table:
    """The layout of a table. One row is one record, however many lines it takes."""

    field: str
    start: int
    records_above: int
    delimiter: str
    column: int
    width: int
    header: list[str] | None
    keep_blank_rows: bool = True

    def decode(self, block: bytes, final: bool) -> tuple[Batch, int]:
        lines = text_lines(block)
        if (rows := self._regular_rows(lines)) is not None:
            return texts_of(list(map(itemgetter(self.column), rows)), None), len(block)
        found = list(self._rows(lines, final))
        unused = size_of(lines[sum(len(source) for _, source in found) :])
        if not self.keep_blank_rows:
            found = [(row, source) for row, source in found if not self._is_blank(row)]
        return decode_each(found, self._text_of), len(block) - unused

    def _regular_rows(self, lines: list[str]) -> list[list[str]] | None:
        """The rows, if all are whole, short and of the right width: the usual case."""
        try:
            rows = list(csv.reader(lines, **self._dialect))
        except csv.Error:
            return None
        regular = (
            (len(rows) == len(lines) or self.delimiter != "\t")
            and set(map(len, rows)) == {self.width}
            and 4 * max(map(len, lines)) <= MAX_RECORD_BYTES
            and self.header not in rows
            and (self.width > 1 or [FENCE] not in rows)
            and (self.keep_blank_rows or all(map(itemgetter(self.column), rows)))
        )
        return rows if regular else None

    @property
    def _dialect(self) -> dict:
        return {"delimiter": self.delimiter, "skipinitialspace": True, "strict": True}

    def _rows(self, lines: list[str], final: bool) -> Iterator[tuple[list[str] | None, list[str]]]:
        """Each row (None if malformed) with its lines, up to one whose quote may yet be closed.

        A stray quote costs only its own line: those that it swallowed are read again, each alone.
        """
        at = swallowed = 0
        while at < len(lines):
            start, alone = at, at < swallowed or size_of([lines[at]]) > MAX_RECORD_BYTES + 1
            places = range(at, at + 1 if alone else len(lines))
            reader = csv.reader(map(lines.__getitem__, places), **self._dialect)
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
                yield cells if len(cells) == self.width else None, [lines[at]]
                swallowed = max(swallowed, start + reader.line_num - 1)
                at += 1

    def _are_unrelated(self, lines: list[str]) -> bool:
        """Whether lines that a quote joins are not one row after all."""
        if size_of(lines[:1]) > MAX_RECORD_BYTES + 1 or size_of(lines) > _LONGEST_ROW:
            return True  # a line over the limit was cut, and may have lost its closing quote
        # Many TSV files know no quoting, and a cell may begin with a quotation mark.
        is_tsv = self.delimiter == "\t" and len(lines) > 1
        return is_tsv and all(line.count("\t") == self.width - 1 for line in lines)

    def _is_blank(self, row: list[str] | None) -> bool:
        """Joined exports repeat their header, which holds no more text than an empty row."""
        return row is not None and (row in (self.header, [FENCE]) or not "".join(row).strip())

    def _text_of(self, found: tuple[list[str] | None, list[str]]) -> str:
        row, lines = found
        for line in lines:
            if 4 * len(line) > MAX_RECORD_BYTES:
                check_size(size_of([line.removesuffix("\n")]))
        if row is None:
            raise BadRecord("malformed", "has a stray quotation mark")
        if self._is_blank(row):
            return ""
        if len(row) > self.width and "".join(row[self.width :]).strip():
            raise BadRecord("malformed", f"has {len(row)} cells where the table has {self.width}")
        if len(row) <= self.column:
            raise BadRecord("missing_field", "ends before the text column")
        return check_text(row[self.column])
