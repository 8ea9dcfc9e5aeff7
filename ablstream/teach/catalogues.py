"""Read a slot's catalogue from a table, and put it in the form that is stored."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from os import PathLike, fspath
from threading import Event

from ablstream.config import Settings
from ablstream.errors import InputError
from ablstream.grammar.values.catalogues import Catalogue, meanings
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.files.open_file import OpenFile
from ablstream.sources.formats.compression import decompressed
from ablstream.sources.formats.documents import members
from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.reading import CONTAINER, as_utf8
from ablstream.sources.formats.records import UNDECODABLE
from ablstream.sources.formats.table import find_table
from ablstream.sources.formats.utterances import Picker
from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer

MAX_ENTRIES = 100_000
MAX_CHARACTERS = MAX_BODY_BYTES // 2  # in all of a state's catalogues

Entries = Mapping[str, Sequence[str]]  # for each value, other ways to say it

_BETWEEN_WAYS = re.compile("[|;]")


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
    if any(isinstance(ways, str) for ways in entries.values()):
        raise TypeError("expected a list of ways to say each value, not one string")
    texts = [text for value, ways in entries.items() for text in (value, *ways)]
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
    if not text:
        return
    lines = io.StringIO(text, newline=None).readlines()
    if lines[0].startswith("sep=") and lines[1:]:  # Excel's own line
        lines[0] = "\n"
    delimiter = find_table(
        next(filter(str.strip, lines), "-").encode(), Picker(Settings(text_field="1")), False
    ).delimiter
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = filter(
            any, ([" ".join(cell.replace("\n", "|").split()) for cell in row] for row in reader)
        )
        header = next(rows, [])
        headings = [place for place, cell in enumerate(header) if cell]
        for row in rows:
            # "Washington, D.C." under a lone heading may be one value or two.
            unquoted = lines[reader.line_num - 1].split('"')[-1].rstrip(f"{delimiter} \n")
            if len(headings) == 1 and (
                any(row[headings[0] + 1 :]) or (re.search(r"[,;|\t]", unquoted) and not headings[0])
            ):
                raise csv.Error("has more cells than the header. Quote it, or remove any title")
            if not any(row[headings[0] :][:1]):
                raise csv.Error("has no value in its first column")
            if row != header:  # joined files repeat it
                yield row[headings[0] :]
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
