"""From raw bytes to batches, whether they come from a file, a pipe or a request."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from ablstream.config import Settings
from ablstream.errors import InputError, SourceError
from ablstream.sources.formats import checks, documents
from ablstream.sources.formats.compression import PACKED, decompressed
from ablstream.sources.formats.json_values import json_lines
from ablstream.sources.formats.layout import Door, choose_layout, decode_blocks
from ablstream.sources.formats.lines import Chunks, after, in_utf8, peek, take_head, whole_lines
from ablstream.sources.formats.table import TITLE_LINES, NoHeader
from ablstream.sources.formats.utterances import Picker
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

_SUFFIXES = {
    **dict.fromkeys(["jsonl", "ndjson", "json"], "json"),
    **{"csv": "csv", "tsv": "tsv", "tab": "tsv", "srt": "subtitles", "vtt": "subtitles"},
    **dict.fromkeys(["yml", "yaml"], "rasa"),
}
_SUFFIX = re.compile(rf"\.([a-z]+)(?:[._-][\d._-]+)??{PACKED}?$")  # log.jsonl.2.gz
CONTAINER = re.compile(rb"(?s)(?P<zip>PK\x03\x04)|(?P<Parquet>PAR1\x15)|(?P<tar>.{257}ustar[\0 ])")
# Two bytes like a BOM prove nothing, as a single bad line may begin with them.
_BOM = re.compile(
    rb"(?s)(?P<utf_32>\xff\xfe\0\0|\0\0\xfe\xff)"
    rb"|(?P<utf_16>\xff\xfe(?:..)*?[\n\r -~]\0|\xfe\xff(?:..)*?\0[\n\r -~])"
)
_OPENING = re.compile(
    rb"""\s*+(?: (?P<json> (?:\[\s*)*+ \{\s*(?:"|$) | \[\s*(?:"[^"]*"\s*(?:,|\]\s*$) | \]?\s*$) )
               | (?P<subtitles> WEBVTT\b | \d+\s+[\d:.,]+[ ]--> )
               | (?P<rasa> (?:(?:\#|---|version:).*+\s++)*+ nlu:\s
                         | \#\#[ ]?(?:intent|synonym|lookup|regex): )
               | (?P<csv> (?=.*[,;\t]) (?:[\w"]*+[,;\t])*
                          "?(?i:text|utterance|sentence|content)"? (?:[,;\t][\w"]*+)*+ \r?\n )
        )""",
    re.VERBOSE,
)
# A request's messages as a list on each line.
_CHAT_LINES = re.compile(
    rb"""\s*\[\s*\{\s*"(?:role|content)".{,65536}\][ \r]*\n\s*(?P<next>\[|\Z)"""
)
# JSON that is not a short record on each line.
_JSON_VALUES = re.compile(
    rb"""\A\s*(?: \[\s*(?:[\[\]{"]|$)                               # a list
                | \{(?:.*[\[{,])?[ \r]*\n\s+"                       # indented
                | \{(?:.{65536}|.*\}[ ]*\{")                       # long, or run together
                | \{.*"(?:messages|segments|events|turns|conversations?|contents)":\s*\[
        ) | \n\{\r?\n\s+"  # indented further on""",
    re.VERBOSE,
)


def format_of(name: str, settings: Settings) -> str:
    """The format that the settings or else a file's name give. "auto" is left to the content."""
    if settings.input_format == "auto" and (suffix := _SUFFIX.search(name.lower())):
        return _SUFFIXES.get(suffix[1], "auto")
    return settings.input_format


def as_utf8(start: bytes, chunks: Chunks, encoding: str) -> Chunks:
    """A BOM at the `start` outranks the `encoding`."""
    bom = _BOM.match(start)
    return in_utf8(chunks, (bom and bom.lastgroup) or encoding)


class Input:
    """An input as blocks of lines, which is how a file's position is counted.

    `kind` is known once the first block is out. An `unfinished` input is still being written.
    """

    def __init__(self, name: str, picker: Picker, door: Door, unfinished: bool = False) -> None:
        self.kind = self._named = format_of(name, picker.settings)
        self._picker, self._door, self._unfinished = picker, door, unfinished
        self._told: set[str] = set()  # a file is read more than once
        if self.kind == "msgpack":
            raise InputError("cannot be read as msgpack, which is for Kafka and HTTP")

    def blocks(self, chunks: Chunks) -> Chunks:
        self.kind = self._named
        start, chunks = yield from peek(decompressed(chunks, self._unfinished))
        if container := CONTAINER.match(start):
            if self._door == "post":  # what it holds could be of any size
                raise InputError("is an archive, a workbook or Parquet; learn it from a file")
            yield from self._members(str(container.lastgroup), chunks)
            return
        chunks = as_utf8(start, chunks, self._picker.settings.encoding)
        start, chunks = yield from peek(chunks, is_text=True)
        if self.kind == "auto" and not self._picker.pattern and (opening := _OPENING.match(start)):
            self.kind = str(opening.lastgroup)
        if self.kind == "rasa":
            yield from self._members("rasa", chunks)
        elif self.kind == "json" and _JSON_VALUES.search(start) and not self._has_chat_lines(start):
            yield from json_lines(chunks, self._unfinished)
        else:
            yield from whole_lines(chunks)

    def _has_chat_lines(self, start: bytes) -> bool:
        """A finished file of one such line is a list like any other, and may grow within it."""
        found = _CHAT_LINES.match(start)
        return bool(found and (found["next"] or self._unfinished))

    def records(self, chunks: Chunks, bare: bool = True) -> Iterator[tuple[int, list[Any]]]:
        """Records as they arrive, and how many lines of a header came before them."""
        blocks, head, layout = self.blocks(chunks), b"", None
        while layout is None:
            more, paused = take_head(blocks)
            head += more
            if paused and not (more and head.strip()):
                continue
            early = paused and head.count(b"\n") < TITLE_LINES  # a header may yet come
            with suppress(NoHeader) if early else nullcontext():
                door: Door = "live" if early else self._door
                layout = choose_layout(head, self.kind, self._picker, door, bare)
        blocks = chain([head], blocks)
        blocks = after(layout.start, checks.decodable(blocks) if self._door == "whole" else blocks)
        for records, _ in filter(None, decode_blocks(blocks, layout)):
            yield layout.records_above, records

    def _members(self, kind: str, chunks: Chunks) -> Chunks:
        self.kind, settings = "members", self._picker.settings
        headless, found = [], False
        for name, content, known in documents.members(kind, chunks):
            own = replace(settings, input_format=known, encoding="utf-8") if known else settings
            try:
                with naming(name and f"holds {name}, which"):
                    member = Input(name, Picker(own, parsing=self._picker.parsing), self._door)
                    for _, records in member.records(content, bare=False):
                        found = True
                        yield from filter(None, [documents.dump_json(records)])
            except NoHeader as error:
                if not known:
                    raise
                headless.append(error)  # a workbook's notes or totals
        if headless and not found:
            raise headless[0]
        for cause in {*map(str, headless)} - self._told if self._door == "whole" else ():
            log.warning("A sheet is left out: the workbook %s", cause)
            self._told.add(cause)


def stream_batches(chunks: Chunks, name: str, picker: Picker, door: Door) -> Iterator[Batch]:
    """The batches of input that is read once and not remembered."""

    def batches() -> Iterator[Batch]:
        count = 0
        for above, records in Input(name, picker, door).records(chunks):
            if (batch := picker.pick(records)).texts:
                yield replace(batch, origin=name, first_record=above + count + 1)
                count += len(batch.texts)

    return checks.selecting(batches(), picker) if door == "whole" else batches()


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Begin the message of any failure to read with the name of what was being read."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}") from None
    except (InputError, SourceError) as error:
        error.args = (f"{name} {error}".lstrip(),)
        raise
