"""Fetched records as batches, each with the position that follows it."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from kafka.consumer.fetcher import ConsumerRecord

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats import checks
from ablstream.sources.formats.records import BadRecord, as_text, load_json, load_msgpack
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.kafka import recovery
from ablstream.sources.kafka.connection import ReadError
from ablstream.sources.kafka.position import Position
from ablstream.sources.kafka.unpacking import unpack
from ablstream.sources.kafka.url import KafkaUrl
from ablstream.text.batch import Batch

KEY = "key"  # as --speaker-field, the record's key

# Schema Registry puts a zero byte and a four-byte id before a value.
_JSON = re.compile(rb'(\0....)?(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"', re.DOTALL)
_BINARY = re.compile(
    rb"(?P<framed>\0\0....)|.?[\x01-\x08\x0e-\x1a]|[\x81-\x8f][\xa1-\xbf]", re.DOTALL
)
# Apart, as a choice between them is searched for much more slowly.
_MAYBE_NOT_TEXT = re.compile(rb"[{\0-\x08\x0e-\x1a]"), re.compile(rb"\n[\x81-\x8f]")

FRAMED = BadRecord("malformed", "framed by Schema Registry, but not JSON: Avro or Protobuf")
BINARY = BadRecord("malformed", "binary, not text or JSON; for msgpack pass --input-format msgpack")

_Piece = list[tuple[int, int, int, bytes | None, bytes]]  # partition, offset, epoch, key, value


class Batcher:
    """Stops before binary values, unless the address has the code that consents to their loss."""

    def __init__(self, url: KafkaUrl, picker: Picker) -> None:
        self._url, self._picker = url, picker
        self._rejects_binary = False
        self._first: list[Any] | None = []  # None once they have been judged

    def cut(
        self, start: Position, fetched: list[ConsumerRecord], reached: Position
    ) -> Iterator[tuple[Batch, Position]]:
        """The last batch may be empty: a transaction marker moves the position too."""
        position, room, keyed = start, BATCH_BYTES, self._picker.settings.speaker_field == KEY
        piece: _Piece = []
        for item in fetched:
            try:
                records = unpack(item, keyed)
            except Exception as error:  # each codec has errors of its own
                yield from self._decode(piece, position)
                raise ReadError(type(error).__name__) from None
            partition, epoch = item.partition, item.leader_epoch
            first = start.offsets[partition]
            for offset, key, value in records:
                if offset >= first:  # the broker sends the whole batch that holds the first
                    if len(value) >= room and piece:
                        position = yield from self._decode(piece, position)
                        piece, room = [], BATCH_BYTES
                    piece.append((partition, offset, epoch, key, value))
                    room -= len(value) + 1
        yield from self._decode(piece, position, reached)

    def _decode(
        self, piece: _Piece, start: Position, reached: Position | None = None
    ) -> Generator[tuple[Batch, Position], None, Position]:
        keys, values = map(itemgetter(3), piece), list(map(itemgetter(4), piece))
        records = decode_values(values, keys, self._picker)
        if records and self._first is not None:
            self._judge(self._first + records[: checks.JUDGED_RECORDS], start)
        # One damaged record among others is only rejected.
        stoppers = [FRAMED, BINARY] if 2 * records.count(BINARY) > len(records) else [FRAMED]
        stop = min((records.index(each) for each in stoppers if each in records), default=None)
        if stop is not None and not self._rejects_binary:
            position = _after(piece[:stop], start)
            if position.resume_code != self._url.resume:
                yield self._batch(records[:stop], piece, position), position
            cause = f"the value at {_place(piece, stop)} is {records[stop].detail}"
            loss = recovery.Loss(cause, "reject such values until the next start", {})
            recovery.accept([loss], position.resume_code, self._url)
            self._rejects_binary = True
        position = reached or _after(piece, start)
        yield self._batch(records, piece, position), position
        return position

    def _batch(self, records: list[Any], piece: _Piece, position: Position) -> Batch:
        batch = self._picker.pick(records, lambda record: f" ({_place(piece, record)})")
        origin = f"{self._url}, batch from {_place(piece, 0)}" if records else str(self._url)
        return replace(batch, positions={position.key: position.to_stored()}, origin=origin)

    def _judge(self, first: list[Any], start: Position) -> None:
        """The first records since the start tell whether an option is lacking."""
        self._first = first if len(first) < checks.JUDGED_RECORDS else None
        objects = [each for each in first if isinstance(each, dict)]
        try:
            checks.check_fields(objects, self._picker, live=True)
            if not any(self._picker.pick(objects).texts):
                checks.check_records(objects, self._picker, live=True)
            if len(lines := checks.sample([each for each in first if type(each) is str])) > 2:
                checks.check_is_plain(lines, self._picker)
        except InputError as error:
            loss = recovery.Loss(f"the topic {error}", "read it as it is", {})
            recovery.accept([loss], start.resume_code, self._url)
            self._first = None


def _after(piece: _Piece, start: Position) -> Position:
    last = {record[0]: record for record in piece}.values()
    offsets = {partition: offset + 1 for partition, offset, *_ in last}
    return start.moved(offsets, {partition: epoch for partition, _, epoch, *_ in last})


def _place(piece: _Piece, record: int) -> str:
    return "partition {}, offset {}".format(*piece[record])


def decode_values(
    values: Sequence[bytes], keys: Iterable[bytes | None], picker: Picker
) -> list[Any]:
    """Under `auto` each value is judged alone, so the result never depends on a batch's bounds."""
    kind, lines = picker.settings.input_format, b"\n".join([b"", *values])
    if kind == "msgpack":
        records = list(map(load_msgpack, values))
    elif kind == "text" or (kind == "auto" and not any(p.search(lines) for p in _MAYBE_NOT_TEXT)):
        records = picker.match(list(map(as_text, values)))
    else:
        opened = list(map(_JSON.match, values))
        pairs = list(zip(values, opened, strict=True))
        loaded = iter(load_json([v[5:] if found[1] else v for v, found in pairs if found]))
        records = [next(loaded) if found else _decode_other(v, picker) for v, found in pairs]
    if picker.settings.speaker_field == KEY:
        text = picker.settings.text_field or "text"
        for place, (record, key) in enumerate(zip(records, keys, strict=True)):
            if isinstance(record, dict):
                records[place] = {KEY: key} | record
            elif isinstance(record, str | list):
                records[place] = {KEY: key, text if isinstance(record, str) else "turns": record}
    return records


def _decode_other(value: bytes, picker: Picker) -> Any:
    if binary := _BINARY.match(value):
        return FRAMED if binary["framed"] else BINARY
    is_json = picker.settings.input_format == "json"
    return (load_json([value]) if is_json else picker.match([as_text(value)]))[0]
