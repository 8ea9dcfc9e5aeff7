"""Read a slot's catalogue from a table, and put it in the form that is stored."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from pathlib import Path

from ablstream.errors import InputError, LineError
from ablstream.grammar.model import entity_of
from ablstream.grammar.values.catalogues import Catalogue, can_be_said
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.formats.table import TITLE_LINES, NoHeader, delimiter_of
from ablstream.teach.reader import Reader, Report, place_in, summed_up, warn
from ablstream.text.admission import admit
from ablstream.text.batch import Batch, several
from ablstream.text.tokenizer import Tokenizer

MAX_ENTRIES = 100_000
MAX_CHARACTERS = MAX_BODY_BYTES // 2  # in all of a state's catalogues

Entries = Mapping[str, Sequence[str]]  # for each value, other ways to say it
_Rows = list[tuple[int, list[str]]]  # each with its line

_BETWEEN_WAYS = re.compile("[|;\n]")
_WAYS = re.compile(r"(?i)\b(?:way|synonym|alias|variant|alternat|other|also)")  # in a heading
_SPACES = re.compile(r"[^\S\n]+")
_NO_ROW = re.compile("sep=.$|```")  # Excel's own line, and the fence around a copied table
_NAME_IT = 'Put "value" above the first value'
_TOO_WIDE = "has more cells than the header. Quote it, or remove any title"
_UNSAID = "as they have no word, too many, or a detail that is masked, such as a long number"


def read_entries(
    path: PathLike[str], slot: str = "", encoding: str | None = None, report: Report = warn
) -> dict[str, list[str]]:
    """Under a header, each row is a value, and then ways to say it."""
    tables = _Tables(slot, encoding or "utf-8")
    tables.open(Path(path))
    notes = summed_up(tables.items)
    if not tables.entries:
        raise InputError(" ".join([f"{fspath(path)}: it has no row under its header.", *notes]))
    for note in notes:
        report(note)
    return tables.entries


def check_size(entries: Entries, subject: str = "The catalogue ") -> None:
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"{subject}has too many values: a slot holds at most {MAX_ENTRIES:,}")


def as_catalogue(slot: str, entries: Entries, tokenizer: Tokenizer, report: Report) -> Catalogue:
    """What nobody could say is left out and reported. A value stays if any way to say it does."""
    check_size(entries)
    texts = [text for value, ways in entries.items() for text in (value, *several(ways))]
    sentences, rejections = admit(Batch(texts), tokenizer)
    refused = {texts[each.record] for each in rejections}
    said, catalogue = map(" ".join, sentences), {}
    unsaid: dict[str, list[str]] = {"Values": [], "Ways to say values": []}
    for value, ways in entries.items():
        own, others = next(said), {way: next(said) for way in ways}
        kept = list(filter(can_be_said, others.values()))
        if value in refused or not (kept or can_be_said(own)):
            unsaid["Values"].append(value)
            continue
        catalogue[value] = list(dict.fromkeys([own, *kept]))
        if len(kept) < len(others):
            unsaid["Ways to say values"] += (w for w in others if not can_be_said(others[w]))
    for what, left in unsaid.items():
        if left:
            report(f"{what} of {slot} left out, {_UNSAID}: {len(left):,} (first {left[0]!r:.40}).")
    return catalogue


class _Tables(Reader):
    def __init__(self, slot: str, encoding: str) -> None:
        super().__init__(encoding)
        names = "|".join(re.escape(name) for name in (slot, entity_of(slot)))
        self._heading = re.compile(rf"(?i)(?=.)(?:{names})?[ _]?(?:value|name)?s?")
        self.entries: dict[str, list[str]] = {}

    def take(self, name: str, text: str, kind: str | None) -> None:
        if text.lstrip().startswith(("{", "[")) or "\0" in text:
            raise InputError("is no table. Give CSV, TSV or a workbook, with a header")
        if not (rows := _rows(text)):
            return
        (line, header), *below = rows[(titles := self._count_titles(rows)) :]
        first, *others = (place for place, cell in enumerate(header) if cell)
        if titles or not self._heading.fullmatch(header[first]):
            self.note(place_in(name, f"line {line}, {header[first]!r:.40}"), "Taken as the header")
        if others and _WAYS.match(header[first]):
            raise LineError(line, "has the ways to say a value first. Put the value before them")
        for heading in (header[at] for at in others if not _WAYS.search(header[at])):
            self.note(place_in(name, f"{heading!r:.40}"), "Columns taken as ways to say the value")
        for line, row in below:
            # "Washington, D.C." under a lone heading may be one value or two.
            if not others and any(row[first + 1 :]):
                raise LineError(line, _TOO_WIDE)
            if not any(row[first:][:1]):
                raise LineError(line, "has no value in its first column")
            if row != header:  # joined files repeat it
                ways = map(str.strip, _BETWEEN_WAYS.split("|".join(row[first + 1 :])))
                value = row[first].replace("\n", " ")
                self.entries.setdefault(value, []).extend(filter(None, ways))
                check_size(self.entries, "")

    def _count_titles(self, rows: _Rows) -> int:
        """All above the row that names its column, or above an empty row and a wider one."""
        top = [list(filter(None, row)) for _, row in rows[:TITLE_LINES]]
        named = [
            at
            for at, cells in enumerate(top)
            if self._heading.fullmatch(cells[0])
            and not any(len(above) == len(cells) > 1 for above in top[:at])
        ]
        lone = next((at for at, cells in enumerate(top) if len(cells) > 1), None)
        apart = [at for at in range(1, len(top)) if rows[at][0] > rows[at - 1][0] + 1]
        if plain := [at for at in named if top[at][0].casefold() == "value"]:
            return plain[0]
        if named[:2] == [0, 1] and lone is None and 1 not in apart:
            doubted = True
        elif named:
            return named[named[:2] == [0, 1] and len(top[0]) == 1]
        elif lone in apart:
            return lone
        else:
            doubted = lone != 0 and (1 in apart or not re.fullmatch(r"\w+", top[0][0]))
        if doubted:
            raise NoHeader(f"line {rows[0][0]}: may be a title, the header or a value. {_NAME_IT}")
        return 0


def _rows(text: str) -> _Rows:
    lines = ["\n" if _NO_ROW.match(line) else line for line in io.StringIO(text, newline=None)]
    reader = csv.reader(lines, delimiter=delimiter_of(lines), skipinitialspace=True, strict=True)
    try:
        rows = ([_SPACES.sub(" ", cell).strip() for cell in row] for row in reader)
        return [(reader.line_num, row) for row in rows if any(row)]
    except csv.Error as error:
        raise LineError(reader.line_num, str(error)) from None
