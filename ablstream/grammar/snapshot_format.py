"""The stored form of a snapshot: one map, in msgpack or JSON. Nothing in it is trusted."""

import codecs
import re
import zlib
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import msgpack
import orjson
from pydantic import TypeAdapter, ValidationError

from ablstream.brackets.context import ContextModel
from ablstream.errors import SnapshotError
from ablstream.grammar.model import Grammar, Graph, Intent, PhraseClass, Template
from ablstream.limits import MAX_RECORD_WORDS
from ablstream.text.tokenizer import Tokenizer

FORMAT = 1

_CHECKSUM_DIGITS = 8  # the last bytes of the msgpack form: CRC-32 of the rest, in hexadecimal
_MOST_USES = 2**63


@dataclass
class _Stored:
    version: int
    tokenizer: Tokenizer
    sentences: int
    coverage: float
    classes: dict[str, PhraseClass]
    graph: Graph
    templates: list[Template]
    uncovered: list[tuple[str, int]]
    examples: list[str]
    reading: dict[str, Any]
    context: dict[str, Any]
    intents: dict[str, Intent] = field(default_factory=dict)


def encode(snapshot: dict[str, Any]) -> bytes:
    """From a snapshot's fields."""
    fields = snapshot | vars(snapshot["grammar"]) | {"context": snapshot["context"].to_dict()}
    stored = {name: fields[name] for name in _Stored.__annotations__}
    blank = {"format": FORMAT, **stored, "checksum": "0" * _CHECKSUM_DIGITS}
    body = msgpack.packb(blank, default=vars)[:-_CHECKSUM_DIGITS]
    return body + _checksum(body)


def decode(content: bytes) -> dict[str, Any]:
    """To a snapshot's fields."""
    text = content.removeprefix(codecs.BOM_UTF8).lstrip()
    is_json = text.startswith(b"{")
    try:
        data = orjson.loads(text) if is_json else msgpack.unpackb(content)
        version = data["format"]
    except (ValueError, TypeError, KeyError, msgpack.UnpackException) as error:
        raise SnapshotError("it is not a whole snapshot in msgpack or UTF-8 JSON") from error
    if version != FORMAT:
        raise SnapshotError(
            f"the snapshot has format {version!r:.20}, and this release reads format {FORMAT}"
        )
    _require(
        is_json or content[-_CHECKSUM_DIGITS:] == _checksum(content[:-_CHECKSUM_DIGITS]),
        "it fails its checksum",
    )
    try:
        fields = vars(_reader().validate_python(data))
    except ValidationError as error:
        fault = error.errors()[0]
        raise _damage(f"in {fault['loc'][0]!r}, {fault['msg'].lower()}") from None
    grammar = Grammar(**{name: fields.pop(name) for name in Grammar.__annotations__})
    _check(grammar)
    return fields | {"grammar": grammar, "context": ContextModel.from_dict(fields["context"])}


@cache
def _reader() -> TypeAdapter[_Stored]:
    return TypeAdapter(_Stored)


def _check(grammar: Grammar) -> None:
    classes, graph = grammar.classes, grammar.graph
    _require(all(re.fullmatch(r"x[1-9][0-9]{0,7}", label) for label in classes), "a bad class id")
    for entry in classes.values():
        for member in entry.members:
            words = member.split()
            _require(
                0 < len(words) <= MAX_RECORD_WORDS and words == member.split(" "), "a bad member"
            )
        uses = (entry.unknown, *entry.members.values())
        _require(min(uses) >= 0 and max(uses) < _MOST_USES, "a count is out of range")
    _require(all(0 <= t.uses < _MOST_USES for t in grammar.templates), "a count is out of range")
    labels = {arc.label for arc in graph.arcs}.union(*(t.classes for t in grammar.templates))
    _require(labels <= classes.keys(), "an arc or a template reads a class that is missing")
    states = {graph.start, *(state for state, _ in graph.finals)}
    states.update((arc.source for arc in graph.arcs), (arc.target for arc in graph.arcs))
    _require(min(states) >= 0 and max(states) < 4 * len(states) + 4096, "a state is out of range")
    weights = [arc.weight for arc in graph.arcs] + [weight for _, weight in graph.finals]
    _require(all(0 <= weight <= 1 for weight in weights), "a weight is not a probability")


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise _damage(fault)


def _damage(fault: str) -> SnapshotError:
    return SnapshotError(f"the snapshot is damaged: {fault}")
