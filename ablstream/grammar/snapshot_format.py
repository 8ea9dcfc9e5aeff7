"""The stored form of a snapshot: one map, in msgpack or JSON. Nothing in it is trusted."""

import codecs
import re
import zlib
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

import msgpack
import msgspec
import orjson

from ablstream.brackets.context import ContextModel
from ablstream.errors import SnapshotError
from ablstream.grammar.intents.assistant import Assistant
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.intents.topics import is_tree
from ablstream.grammar.migration import upgraded
from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.checks import MOST_USES, rules_are_sound
from ablstream.grammar.sequences.model import SequenceModel
from ablstream.grammar.slots.tagger import Tagger
from ablstream.grammar.values.model import Values
from ablstream.limits import MAX_RECORD_WORDS
from ablstream.stored_arrays import require
from ablstream.text.tokenizer import Tokenizer

FORMAT = 3
_MODELS: dict[str, Any] = {
    "context": ContextModel,
    "sequences": SequenceModel,
    "classifier": Classifier,
    "tagger": Tagger,
    "assistant": Assistant,
    "recall": Recall,
    "values": Values,
}

_CHECKSUM_DIGITS = 8  # the last bytes of the msgpack form: CRC-32 of the rest, in hexadecimal
_MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


# An edit leaves most models as they were.
_packed_models: WeakKeyDictionary[Any, msgspec.Raw] = WeakKeyDictionary()


@dataclass
class _Summary:
    version: int
    tokenizer: Tokenizer
    sentences: int
    coverage: float
    uncovered: list[tuple[str, int]]
    examples: list[str]


def encode(snapshot: dict[str, Any]) -> bytes:
    """From a snapshot's fields."""
    summary = {name: snapshot[name] for name in _Summary.__annotations__}
    models = {name: None if snapshot[name] is None else _packed(snapshot[name]) for name in _MODELS}
    plain = {"format": FORMAT, **summary, **vars(snapshot["grammar"]), **models}
    body = msgspec.msgpack.encode(plain | {"checksum": "0" * _CHECKSUM_DIGITS})[:-_CHECKSUM_DIGITS]
    return body + _checksum(body)


def _packed(model: Any) -> msgspec.Raw:
    if model not in _packed_models:
        _packed_models[model] = msgspec.Raw(msgspec.msgpack.encode(model.to_dict()))
    return _packed_models[model]


def decode(content: bytes) -> dict[str, Any]:
    """To a snapshot's fields."""
    text = content.removeprefix(codecs.BOM_UTF8).lstrip()
    is_json = text.startswith(b"{")
    try:
        data = orjson.loads(text) if is_json else msgpack.unpackb(content)
        version = data["format"]
    except (ValueError, TypeError, KeyError, msgpack.UnpackException) as error:
        raise SnapshotError("it is not a whole snapshot in msgpack or UTF-8 JSON") from error
    if version not in range(1, FORMAT + 1):
        raise SnapshotError(
            f"the snapshot has format {version!r:.20}, and this release reads 1 to {FORMAT}"
        )
    require(
        is_json or content[-_CHECKSUM_DIGITS:] == _checksum(content[:-_CHECKSUM_DIGITS]),
        "it fails its checksum",
    )
    try:
        data = upgraded(data)
    except _MALFORMED as error:
        raise _damage("a part of it is missing or of the wrong type") from error
    try:
        summary, grammar = msgspec.convert(data, _Summary), msgspec.convert(data, Grammar)
    except msgspec.ValidationError as error:
        raise _damage(str(error)) from None
    _check(grammar)
    models = {name: _decode_model(name, data.get(name)) for name in _MODELS}
    require(models["context"] is not None, "it has no bracket model")
    require(models["sequences"] is not None, "it has no sequence model")
    _check_intents(grammar, models["classifier"], models["assistant"], models["recall"])
    return vars(summary) | models | {"grammar": grammar}


def _decode_model(name: str, data: Any) -> Any:
    try:
        return None if data is None else _MODELS[name].from_dict(data)
    except _MALFORMED as error:
        raise _damage(f"a part of {name!r} is missing or of the wrong type") from error


def _check(grammar: Grammar) -> None:
    classes = grammar.classes
    require(all(re.fullmatch(r"x[1-9][0-9]{0,7}", label) for label in classes), "a bad class id")
    require(
        all(re.fullmatch(r"i[1-9][0-9]*", label) for label in grammar.intents), "a bad intent id"
    )
    require(all(re.fullmatch(r"t[1-9][0-9]*", label) for label in grammar.topics), "a bad topic id")
    require(is_tree(grammar), "the topics are no tree of the intents")
    require(rules_are_sound(grammar), "a rule or an example is malformed")
    for entry in (*classes.values(), *grammar.slots.values()):
        for member in entry.members:
            words = member.split()
            require(
                0 < len(words) <= MAX_RECORD_WORDS and words == member.split(" "), "a bad member"
            )
        uses = (entry.unknown, *entry.members.values())
        require(min(uses) >= 0 and max(uses) < MOST_USES, "a count is out of range")


def _check_intents(
    grammar: Grammar, classifier: Classifier | None, assistant: Assistant | None, recall: Any
) -> None:
    named = {label for label, intent in grammar.intents.items() if intent.name}
    for model, labels in ((classifier, grammar.intents), (assistant, named), (recall, named)):
        ids = set(model.ids.tolist()) if model else ()
        require(all(f"i{number}" in labels for number in ids), "a model is for other intents")
    features = len(classifier.features) if classifier else 0
    require(not assistant or len(assistant.stream.scales) == features, "the assistant is unsound")


def _checksum(body: bytes) -> bytes:
    return b"%08x" % zlib.crc32(body)


def _damage(fault: str) -> SnapshotError:
    return SnapshotError(f"the snapshot is damaged: {fault}")
