"""Read a slot's catalogue from a table, and put it in the form that is stored."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from os import PathLike, fspath
from threading import Event

from ablstream.errors import InputError
from ablstream.grammar.values.catalogues import Catalogue, meanings
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.files.open_file import OpenFile
from ablstream.sources.formats.compression import decompressed
from ablstream.sources.formats.documents import members
from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.reading import CONTAINER, as_utf8
from ablstream.sources.formats.records import UNDECODABLE
from ablstream.sources.formats.table import TITLE_LINES
from ablstream.text.admission import admit
from ablstream.text.batch import Batch, several
from ablstream.text.tokenizer import Tokenizer

MAX_ENTRIES = 100_000
MAX_CHARACTERS = MAX_BODY_BYTES // 2  # in all of a state's catalogues

Entries = Mapping[str, Sequence[str]]  # for each value, other ways to say it

_BETWEEN_WAYS = re.compile("[|;]")
_TOO_WIDE = "has more cells than the header. Quote it, or remove any title"
_QUOTED = re.compile('"[^"]*"?')
_NO_ROW = re.compile("sep=.$|```")  # Excel's own line, and the fence around a copied table


def read_entries(path: PathLike[str], encoding: str | None = None) -> dict[str, list[str]]:
    """Under a header, each row is a value, and then ways to say it."""
    entries: dict[str, list[str]] = {}
    try:
        with closing(OpenFile(fspath(path), Event())) as file:
            for value, *cells in _rows(file.read(), encoding or "utf-8"):
                ways = (way.strip() for cell in cells for way in _BETWEEN_WAYS.split(cell))
                entries.setdefault(value, []).extend(filter(None, ways))
                check_size(entries)
        if not entries:
            raise InputError("has no row under its header")
    except InputError as error:
        raise InputError(f"{fspath(path)}: {error}") from None
    return entries


def check_size(entries: Entries) -> None:
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"a slot holds at most {MAX_ENTRIES:,} values")


def as_catalogue(entries: Entries, tokenizer: Tokenizer) -> tuple[Catalogue, list[str]]:
    """Also the values that nobody could say: each way has no word, or a detail that is masked."""
    check_size(entries)
    texts = [text for value, ways in entries.items() for text in (value, *several(ways))]
    sentences, rejections = admit(Batch(texts), tokenizer)
    if rejections:
        raise InputError(f"{texts[rejections[0].record]!r:.40} is refused: {rejections[0].detail}")
    said, catalogue, unsaid = map(" ".join, sentences), {}, []
    for value, ways in entries.items():
        own = list(dict.fromkeys([next(said), *filter(None, [next(said) for _ in ways])]))
        if (own[0] and "<" not in own[0]) or meanings({value: own}):
            catalogue[value] = own
        else:
            unsaid.append(value)
    return catalogue, unsaid


def _rows(chunks: Chunks, encoding: str) -> Iterator[list[str]]:
    content = bytearray()
    for part in decompressed(chunks):
        content += part
        if len(content) > MAX_BODY_BYTES:
            raise InputError(f"passes the limit of {MAX_BODY_BYTES >> 20} MiB")
    whole = bytes(content)
    if container := CONTAINER.match(whole):
        for _, inner, kind in members(str(container.lastgroup), iter([whole])):
            yield from _rows(inner, "utf-8" if kind else encoding)
        return
    try:
        text = b"".join(as_utf8(whole, iter([whole]), encoding)).decode("utf-8-sig").lstrip("\r\n ")
    except UnicodeDecodeError:
        raise InputError(UNDECODABLE.detail) from None
    if text.startswith(("{", "[")) or "\0" in text:
        raise InputError("is no table. Give CSV, TSV or a workbook, with a header")
    lines = io.StringIO(text, newline=None).readlines()
    delimiter = next((d for line in lines for d in "\t,;|" if d in _QUOTED.sub("", line)), ",")
    lines = ["\n" if _NO_ROW.match(line) else line for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = ([" ".join(cell.replace("\n", "|").split()) for cell in row] for row in reader)
        numbered = [(reader.line_num, row) for row in rows if any(row)]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    (_, header), *below = numbered[_count_titles(numbered) :] or [(0, ["value"])]
    first, *others = (place for place, cell in enumerate(header) if cell)
    for line, row in below:
        # "Washington, D.C." under a lone heading may be one value or two.
        if not others and any(row[first + 1 :]):
            raise InputError(f"line {line}: {_TOO_WIDE}")
        if not any(row[first:][:1]):
            raise InputError(f"line {line}: has no value in its first column")
        if row != header:  # joined files repeat it
            yield row[first:]


def _count_titles(numbered: list[tuple[int, list[str]]]) -> int:
    """Lone cells are titles above a header that begins with "value". One is, above an empty row."""
    for place, (line, row) in enumerate(numbered[:TITLE_LINES]):
        if len(cells := list(filter(None, row))) > 1:
            is_apart = place == 1 and line > numbered[0][0] + 1 and len(numbered) > 2
            return place if is_apart or cells[0].casefold() == "value" else 0
    return 0
