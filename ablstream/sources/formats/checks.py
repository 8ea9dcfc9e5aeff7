"""Refuse input that would be learned as garbage, judging by its first lines.

A few bad lines never condemn a file: they are rejected one by one. Where the lines are only the
start of a stream (`live`), a verdict by majority waits for enough of them.
"""

import codecs
import csv
import re
from collections.abc import Sequence

from ablstream.errors import InputError
from ablstream.sources.formats.lines import is_utf8
from ablstream.sources.formats.records import decode_records
from ablstream.sources.formats.table import DELIMITERS, TEXT_NAMES, plain_name

ENOUGH_LINES = 8

_CONTROL = re.compile(rb"\0|[\x01-\x08\x0e-\x1a].*[\x01-\x08\x0e-\x1a]")
_ZIP_MAGIC = b"PK\3\4"
_UTF32 = re.compile(rb"(?:\xff\xfe\0\0|\xfe\xff\0\0\0)?(?:[ -~\r\n]\0\0\0){4}")
_UTF16 = re.compile(rb"(?:\xff\xfe|\xfe\xff\0)?(?:[ -~\r\n]\0){4}")
_LEGACY_LETTER = re.compile(rb"[A-Za-z][\x80-\xfd]|[\x80-\xfd][A-Za-z]")
_UNLIKELY_LETTER = re.compile(rb"[\xfe\xff]")
_DOCUMENT = re.compile(rb"\s*(?:%PDF-|\{\\rtf|<\?xml|<!doctype html|<html)", re.IGNORECASE)
_JSON_LINE = re.compile(rb'\s*(?:\[?\s*\{\s*"|\[\s*"|"[^"]*"\s*:|[][{}]+,?\s*$|".*",\s*$)')
_AS_TEXT = "or --input-format text to take each line as it is"


def is_most(count: int, total: int, live: bool) -> bool:
    return 2 * count > total and (count >= ENOUGH_LINES or not live)


def check_is_text(head: bytes, lines: Sequence[bytes], encoding: str, live: bool) -> None:
    """Refuse a binary file, and text in another encoding."""
    if name := _wide_encoding(head):
        order = "" if head[0] >= 0xFE else "-le (or -be)"
        raise InputError(f"is in {name.upper()}; pass --encoding {name}{order}")
    # Fixed-width exports pad their text with zeros.
    binary = [line for line in lines if _CONTROL.search(line.rstrip(b"\0") or line)]
    if head.startswith(_ZIP_MAGIC) or is_most(len(binary), len(lines), live):
        raise InputError(
            "is a binary file, not text; unpack it or export it as text, CSV or JSON Lines "
            "(for text in UTF-16, pass --encoding)"
        )
    beyond_ascii = [line for line in lines if not line.isascii()]
    rejections = decode_records(beyond_ascii, "text", None).rejections
    invalid = [beyond_ascii[bad.record] for bad in rejections if bad.reason == "invalid_utf8"]
    # A legacy encoding spoils only the lines with an accent, but it spoils all of those.
    accented = set(filter(_LEGACY_LETTER.search, invalid))
    legacy = len(accented) >= 5 and len(invalid) > max(len(lines) / 10, len(beyond_ascii) / 2)
    mostly_invalid = is_most(len(invalid), len(lines), False)
    # A burst of corrupt records must not end a daemon: it takes many different lines of text.
    varied = len({line for line in invalid if not _UNLIKELY_LETTER.search(line)}) >= ENOUGH_LINES
    if (mostly_invalid or legacy) and (varied or not live):
        raise InputError(
            f"is not in {'UTF-8' if is_utf8(encoding) else encoding}: {len(invalid)} of its first "
            f"{len(lines)} lines are invalid; pass its encoding, such as --encoding cp1252"
        )


def check_is_plain(lines: Sequence[bytes]) -> None:
    """Refuse JSON, a table or a document that nothing but its content gives away."""
    if not lines:
        return
    if _DOCUMENT.match(lines[0]):
        raise InputError(f"is a PDF, RTF, XML or HTML document; export its text, {_AS_TEXT}")
    opens = any(line.lstrip().startswith((b"[", b"{")) for line in lines[:ENOUGH_LINES])
    if opens and is_most(sum(1 for line in lines if _JSON_LINE.match(line)), len(lines), False):
        raise InputError(f"looks like JSON; pass --input-format json, {_AS_TEXT}")
    texts = [line.decode(errors="replace").replace("\r", " ").strip() for line in lines[:200]]
    for delimiter in DELIMITERS:
        if _is_table(texts, delimiter):
            name = "tsv" if delimiter == "\t" else "csv"
            raise InputError(f"looks like a table; pass --input-format {name}, {_AS_TEXT}")


def _wide_encoding(head: bytes) -> str | None:
    """Two bytes like a BOM prove nothing, as a single bad line may begin with them."""
    if _UTF32.match(head):
        return "utf-32"
    line_end = {codecs.BOM_UTF16_LE: b"\n\0", codecs.BOM_UTF16_BE: b"\0\n"}.get(head[:2])
    if _UTF16.match(head) or (line_end and 2 * head.count(line_end) > head.count(b"\n")):
        return "utf-16"
    return None


def _is_table(lines: list[str], delimiter: str) -> bool:
    rows = [next(csv.reader([line], delimiter=delimiter), []) for line in lines]
    for place, row in enumerate(rows[:ENOUGH_LINES]):
        if len(row) > 1 and any(plain_name(cell) in TEXT_NAMES for cell in row):
            alike = sum(len(other) == len(row) for other in rows[place + 1 :])
            alone = len(rows) == 1 and not any(" " in cell for cell in row)
            if alone or is_most(alike, len(rows) - place - 1, False):
                return True
    # Without such a header it takes rows of one width, which prose does not explain: there a
    # comma is followed by a space or stands inside a number, and tabs may stand for all spaces.
    prose = re.compile(rf"[{delimiter}] |\d,\d{{3}}\b|\d,\d+ " if delimiter != "\t" else r"^[^ ]*$")
    width = len(rows[-1])
    alike = sum(len(row) == width for row in rows)
    explained = sum(
        1 for row in rows if prose.search(delimiter.join(c.replace(delimiter, "") for c in row))
    )
    return width > 1 and alike >= max(3, 0.95 * len(rows)) and 2 * explained < len(rows)
