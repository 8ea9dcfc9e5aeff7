"""Refuse input that would be learned as garbage, and name the option that reads it.

A few bad records never condemn an input: they are rejected one by one.
"""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from ablstream.errors import InputError
from ablstream.sources.formats.fields import field_of, flattened, listing, plain_name
from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.records import UNDECODABLE, check_text, text_lines
from ablstream.sources.formats.utterances import NOT_USERS, Picker
from ablstream.text.batch import Batch

log = logging.getLogger(__name__)

ENOUGH_LINES = 8  # for a verdict on a stream of which more is to come
JUDGED_RECORDS = 200
JUDGED_LINES, JUDGED_WIDTH = 24, 200  # few, as each request is judged
_MOST = 0.45  # of the lines: a transcript may give every other one to a time or a name

# Fixed-width exports pad their text with zeros.
_BINARY = r"\0|[^\0]*+\0++[^\0]|(?:[^\x01-\x08\x0e-\x1a]*+[\x01-\x08\x0e-\x1a]){2}"
_MARKUP = re.compile(r"\s*(?:%PDF-|\{\\rtf|<\?xml|<!doctype html|<html)", re.IGNORECASE)
_TIME = r"\d\d?[:.]\d\d"
_DATED = rf"(?:\d+[-/.]\d+[-/.]\d+|[A-Z][a-z][a-z] +\d+)(?:[,T ]+| \w{{1,3}} ){_TIME}"
_BRACKETED = rf"\W?[\[(][^\])]*{_TIME}[^\])]*[\])]"
_LEVEL = r"(?:\W?[A-Z]{4,8}\W{1,3})"  # such as [INFO]
_MARKED = r"[^\d\t:：{<=,;|]*+."  # as every look below is
_NAME = r"(?P<speaker>\w[^:]*)"
# What most lines may look like, how many it takes, and the format or the pattern that reads them.
_LOOKS = [
    (r'\s*\[?\{\s*"', 1, "json"),
    (r""".*\{.*['"](?:text|content)['"]: ?['"]|\w+=\S+ \w+=""", 3, r"""text\W+(?P<text>[^"]*)"""),
    (rf"(?:\W?{_DATED}.* -|{_BRACKETED}) [^:]+: ", 1, rf"^.*?(?: -|[\])]) {_NAME}: (?P<text>.*)"),
    (rf"{_BRACKETED} *\S", 1, r"^.*?[\])] *(?P<text>.*)"),
    (rf"{_TIME}\S* <[^>]+> |<[A-Z]\w*[a-z]\w*> \w", 3, "<(?P<speaker>[^>]+)> (?P<text>.*)"),
    (rf"{_TIME}\S* \w[\w .]{{0,30}}: ", 3, rf"^\S+ {_NAME}: (?P<text>.*)"),
    (rf"[\w .]+{_BRACKETED}: |\[.*?\]{_BRACKETED} ", 3, r"^.*?\d\d[^\])]*[\])]:? (?P<text>.*)"),
    (r"1\d{9}[\d.]* ", 3, r"^\S+ (?P<text>.*)"),
    (rf"{_LEVEL}?(?:{_DATED}|\d\d?:\d\d:\d\d)\S*\s", 3, r"^.*?:\d\d\S*\s(?P<text>.*)"),
    (r"(?:.*  \d\d?:\d\d|\d\d?:\d\d:\d\d\S*)\s*$", 3, r"^(?!.*\d:\d\d\S*\s*$)(?P<text>.+)"),
    (r"(?=.* )[^\t]++\t++\S", 3, "tsv"),
    (r"\w[\w .]{0,20}(?:: \S|：)|[A-Z]{4,8}:", ENOUGH_LINES, "^User: (?P<text>.*)"),
    (r"\d\d:\d\d \S+ \S+ \S", ENOUGH_LINES, r"^\S+ (?P<text>.*)"),
    (r'[\w.:-]+[,;|]["\w].* |[^ ]*+ .*\D[,;]\w+$', 3, "csv"),
]
# Fields that may tell users from the bot, but in words that only a person can be sure of.
_PARTY = re.compile(
    r"from|who|source|direction|(?:.*\.|message|event|result|user|sub)?\W?_?type|.*\.role"
    r"|(?:speaker|sender|author|party|participant)(?:\W?_?(?:type|role|name))?"
    r"|(?:.*\.)?(?P<flag>is_?(?:bot|agent))"
)
_INTERIM = {"partial", "partialtranscript", "interim"}
_OTHERS = NOT_USERS | _INTERIM | {"bot_message", "outbound", "outgoing"}
_USERS = {"user", "human", "customer", "caller", "client"}


def sample(lines: Sequence[str]) -> list[str]:
    """A few lines from across the first ones. An odd step meets both sides of a dialog."""
    lines = list(islice(filter(str.strip, lines), JUDGED_RECORDS))
    return [line[:JUDGED_WIDTH] for line in lines[:: len(lines) // JUDGED_LINES | 1]]


def check_is_text(lines: Sequence[str], live: bool) -> None:
    if _is_most(_BINARY, lines, ENOUGH_LINES if live else 1, 0.5):
        raise InputError(
            "is binary, not text; export it as text, CSV or JSON "
            "(for UTF-16 without a BOM, pass --encoding utf-16-le or utf-16-be)"
        )


def check_is_plain(lines: Sequence[str], picker: Picker, kind: str = "text") -> None:
    """One line is given the benefit of the doubt, if it is only to be parsed."""
    as_it_is = f"or --input-format {kind} to take each line as it is"
    if picker.pattern or picker.settings.input_format != "auto":
        return
    if lines and _MARKUP.match(lines[0]) and not picker.parsing:
        raise InputError(f"is a PDF, RTF, XML or HTML document; export its text, {as_it_is}")
    for look, least, reader in _LOOKS if _is_most(_MARKED, lines, 1, _MOST) else ():
        if _is_most(look, lines, max(least, 3 * picker.parsing), _MOST):
            option = f"--line-pattern '{reader}'" if "(" in reader else f"--input-format {reader}"
            raise InputError(f"holds more than utterances; pass the like of {option}, {as_it_is}")


def check_fields(records: list[Any], picker: Picker, live: bool) -> None:
    """The speaker's field must be there, and the bot must not pass for a user."""
    turns = [t for record in records for t in picker.turns(record) if isinstance(t, dict)]
    name, enough = picker.settings.speaker_field, len(turns) >= (ENOUGH_LINES if live else 1)
    if name and enough and all(field_of(turn, name) is None for turn in turns):
        found = listing(flattened(turns[0]), live)
        raise InputError(f'has no field "{name}"{found}; see --speaker-field')
    for name, party in () if picker.conditions or picker.pattern else _others(turns, picker):
        raise InputError(
            f'has records whose "{name}" is "{party}"; say which to read with '
            f"--where {name}=VALUE or --where '{name}!={party}'"
        )


def _others(turns: list[dict[Any, Any]], picker: Picker) -> Iterator[tuple[str, str]]:
    """Fields and their values, where those may mean that a turn is not a user's."""
    roles: dict[str, str] = {}
    for turn in turns[:: len(turns) // JUDGED_RECORDS | 1]:
        if (shape := picker.shape(turn)).role and turn[shape.role]:
            roles[plain_name(turn[shape.role])] = shape.role
        for name, value in flattened(turn, depth=2).items() if shape.is_simple else ():
            found = _PARTY.fullmatch(plain_name(name))
            if found and plain_name(value) in (("true", "1") if found["flag"] else _OTHERS):
                yield name, plain_name(value)
    if roles.keys() & _USERS:
        yield from ((roles[role], role) for role in sorted(roles.keys() - _USERS - NOT_USERS))


def check_records(records: list[Any], picker: Picker, live: bool) -> None:
    """Refuse first records of which none is of use, or few."""
    lenient = ("too_large", "invalid_utf8") if live else ("too_large",)
    batch = picker.pick(records)
    bad = [rejection for rejection in batch.rejections if rejection.reason not in lenient]
    good = sum(map(bool, batch.texts))
    if live and len(records) >= JUDGED_RECORDS and not (good or batch.rejections):
        log.warning("The first records hold no utterance. Are --where and --line-pattern right?")
    if len(bad) > good and (len(bad) >= ENOUGH_LINES or not (live or good)):
        turn = next((turn for turn in picker.turns(records) if isinstance(turn, dict)), {})
        raise InputError(
            f"has mostly records that cannot be read{listing(flattened(turn), live)}. Record "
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
    unmatched = "--where" if picker.conditions else picker.pattern and "--line-pattern"
    for batch in batches:
        unmatched = None if any(batch.texts) else unmatched
        yield batch
    if unmatched:
        raise InputError(f"has nothing that matches {unmatched}")


def _is_most(look: str, lines: Sequence[str], least: int, share: float) -> bool:
    count = sum(map(bool, map(re.compile(look).match, lines))) if len(lines) >= least else 0
    return count > share * len(lines) and count >= least
