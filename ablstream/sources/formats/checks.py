"""Refuse input that would be learned as garbage, and name the option that reads it.

A few bad records never condemn an input: they are rejected one by one.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ablstream.errors import InputError
from ablstream.sources.files.chunks import Chunks
from ablstream.sources.formats.fields import field_of, listing, plain_name
from ablstream.sources.formats.records import UNDECODABLE, check_text, text_lines
from ablstream.sources.formats.utterances import NOT_USERS, Picker
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

ENOUGH_LINES = 8  # for a verdict on a stream of which more is to come
JUDGED_RECORDS = 200
JUDGED_LINES, JUDGED_WIDTH = 24, 200  # few, as each request is judged

# Fixed-width exports pad their text with zeros.
_BINARY = re.compile(r"\0|[^\0]*+\0++[^\0]|(?:[^\x01-\x08\x0e-\x1a]*+[\x01-\x08\x0e-\x1a]){2}")
_MARKUP = re.compile(r"\s*(?:%PDF-|\{\\rtf|<\?xml|<!doctype html|<html)", re.IGNORECASE)
_AS_TEXT = "or --input-format text to take each line as it is"
_TIME = r"\d\d?:\d\d"
_DATE = rf"(?:\d+[-/.]\d+[-/.]\d+|[A-Z][a-z][a-z] +\d+)[,T ]+{_TIME}"
_SAID = r"(?P<speaker>[^:]+): (?P<text>.*)"
# What most lines may look like, how many it takes, and the option that reads them.
_LOOKS = [
    (r'\s*\[?\{\s*"', 1, "JSON", "--input-format json"),
    (rf"\W?{_DATE}.* - [^:]+: ", 1, "a chat", rf"--line-pattern '^.*? - {_SAID}'"),
    (rf"\W?\[[^\]]*{_TIME}[^\]]*\] [^:]+: ", 1, "a chat", rf"--line-pattern '^.*?\] {_SAID}'"),
    (rf"\[[^\]]*{_TIME}[^\]]*\] *\S", 1, "a timed log", r"--line-pattern '^.*?\] *(?P<text>.*)'"),
    (rf"{_TIME}\S* <[^>]+> ", 3, "a chat", "--line-pattern '<(?P<speaker>[^>]+)> (?P<text>.*)'"),
    (rf"{_TIME}\S* \w[\w .]{{0,20}}: ", 3, "a chat", rf"--line-pattern '^\S+ {_SAID}'"),
    (r"1\d{9}[\d.]* ", 3, "a timed log", r"--line-pattern '^\S+ (?P<text>.*)'"),
    (
        rf"(?:\W?[A-Z]{{4,8}}\W{{1,3}})?(?:{_DATE}|{_TIME}:\d\d)\S*\s",
        3,
        "a timed log",
        r"--line-pattern '^.*?:\d\d\S*\s(?P<text>.*)'",
    ),
    (r"\w[\w .]{0,20}: \S", ENOUGH_LINES, "a chat", "--line-pattern '^User: (?P<text>.*)'"),
    (r"(?=.* )[^\t]++\t++\S", 3, "a table", "--input-format tsv"),
    (r'[\w.:-]+[,;|]["\w].* |[^ ]*+ .*\D[,;]\w+$', 3, "a table", "--input-format csv"),
]
# Fields that may tell users from the bot, but in words that only a person can be sure of.
_PARTY = re.compile(
    r"from|who|source|type|direction|(?:message|event|result|user)\W?_?type|is_?(?:bot|agent)"
    r"|(?:speaker|sender|author|party|participant)(?:\W?_?(?:type|role|name))?"
)
_OTHER_PARTIES = NOT_USERS | {"outbound", "outgoing", "partial", "partialtranscript", "interim"}
_USERS = {"user", "human", "customer", "caller", "client"}


def sample(lines: Sequence[str]) -> list[str]:
    """A few lines from across the first ones. An odd step meets both sides of a dialog."""
    lines = list(islice(filter(str.strip, lines), JUDGED_RECORDS))
    return [line[:JUDGED_WIDTH] for line in lines[:: len(lines) // JUDGED_LINES | 1]]


def check_is_text(lines: Sequence[str], live: bool) -> None:
    if _is_most(_BINARY, lines, ENOUGH_LINES if live else 1):
        raise InputError(
            "is binary, not text; export it as text, CSV or JSON "
            "(for UTF-16 without a BOM, pass --encoding utf-16-le or utf-16-be)"
        )


def check_is_plain(lines: Sequence[str], parsing: bool) -> None:
    """One line is given the benefit of the doubt, if it is only to be parsed."""
    if lines and _MARKUP.match(lines[0]) and not parsing:
        raise InputError(f"is a PDF, RTF, XML or HTML document; export its text, {_AS_TEXT}")
    for look, least, what, option in _LOOKS:
        if _is_most(re.compile(look), lines, max(least, 3 * parsing)):
            raise InputError(f"looks like {what}; pass the like of {option}, {_AS_TEXT}")


def check_fields(records: list[Any], picker: Picker, live: bool) -> None:
    """The speaker's field must be there, and the bot must not pass for a user."""
    turns = [t for record in records for t in picker.turns(record) if isinstance(t, dict)]
    name, enough = picker.settings.speaker_field, len(turns) >= (ENOUGH_LINES if live else 1)
    if name and enough and all(field_of(turn, name) is None for turn in turns):
        raise InputError(f'has no field "{name}"{listing(turns[0], live)}; see --speaker-field')
    for name, party in () if picker.conditions or picker.pattern else _others(turns, picker):
        raise InputError(
            f'has records whose "{name}" is "{party}"; say which to read with '
            f"--where {name}=VALUE or --where '{name}!={party}'"
        )


def _others(turns: list[dict[Any, Any]], picker: Picker) -> Iterator[tuple[str, str]]:
    """Fields and their values, where those may mean that a turn is not a user's."""
    roles: dict[str, str] = {}
    for turn in turns[:JUDGED_RECORDS]:
        if (shape := picker.shape(turn)).role and turn[shape.role]:
            roles[plain_name(turn[shape.role])] = shape.role
        for name in turn if shape.is_simple else ():
            if _PARTY.fullmatch(plain := plain_name(name)):
                party = plain_name(turn[name])
                if party in (("true", "1") if plain.startswith("is") else _OTHER_PARTIES):
                    yield name, party
    if roles.keys() & _USERS:
        yield from ((roles[role], role) for role in sorted(roles.keys() - _USERS - NOT_USERS))


def check_records(records: list[Any], batch: Batch, live: bool) -> None:
    """Refuse first records of which none is of use, or few."""
    lenient = ("too_large", "invalid_utf8") if live else ("too_large",)
    bad = [rejection for rejection in batch.rejections if rejection.reason not in lenient]
    good = sum(map(bool, batch.texts))
    if live and len(records) >= JUDGED_RECORDS and not (good or batch.rejections):
        log.warning("The first records hold no utterance. Are --where and --line-pattern right?")
    if len(bad) > good and (len(bad) >= ENOUGH_LINES or not (live or good)):
        names = next((record for record in records if isinstance(record, dict)), ())
        raise InputError(
            f"has mostly records that cannot be read{listing(names, live)}. Record "
            f"{bad[0].record + 1}: {bad[0].detail}. See --input-format and --text-field"
        )


def decodable(blocks: Chunks) -> Chunks:
    """The blocks, until five lines and a tenth of all have failed to decode."""
    lines = bad = 0
    for block in blocks:
        lines += block.count(b"\n")
        try:
            block.isascii() or block.decode()
        except UnicodeDecodeError:
            bad += sum(check_text(line) is UNDECODABLE for line in text_lines(block))
            if bad >= 5 and 10 * bad > lines:
                raise InputError(f"has {bad:,} lines of {lines:,} {UNDECODABLE.detail}") from None
        yield block


def selecting(batches: Iterable[Batch], picker: Picker) -> Iterator[Batch]:
    """The batches. Raises at their end if --where or --line-pattern has left every one blank."""
    found = not (picker.conditions or picker.pattern)
    for batch in batches:
        found = found or any(batch.texts)
        yield batch
    if not found:
        raise InputError(
            f"has nothing that matches {'--where' if picker.conditions else '--line-pattern'}"
        )


def _is_most(look: re.Pattern[str], lines: Sequence[str], least: int) -> bool:
    count = sum(map(bool, map(look.match, lines))) if len(lines) >= least else 0
    return 2 * count > len(lines) and count >= least
