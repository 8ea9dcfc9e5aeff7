"""How blocks of lines hold records: as plain text, JSON Lines, subtitles or a table."""

import html
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.files.chunks import Chunks
from ablstream.sources.formats import checks
from ablstream.sources.formats.fields import text_names
from ablstream.sources.formats.records import REJECTED, BadRecord, as_text, load_json, text_lines
from ablstream.sources.formats.table import Table, find_table
from ablstream.sources.formats.utterances import Picker

# A live input feeds a daemon, which a few bad lines must not end. A post's sender is told of each.
Door = Literal["whole", "live", "post"]

_LAST_CUE_SECONDS = 1.0
_CUE_START = re.compile(rb"\n[ \t]*\n(?=(?:.*\n)?[\d:.,]+ *-->)")
_OVERRIDES = re.compile(r"\{\\[^}]*\}")  # such as {\an8}, for a cue at the top of the screen


@dataclass(frozen=True)
class Lines:
    picker: Picker
    field: str = "line"
    start = 0
    records_above = 0

    def decode(self, block: bytes, final: bool) -> tuple[list[Any], int]:
        return self.picker.match(text_lines(block)), len(block)


class JsonLines(Lines):
    def decode(self, block: bytes, final: bool) -> tuple[list[Any], int]:
        return load_json(block.removesuffix(b"\n").split(b"\n")), len(block)


class MemberRecords(JsonLines):
    """The records of an archive's or a workbook's parts, written as JSON Lines."""

    def decode(self, block: bytes, final: bool) -> tuple[list[Any], int]:
        records, used = super().decode(block, final)
        return [
            BadRecord(*each[REJECTED]) if isinstance(each, dict) and REJECTED in each else each
            for each in records
        ], used


class Cues(Lines):
    """SRT or WebVTT. A cue is one record, and may go on until the next one begins."""

    def decode(self, block: bytes, final: bool) -> tuple[list[Any], int]:
        import webvtt

        used = max((cue.end() for cue in _CUE_START.finditer(block)), default=0)
        used = len(block) if final or len(block) - used > BATCH_BYTES else used
        # SRT is WebVTT with decimal commas, and with spaces on some of its blank lines.
        lines = as_text(_CUE_START.sub(b"\n\n", block[:used])).split("\n")
        lines = [line.replace(",", ".") if "-->" in line else line for line in lines]
        cues = webvtt.from_buffer(["WEBVTT", "", *lines])
        return [
            {"text": html.unescape(_OVERRIDES.sub("", cue.text)), "speaker": cue.voice}
            for cue in cues
        ], used


# `start` bytes, which hold `records_above` records, come before the first record. `field` tells
# two readings of one file apart. `decode` also returns how many bytes it used.
Layout = Lines | Table


def choose_layout(head: bytes, kind: str, picker: Picker, door: Door) -> Layout:
    """The layout of the input that begins with `head`, or an InputError that says what to pass."""
    live, wanted = door != "whole", picker.settings.text_field
    lines = checks.sample(as_text(head).split("\n", checks.JUDGED_RECORDS))
    checks.check_is_text(lines, live)
    layout: Layout = Lines(picker)
    if kind in ("auto", "text") or not lines:
        if kind == "auto" and not picker.pattern:
            checks.check_is_plain(lines, picker.parsing)
        if not picker.pattern and door == "post":
            return layout
        if lines and not picker.pattern and (picker.conditions or picker.speaker_field):
            raise InputError("has no fields for --where or --speaker-field; see --line-pattern")
    elif kind in ("csv", "tsv"):
        layout = find_table(head, picker, live)
    elif kind == "subtitles":
        if not (live or b"-->" in head or lines[0].startswith("WEBVTT")):
            raise InputError("has no cue with its times; see --input-format")
        layout = Cues(picker, "cue")
    else:
        objects = (each for each in JsonLines(picker).decode(head, False)[0] if type(each) is dict)
        names = next(
            filter(None, (text_names(each, wanted) for each in objects)), [wanted or "text"]
        )
        layout = (JsonLines if kind == "json" else MemberRecords)(picker, f"key {names[0]}")
    records, _ = layout.decode(head[layout.start :], False)
    checks.check_fields(records, picker, live)
    if door != "post":
        checks.check_records(records, picker.pick(records), live)
    return layout


def for_texts(layout: Layout, picker: Picker) -> Layout:
    """Without its other cells, where they do not matter, a table is read twice as fast."""
    if not isinstance(layout, Table) or picker.conditions:
        return layout
    shape = picker.shape(layout.names)
    return replace(layout, bare=shape.is_simple and not shape.speaker)


def decode_blocks(blocks: Chunks, layout: Layout) -> Iterator[tuple[list[Any], bytes] | None]:
    """Records with the bytes that they came from, and None at a pause."""
    held, quiet_from = b"", 0.0
    for block in blocks:
        if block:
            held, quiet_from = held + block, time.monotonic() + _LAST_CUE_SECONDS
        elif not (held and isinstance(layout, Cues) and time.monotonic() > quiet_from):
            yield None
            continue
        records, used = layout.decode(held, not block)
        if used:
            yield records, held[:used]
        held = held[used:]
    if held:
        yield layout.decode(held, True)[0], held
