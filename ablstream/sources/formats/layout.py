"""How blocks of lines hold records: as plain text, JSON Lines, subtitles or a table."""

import html
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, Literal

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats import checks
from ablstream.sources.formats.documents import REJECTED
from ablstream.sources.formats.fields import text_names
from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.records import BadRecord, as_text, load_json, text_lines
from ablstream.sources.formats.table import Table, find_table
from ablstream.sources.formats.utterances import Picker

# A live input feeds a daemon, which a few bad lines must not end. A post's sender is told of each.
Door = Literal["whole", "live", "post"]

_LAST_CUE_SECONDS = 1.0
_CUE_START = re.compile(rb"\n(?:[ \t]*\n(?=(?:.*\n)?[\d:.,]+ *-->)|(?=\d+\n[\d:.,]+ *-->))")
_MARKUP = re.compile(r"<.*?>|\{\\[^}]*\}")  # {\an8} puts a cue at the top of the screen
_VOICE = re.compile(r"<v(?:\.[^\s.>]+)*\s+([^>\s][^>]*)>")
_DASH = re.compile(r"(?m)^[-–](?!\d) *")  # begins what another person says
_TIMED_WORDS = re.compile(r"(?m)^.*<[\d:.]+><c>.*")
_BLINK_SECONDS = 0.011


@dataclass(frozen=True)
class Lines:
    picker: Picker
    kind: str = "text"
    field: str = "line"
    start = records_above = 0

    def decode(self, block: bytes, final: bool) -> tuple[list[Any], int]:
        if self.kind == "subtitles":  # a cue may go on until the next one begins
            used = max((cue.end() for cue in _CUE_START.finditer(block)), default=0)
            used = len(block) if final or len(block) - used > BATCH_BYTES else used
            return list(self._cues(block[:used])), used
        if self.kind == "text":
            return self.picker.match(text_lines(block)), len(block)
        records = load_json(block.removesuffix(b"\n").split(b"\n"))
        for place, record in enumerate(records) if self.kind == "members" else ():
            if isinstance(record, dict) and REJECTED in record:
                records[place] = BadRecord(*record[REJECTED])
        return records, len(block)

    def _cues(self, block: bytes) -> Iterator[Any]:
        import webvtt

        # SRT is WebVTT with decimal commas, and with spaces on some of its blank lines.
        lines = as_text(_CUE_START.sub(b"\n\n", block)).split("\n")
        lines = [line.replace(",", ".") if "-->" in line else line for line in lines]
        for cue in webvtt.from_buffer(["WEBVTT", "", *lines]):
            # Rolling captions show a line again: for a blink, and above the next, timed one.
            cue.lines = _TIMED_WORDS.findall(cue.raw_text) or cue.lines
            if not 0 < _seconds(cue.end) - _seconds(cue.start) < _BLINK_SECONDS:
                for voice, part in _voices(cue.raw_text):
                    said = _DASH.split(html.unescape(_MARKUP.sub("", part)))
                    texts = [" ".join(each.split()) for each in said if each.strip()]
                    for text in self.picker.match(texts):
                        yield {"text": text, "speaker": voice} if type(text) is str else text


def _voices(cue: str) -> list[tuple[str | None, str]]:
    """Who speaks and what, for each change of voice."""
    first, *rest = _VOICE.split(cue)
    spans = groupby(zip(rest[::2], rest[1::2], strict=True), itemgetter(0))
    return [(None, first), *((who, " ".join(text for _, text in run)) for who, run in spans)]


def _seconds(timestamp: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(timestamp.split(":")[::-1]))


# `start` bytes, which hold `records_above` records, come before the first record. `field` tells
# two readings of one file apart. `decode` also returns how many bytes it used.
Layout = Lines | Table


def choose_layout(head: bytes, kind: str, picker: Picker, door: Door, bare: bool = True) -> Layout:
    """The layout of the input that begins with `head`, or an InputError that says what to pass."""
    live, wanted = door != "whole", picker.settings.text_field
    lines = checks.sample(as_text(head).split("\n", checks.JUDGED_RECORDS))
    checks.check_is_text(lines, live)
    layout: Layout = Lines(picker)
    if kind in ("auto", "text") or not lines:
        checks.check_is_plain(lines, picker)
        if not picker.pattern and door == "post":
            return layout
        if lines and not picker.pattern and (picker.conditions or picker.speaker_field):
            raise InputError("has no fields for --where or --speaker-field; see --line-pattern")
    elif kind in ("csv", "tsv"):
        layout = find_table(head, picker, live)
    elif kind == "subtitles":
        if not (live or b"-->" in head or lines[0].startswith("WEBVTT")):
            raise InputError("has no cue with its times; see --input-format")
        layout = Lines(picker, kind, "cue")
    else:
        objects = (load_json([line])[0] for line in head.split(b"\n") if b"{" in line)
        names = (n for each in objects if type(each) is dict for n in text_names(each, wanted))
        layout = Lines(picker, kind, f"key {next(names, wanted or 'text')}")
    records, _ = layout.decode(head[layout.start :], False)
    checks.check_fields(records, picker, live)
    if kind == "subtitles":
        checks.check_is_plain(checks.sample(picker.pick(records).texts), picker, kind)
    if door != "post":
        checks.check_records(records, picker, live)
    if bare and isinstance(layout, Table) and not picker.conditions:
        shape = picker.shape(layout.names)  # without its other cells, a table is read twice as fast
        return replace(layout, bare=shape.is_simple and not shape.speaker)
    return layout


def decode_blocks(blocks: Chunks, layout: Layout) -> Iterator[tuple[list[Any], bytes] | None]:
    """Records with the bytes that they came from, and None at a pause."""
    held, quiet_from = b"", 0.0
    for block in blocks:
        if block:
            held, quiet_from = held + block, time.monotonic() + _LAST_CUE_SECONDS
        elif not (held and isinstance(layout, Lines) and time.monotonic() > quiet_from):
            yield None
            continue
        records, used = layout.decode(held, not block)
        if used:
            yield records, held[:used]
        held = held[used:]
    if held:
        yield layout.decode(held, True)[0], held
