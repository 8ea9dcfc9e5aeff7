"""Read labelled utterances, from a file's content or from a program's objects."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

from ablstream.abl.input_file import reading
from ablstream.errors import InputError, LineError
from ablstream.grammar.slots.tagger import MAX_SLOT_NAMES
from ablstream.learn.answers import Row
from ablstream.limits import MAX_BODY_BYTES
from ablstream.teach.checks import check_answer
from ablstream.text.rasa import read_rasa
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import Tokenizer

MAX_ANSWERS = 50_000

Labelled = str | Iterable[Mapping[str, Any]]  # JSON Lines or Rasa's YAML, or the answers themselves

_JSON = re.compile(r'\s*[{\[]|(\s*(#|//).*\n)+\s*\{"text"')  # a comment does not make it YAML
_TABLE = re.compile(r'\s*("?\w[\w "-]*)([,;\t][\w "-]*)+\r?$', re.MULTILINE)  # by its first row
_BETWEEN = re.compile(r"[\s,\ufeff]*")
_MUST_AGREE = {"intent": "another intent", "spans": "other slots", "public": 'another "public"'}


def read_content(path: str | Path) -> str:
    """A file's text, or that of standard input for "-"."""
    content, size = [], 0
    with reading(path) as lines:
        for line in lines:
            content.append(line)
            if (size := size + len(line)) > MAX_BODY_BYTES:
                raise LineError(len(content), f"the limit is {MAX_BODY_BYTES >> 20} MB")
    return "".join(content)


def read_file(path: str | Path, tokenizer: Tokenizer) -> list[Row]:
    content = read_content(path)
    try:
        return read_answers(content, tokenizer)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_answers(labelled: Labelled, tokenizer: Tokenizer) -> list[Row]:
    """Checked and masked. The InputError for a bad answer gives its line and the cause."""
    return [row for _, row in _with_places(labelled, tokenizer)]


def read_for_teaching(
    labelled: Labelled, tokenizer: Tokenizer, public: bool = False
) -> dict[str, Row]:
    """As `read_answers`, by their folded words, which must have one answer each."""
    rows: dict[str, Row] = {}
    places: dict[str, str] = {}
    for place, row in _with_places(labelled, tokenizer, public):
        words = fold(row["words"])
        earlier = rows.setdefault(words, row)
        places.setdefault(words, place)
        for key, what in _MUST_AGREE.items():
            if row.get(key) != earlier.get(key):
                raise InputError(
                    f"{place}: {places[words]} has the same words, but {what}. "
                    "Keep one of them: case and punctuation do not tell utterances apart"
                )
    check_limits(rows.values())
    return rows


def check_limits(rows: Collection[Row]) -> None:
    if len(rows) > MAX_ANSWERS:
        raise InputError(f"A state holds at most {MAX_ANSWERS:,} answers.")
    if len({slot["name"] for row in rows for slot in row.get("slots", ())}) > MAX_SLOT_NAMES:
        raise InputError(f"A state holds at most {MAX_SLOT_NAMES} slot names.")


def _with_places(
    labelled: Labelled, tokenizer: Tokenizer, public: bool = False
) -> list[tuple[str, Row]]:
    numbered: Iterable[tuple[int, Any]]
    unit, counted = "line", True
    if isinstance(labelled, Mapping):
        raise TypeError("expected a list of answers, not one answer")
    if not isinstance(labelled, str):
        unit, numbered = "answer", enumerate(labelled, 1)
    elif not (content := labelled.removeprefix("\ufeff")).strip() or _JSON.match(content):
        numbered = _json_objects(content)
    elif table := _TABLE.match(content):
        line = content.count("\n", 0, table.start(1)) + 1
        raise LineError(line, "it looks like a table, such as CSV. Give JSON Lines or Rasa's YAML")
    else:
        counted, numbered = False, read_rasa(content)
    rows: list[tuple[str, Row]] = []
    for number, given in numbered:
        place = f"{unit} {number}"
        try:
            if len(rows) == MAX_ANSWERS:
                raise InputError(f"the limit is {MAX_ANSWERS:,} answers")
            rows.append((place, check_answer(given, tokenizer, counted, public)))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    if not rows:
        raise InputError("there is no answer in it")
    _check_accents(rows)
    return rows


def _check_accents(rows: list[tuple[str, Row]]) -> None:
    """Two names that nobody can tell apart would split an intent or a slot in silence."""
    first: dict[str, tuple[str, str]] = {}
    for place, row in rows:
        for name in (row.get("intent", ""), *(span[2] for span in row.get("spans", ()))):
            earlier, spelled = first.setdefault(normalize("NFC", name), (place, name))
            if name != spelled:
                raise InputError(
                    f"{place}: {earlier} has the name {name!r} with its accents encoded another "
                    f"way: {spelled!a}, and here {name!a}"
                )


def _json_objects(content: str) -> Iterator[tuple[int, Any]]:
    """One a line, or indented, or in one list: editors and other tools write all three."""
    content = content.rstrip()
    in_list = content.lstrip().startswith("[") and content.endswith("]")
    at, stop = (content.index("[") + 1, len(content) - 1) if in_list else (0, len(content))
    decoder, line, counted_to = json.JSONDecoder(), 1, 0
    while (at := _skip(content, at)) < stop:
        line, counted_to = line + content.count("\n", counted_to, at), at
        try:
            value, at = decoder.raw_decode(content, at)
        except json.JSONDecodeError as error:
            where = f"column {error.colno}" + f" of line {error.lineno}" * (error.lineno != line)
            cause = error.msg.removesuffix(" at")
            if content[: error.pos].rstrip().endswith(",") and content.startswith(
                ("}", "]"), error.pos
            ):
                cause = "a trailing comma before the bracket"
            elif content.startswith(("#", "//"), error.pos):
                cause = "a comment"
            raise LineError(line, f"not JSON: {cause} at {where}") from None
        except (RecursionError, ValueError):
            raise LineError(line, "the JSON is nested too deeply, or has a huge number") from None
        yield line, value


def _skip(content: str, at: int) -> int:
    match = _BETWEEN.match(content, at)
    return match.end() if match else at
