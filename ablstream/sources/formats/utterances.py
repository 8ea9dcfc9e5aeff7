"""Pick the users' utterances, and who spoke, out of decoded records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any

import regex

from ablstream.config import Settings
from ablstream.errors import InputError
from ablstream.sources.formats.chats import BOTS, PROMPTS, Chat, chat_start, marked
from ablstream.sources.formats.fields import Shape, field_of, plain_name, shape_of
from ablstream.sources.formats.noises import without_noises
from ablstream.sources.formats.records import LEFT_OUT, BadRecord, as_text, check_text
from ablstream.text.batch import Batch, Rejection, are_sound

ANONYMOUS = "\0"  # the one speaker of all records that lack the speaker's field
NOT_USERS = {*BOTS, *PROMPTS, "tool", "function"}
_NO_RECORD = BadRecord("malformed", "neither a string nor an object")
_PATTERN_SECONDS = 2  # for one line, which usually takes a few millionths of that
_NESTING = 3  # a list of conversations of turns


class Picker:
    """What is left out, such as the bot's turn, keeps its place as a blank unless `parsing`."""

    def __init__(self, settings: Settings, *, parsing: bool = False) -> None:
        self.settings, self.parsing = settings, parsing
        self.pattern = regex.compile(settings.line_pattern) if settings.line_pattern else None
        grouped = self.pattern and "speaker" in self.pattern.groupindex
        self.speaker_field = settings.speaker_field or ("speaker" if grouped else None)
        # For a field, and whether it must be among them or not, the values that --where gives.
        self.conditions: dict[tuple[str, bool], set[str]] = {}
        for name, _, value in (condition.partition("=") for condition in settings.where):
            key = name.removesuffix("!").strip(), not name.endswith("!")
            self.conditions.setdefault(key, set()).add(plain_name(value))
        self._chosen = {plain_name(name) for name, among in self.conditions if among}

    def pick(self, records: list[Any], place: Callable[[int], str] = lambda _: "") -> Batch:
        """A record is a string, a dict, a list of records, a BadRecord or LEFT_OUT."""
        if batch := self._pick_alike(records):
            return replace(batch, texts=without_noises(batch.texts, self.parsing))
        texts: list[str] = []
        starts = {}
        speakers, rejections = [], []
        for number, part, turns in self._shaped_parts(records):
            first = len(texts)
            for turn, shape in turns:
                text, speaker = self._pick_fields(turn, shape) if shape else (turn, "")
                if text is LEFT_OUT and self.parsing:
                    continue
                if isinstance(text := _checked(text), BadRecord):
                    detail = text.detail + place(number)
                    rejections.append(Rejection(len(texts), text.reason, detail))
                texts.append(text if isinstance(text, str) else "")
                speakers.append(speaker)
            if type(part) is Chat and not self.parsing and any(said := texts[first:]):
                starts[first] = chat_start(part, turns, said, speakers[first:])
        texts = without_noises(texts, self.parsing)
        for first, start in starts.items():
            texts[first] = marked(texts[first], start)
        return Batch(texts, rejections, speakers=speakers if any(speakers) else None)

    def shape(self, names: Iterable[Any]) -> Shape:
        return shape_of(tuple(names), self.settings.text_field, self.speaker_field)

    def match(self, lines: list[str]) -> list[Any]:
        """Lines of plain text as records. The groups of --line-pattern are their fields."""
        if not self.pattern:
            return lines
        search = partial(self.pattern.search, timeout=_PATTERN_SECONDS, concurrent=False)
        checked = lines if are_sound(lines) else map(check_text, lines)
        try:
            found = (search(line) if isinstance(line, str) else line for line in checked)
            return [m.groupdict("") if isinstance(m, regex.Match) else m or LEFT_OUT for m in found]
        except TimeoutError:
            raise InputError("takes too long to match; simplify --line-pattern") from None

    def turns(self, record: Any, nesting: int | None = None) -> list[Any]:
        """The turns in a record. Each has the fields of the conversation around it too.

        With `nesting`, only that many levels are opened, and a chat stays whole for `pick`.
        """
        if nesting is None:
            parts = self.turns(record, _NESTING)
            return [turn for part in parts for turn in (part if type(part) is Chat else [part])]
        turns = record
        if type(record) is dict and (shape := self.shape(record)).turns:
            turns, name = record[shape.turns], shape.text or "text"
            if type(turns) is not list or (name in record and field_of(turns, "0.text") is None):
                return [record]
            if outer := {key: record[key] for key in record if key not in (shape.turns, name)}:
                turns = [outer | (t if isinstance(t, dict) else {name: t}) for t in turns]
            if shape.owners is not None and turns and self._is_turn(turns[0]):
                chat = Chat(turns)
                chat.owner = ascii([record[owner] for owner in shape.owners])
                return [chat]
        if type(turns) is not list:
            return [record]
        if turns is record and turns and self._is_turn(turns[0]) and len(turns[0]) == 2:
            return [Chat(turns)]  # a request's bare messages: a list of events has times or ids
        if nesting == 1 or are_sound(turns):
            return turns
        return [inner for turn in turns for inner in self.turns(turn, nesting - 1)]

    def _is_turn(self, record: Any) -> bool:
        """Whether it says which side of a conversation spoke."""
        if type(record) is not dict or (shape := self.shape(record)).turns:
            return False
        return bool(shape.role or shape.event or self.conditions)

    def _pick_alike(self, records: list[Any]) -> Batch | None:
        """The usual case in a few calls: sound texts, bare or in like records, and all wanted."""
        if are_sound(records):
            return Batch(records)
        if not self.conditions and set(map(type, records)) == {dict}:
            with suppress(KeyError, ValueError):
                (shape,) = set(map(self.shape, set(map(tuple, records))))
                texts = list(map(itemgetter(shape.text), records))
                said = list(map(itemgetter(shape.speaker), records)) if shape.speaker else None
                if said and not (all(said) and are_sound(said)):
                    said = list(map(_speaker, said))
                return Batch(texts, speakers=said) if shape.is_simple and are_sound(texts) else None
        return None

    def _shaped_parts(
        self, records: list[Any]
    ) -> Iterator[tuple[int, Any, list[tuple[Any, Shape | None]]]]:
        """Each chat or lone turn, with its record's number and its turns."""
        for number, record in enumerate(records):
            if type(record) is dict and not (shape := self.shape(record)).turns:
                yield number, record, [(record, shape)]
                continue
            for part in self.turns(record, _NESTING):
                turns = part if type(part) is Chat else [part]
                yield number, part, [(t, self.shape(t) if type(t) is dict else None) for t in turns]

    def _pick_fields(self, fields: dict[Any, Any], shape: Shape) -> tuple[Any, str]:
        text = field_of(fields, shape.text) if shape.text else None
        if not self._is_wanted(fields, shape, text):
            return LEFT_OUT, ""
        # A message in parts, such as text and an image or a link.
        if isinstance(text, list) and (shape.role or dict in map(type, text)):
            parts = (part.get("text") if isinstance(part, dict) else part for part in text)
            text = " ".join(part for part in parts if isinstance(part, str))
        if not isinstance(text, (str, bytes)):
            detail = f'has no text in a field "{shape.text or "text"}" (see --text-field)'
            return BadRecord("missing_field", detail), ""
        return text, _speaker(field_of(fields, shape.speaker)) if shape.speaker else ""

    def _is_wanted(self, fields: dict[Any, Any], shape: Shape, text: Any) -> bool:
        for (name, among), values in self.conditions.items():
            if (plain_name(field_of(fields, name)) in values) != among:
                return False
        for said_by in filter(None, (shape.role, shape.event)):
            if plain_name(fields[said_by]) in NOT_USERS and plain_name(said_by) not in self._chosen:
                return False
        if shape.event and fields[shape.event] == "user":  # Rasa's buttons and triggers send these
            return not str(text).startswith(("/", "EXTERNAL:"))
        if text is None:  # Rasa's other events, and Vosk's partial results
            return not (shape.event or shape.partial)
        if shape.final and plain_name(fields[shape.final]) in ("false", "0"):
            return False
        return not (shape.partial and plain_name(fields[shape.partial]) in ("true", "1"))


def _checked(text: Any) -> str | BadRecord:
    if text is LEFT_OUT:
        return ""
    if isinstance(text, (str, bytes)):  # older msgpack writers send strings as bytes
        return check_text(text if isinstance(text, str) else as_text(text))
    return text if isinstance(text, BadRecord) else _NO_RECORD


def _speaker(value: Any) -> str:
    name = as_text(value) if isinstance(value, bytes) else "" if value is None else str(value)
    return name.encode(errors="backslashreplace").decode() or ANONYMOUS
