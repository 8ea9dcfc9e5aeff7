"""A published grammar, with all that is needed to use it away from the daemon.

It is stored as one map, in msgpack or JSON. Nothing in that is trusted.
"""

import codecs
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self
from weakref import WeakKeyDictionary

import msgspec
import orjson

from ablstream.brackets.context import ContextModel
from ablstream.errors import SnapshotError
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.checks import check_grammar
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.intents.assistant import Assistant
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.intents.topics import cut_tree
from ablstream.grammar.migration import upgraded
from ablstream.grammar.model import Grammar
from ablstream.grammar.parse import Parser
from ablstream.grammar.sequences.model import NO_SEQUENCES, SequenceModel
from ablstream.grammar.slots.tagger import Tagger
from ablstream.grammar.values.model import Values
from ablstream.stored_arrays import reading, require
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer

FORMAT = 3
_SUMMARY = ("version", "tokenizer", "sentences", "coverage", "uncovered", "examples")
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
_UNREADABLE = (KeyError, MemoryError, RecursionError, TypeError, ValueError, msgspec.DecodeError)

# An edit leaves most models as they were.
_packed_models: WeakKeyDictionary[Any, msgspec.Raw] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, repr=False)
class Snapshot:
    """Holds only public words and phrases, and no clock time: equal input gives equal bytes."""

    version: int
    tokenizer: Tokenizer
    sentences: int  # that it was learned from, repeats included
    grammar: Grammar
    context: ContextModel
    coverage: float = 0.0  # the share of those that are familiar, by their score
    uncovered: list[tuple[str, int]] = field(default_factory=list)  # the commonest of the rest
    examples: list[str] = field(default_factory=list)  # common utterances, bracketed
    sequences: SequenceModel = NO_SEQUENCES
    classifier: Classifier | None = None  # once there is a stream
    tagger: Tagger | None = None  # once slots have been taught
    assistant: Assistant | None = None  # once an intent has a name
    recall: Recall | None = None  # once one has been taught
    values: Values | None = None  # once a slot has a catalogue or a type

    def __repr__(self) -> str:
        sizes = f"{len(self.grammar.intents)} intents and {len(self.grammar.classes)} classes"
        return f"<Snapshot {self.version}: {sizes} from {self.sentences:,} sentences>"

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """From a msgpack or JSON file."""
        try:
            return cls.from_bytes(Path(path).read_bytes())
        except (SnapshotError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise SnapshotError(f"Cannot load {path}: {cause}") from error

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with reading("a part of it"):
            data = upgraded(_unpack(content))
            fields: dict[str, Any] = {"grammar": msgspec.convert(data, Grammar)}
        for name in _SUMMARY:
            with reading(name):
                fields[name] = msgspec.convert(data[name], cls.__annotations__[name])
        for name, model in _MODELS.items():
            with reading(name):
                fields[name] = None if data.get(name) is None else model.from_dict(data[name])
        snapshot = cls(**fields)
        snapshot._check()
        return snapshot

    def to_bytes(self) -> bytes:
        return self._packed

    def to_dict(self) -> dict[str, Any]:
        return msgspec.msgpack.decode(self._packed)

    def to_json(self) -> bytes:
        return orjson.dumps(self.to_dict(), option=orjson.OPT_APPEND_NEWLINE)

    def topics(self, count: int | None = None) -> list[dict[str, Any]]:
        """The top level of the tree of intents, or `count` groups of them, commonest first."""
        return cut_tree(self.grammar, count)

    @cached_property
    def parser(self) -> Parser:
        return Parser(self, Segmenter(self.grammar))

    def parse(
        self,
        text: str,
        intents: str | Collection[str] | None = None,
        expect: str | None = None,
        now: str | datetime | None = None,
    ) -> Analysis:
        """See `Parser.given` for the dialog's state. For many texts, `parser.parse` is faster."""
        parser = self.parser.given(intents, expect, now)
        return Analysis.from_json(parser.write_json(Batch([text])).lines[:-1])

    @cached_property
    def _packed(self) -> bytes:
        summary = {name: getattr(self, name) for name in _SUMMARY}
        models = {name: _pack_model(getattr(self, name)) for name in _MODELS}
        plain = {"format": FORMAT, **summary, **vars(self.grammar), **models}
        body = msgspec.msgpack.encode(plain | {"checksum": "0" * _CHECKSUM_DIGITS})
        return body[:-_CHECKSUM_DIGITS] + _checksum(body)

    def _check(self) -> None:
        check_grammar(self.grammar)
        require(self.context and self.sequences, "it lacks its bracket model or sequence model")
        intents, classifier, assistant = self.grammar.intents, self.classifier, self.assistant
        named = {label for label, intent in intents.items() if intent.name}
        for model, labels in ((classifier, intents), (assistant, named), (self.recall, named)):
            ids = set(model.ids.tolist()) if model else ()
            require(all(f"i{number}" in labels for number in ids), "a model is for other intents")
        size = len(classifier.features) if classifier else 0
        require(not assistant or len(assistant.stream.scales) == size, "the assistant is unsound")


def _pack_model(model: Any) -> msgspec.Raw | None:
    if model and model not in _packed_models:
        _packed_models[model] = msgspec.Raw(msgspec.msgpack.encode(model.to_dict()))
    return model and _packed_models[model]


def _unpack(content: bytes) -> dict[str, Any]:
    text = content.removeprefix(codecs.BOM_UTF8).lstrip()
    is_json = text.startswith(b"{")
    try:
        data = orjson.loads(text) if is_json else msgspec.msgpack.decode(content)
        version = data["format"]
    except _UNREADABLE as error:
        raise SnapshotError("it is not a whole snapshot in msgpack or UTF-8 JSON") from error
    if version not in range(1, FORMAT + 1):
        raise SnapshotError(
            f"the snapshot has format {version!r:.20}, and this release reads 1 to {FORMAT}"
        )
    require(is_json or content.endswith(_checksum(content)), "it fails its checksum")
    return data


def _checksum(content: bytes) -> bytes:
    return b"%08x" % zlib.crc32(content[:-_CHECKSUM_DIGITS])
