"""A published grammar, with all that is needed to use it away from the daemon."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgpack
import orjson

from ablstream.brackets.context import ContextModel
from ablstream.errors import SnapshotError
from ablstream.grammar import snapshot_format
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.classes.segment import Segmenter
from ablstream.grammar.intents.assistant import Assistant
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.intents.recall import Recall
from ablstream.grammar.intents.topics import cut_tree
from ablstream.grammar.model import Grammar
from ablstream.grammar.parse import Parser
from ablstream.grammar.sequences.model import NO_SEQUENCES, SequenceModel
from ablstream.grammar.slots.tagger import Tagger
from ablstream.grammar.values.model import NO_VALUES, Values
from ablstream.text.batch import Batch
from ablstream.text.tokenizer import Tokenizer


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
        return cls(**snapshot_format.decode(content))

    def to_bytes(self) -> bytes:
        return self._packed

    def to_dict(self) -> dict[str, Any]:
        return msgpack.unpackb(self._packed)

    def to_json(self) -> bytes:
        return orjson.dumps(self.to_dict(), option=orjson.OPT_APPEND_NEWLINE)

    def topics(self, count: int | None = None) -> list[dict[str, Any]]:
        """The top level of the tree of intents, or `count` groups of them, commonest first."""
        return cut_tree(self.grammar, count)

    @cached_property
    def parser(self) -> Parser:
        return self.parser_with(Segmenter(self.grammar))

    def parser_with(self, segmenter: Segmenter) -> Parser:
        """For a learner, which has the grammar's segmenter ready."""
        models = self.sequences, self.classifier, self.tagger, self.assistant, self.recall
        return Parser(
            self.tokenizer, self.grammar, self.context, *models, segmenter, self.values or NO_VALUES
        )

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
        return snapshot_format.encode(vars(self))
