"""Which fields of a record hold the utterance, its speaker, and the turns of a conversation."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any, NamedTuple

_SEGMENT_NAMES = ("segments", "chunks", "utterances")  # beside a recogniser's whole text
_CHAT_NAME = re.compile("messages|events|turns|conversations?|history|dialog(ue)?|contents")
_OWNER_NAME = re.compile(r"(conversation|session|chat|thread|dialog(ue)?|user|sender)[_-]?id|user")
LIST_NAMES = (
    *("messages", "events", "turns", "conversations", "conversation", "history", "transcription"),
    *(*_SEGMENT_NAMES, "dialog", "dialogue", "contents"),
    *("sentences", "texts", "data", "items", "records", "results"),
)


class Shape(NamedTuple):
    """What records with certain fields hold under which name."""

    text: str | None
    speaker: str | None
    turns: str | None
    role: str | None
    event: str | None  # as in Rasa's tracker
    partial: str | None  # this and `final` say whether a recogniser has finished
    final: str | None
    owners: tuple[str, ...] | None  # ids of a conversation or its user; None if it is not one

    @property
    def is_simple(self) -> bool:
        """Whether each such record is one utterance."""
        return not (self.turns or self.role or self.event or self.partial or self.final)


@lru_cache(maxsize=1024)
def shape_of(names: tuple[Any, ...], text: str | None, speaker: str | None) -> Shape:
    """`text` and `speaker` are the fields that the user named."""
    known = {plain_name(name): name for name in names if isinstance(name, str)}

    def first(*wanted: str) -> str | None:
        return next((known[name] for name in wanted if name in known), None)

    candidates = text_names(names, text)
    found = candidates[0] if len(candidates) == 1 else None
    if not (candidates or text):
        found = first("content", "parts", "message") if "role" in known else first("transcript")
    turns = first(*_SEGMENT_NAMES) if found else first(*LIST_NAMES)
    owners = tuple(known[name] for name in sorted(known) if _OWNER_NAME.fullmatch(name))
    return Shape(
        text=found or text,
        speaker=speaker or ("event" in known and first("sender_id")) or None,
        turns=turns,
        role=first("role"),
        event=first("event"),
        partial=first("partial", "is_partial", "ispartial"),
        final=first("final", "is_final", "isfinal"),
        owners=owners if _CHAT_NAME.fullmatch(plain_name(turns)) else None,
    )


def plain_name(name: Any) -> str:
    return str(name).strip().casefold()


def text_names(names: Collection[Any], wanted: str | None) -> list[str]:
    """The names that stand for the text, whatever their case. More than one is a doubt."""
    if wanted in names:
        return [name for name in names if name == wanted and wanted]
    groups = [[plain_name(wanted)]] if wanted else [["text"], ["utterance", "sentence"]]
    found = ([name for name in names if plain_name(name) in group] for group in groups)
    return next(filter(None, found), [])


def field_of(value: Any, name: str) -> Any:
    """The value of a field in any letter case, or None. Dots reach into objects and lists."""
    if isinstance(value, list):
        value = {str(place): item for place, item in enumerate(value)}
    if not isinstance(value, dict):
        return None
    if name in value:
        return value[name]
    outer, dot, inner = name.partition(".")
    if dot:
        return field_of(field_of(value, outer), inner)
    return next((value[key] for key in value if plain_name(key) == plain_name(name)), None)


def flattened(value: Any, path: str = "", depth: int = 4) -> dict[str, Any]:
    """The fields of nested objects and of a list's first item, named as `field_of` takes them."""
    if not (depth and isinstance(value, dict | list)):
        return {path[1:]: value}
    items = value.items() if isinstance(value, dict) else enumerate(value[:1])
    inner = (flattened(item, f"{path}.{name}", depth - 1) for name, item in items)
    return {name: item for fields in inner for name, item in fields.items()}


def listing(names: Iterable[Any], live: bool) -> str:
    """Names for a message. A daemon's log gets none, since they may be someone's words."""
    shown = [str(n).strip() for n in names if re.fullmatch(r"\s*\w[\w .-]{0,40}", str(n))]
    return f" (found: {', '.join(shown[:20])})" if shown and not live else ""
