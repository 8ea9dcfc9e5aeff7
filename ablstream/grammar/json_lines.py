"""A batch's analyses as lines of JSON.

Each distinct word, number and label is written once, and the lines are joined from those pieces.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from ablstream.arrays import Int32s, Int64s
from ablstream.grammar.understanding import Understanding
from ablstream.text.spans import TypedSpans

Pieces = NDArray[np.object_]


@dataclass(frozen=True, eq=False)
class Parses:
    """A batch's analyses as flat arrays, with no object for a single one."""

    texts: list[str]
    brackets: TypedSpans
    phrases: TypedSpans
    slots: TypedSpans  # these count characters
    slot_name_of: Int32s  # for each slot, an index into `slot_names`
    understanding: Understanding
    errors: dict[int, str]  # by place in `texts`
    label_of: Callable[[int], str]
    slot_names: list[str | None]
    intents: list[tuple[str, str | None]]  # the id and name of each

    def slot_texts(self) -> list[str]:
        columns = (
            self.slots.for_each_row(np.arange(len(self.texts))),
            self.slots.starts,
            self.slots.ends,
        )
        rows = zip(*(column.tolist() for column in columns), strict=True)
        return [self.texts[place][start:end] for place, start, end in rows]


def json_lines(parses: Parses) -> list[str]:
    sentences, slots = parses.phrases.sentences, parses.slots
    words = _pieces(f"{word}," for word in _quoted(sentences.words))[sentences.text]
    kinds, kind_of = np.unique(slots.types, return_inverse=True)
    heads = _pieces(f'{{"class":"{label}",' for label in map(parses.label_of, kinds.tolist()))
    names = _pieces(f'"name":{_json(name)},"text":' for name in parses.slot_names)
    found = parses.understanding
    intents = [
        f'{{"id":"{parses.intents[n][0]}","name":{_json(parses.intents[n][1])},'
        f'"confidence":{round(confidence, 3)}}}'
        if n >= 0
        else "null"
        for n, confidence in zip(found.intents.tolist(), found.confidence.tolist(), strict=True)
    ]
    values = _pieces(_quoted(parses.slot_texts()))
    starts, ends = _numbers(',"start":%d', slots.starts), _numbers(',"end":%d},', slots.ends)
    errors = [""] * len(sentences)
    for place, error in parses.errors.items():
        errors[place] = f',"error":{_json(error)}'
    return [
        f'{{"tokens":[{tokens}],"brackets":[{brackets}],"phrases":[{phrases}],'
        f'"intent":{intent},"score":{round(score, 3)},'
        f'"accepted":{"true" if accepted else "false"},"slots":[{found}]{error}}}'
        for tokens, brackets, phrases, intent, score, accepted, found, error in zip(
            _split(words, sentences.starts[1:] - 1),
            _span_lists(parses, parses.brackets),
            _span_lists(parses, parses.phrases),
            intents,
            found.scores.tolist(),
            found.accepted.tolist(),
            _lists(slots.offsets, heads[kind_of], names[parses.slot_name_of], values, starts, ends),
            errors,
            strict=True,
        )
    ]


def _span_lists(parses: Parses, spans: TypedSpans) -> list[str]:
    types, type_of = np.unique(spans.types, return_inverse=True)
    labels = _pieces([f'"{label}"],' for label in map(parses.label_of, types.tolist())])
    starts, ends = _numbers("[%d,", spans.starts), _numbers("%d,", spans.ends)
    return _lists(spans.offsets, starts, ends, labels[type_of])


def _lists(offsets: Int64s, *columns: Pieces) -> list[str]:
    """The inside of each sentence's list, from rows whose last piece ends with a comma."""
    sentences, width = len(offsets) - 1, len(columns)
    pieces = np.empty(offsets[-1] * width + sentences, object)
    places = np.arange(offsets[-1]) * width + np.repeat(np.arange(sentences), np.diff(offsets))
    for shift, column in enumerate(columns):
        pieces[places + shift] = column
    return _split(pieces, offsets[1:] * width + np.arange(sentences))


def _split(pieces: Pieces, ends: Int64s) -> list[str]:
    """Join the pieces before each of `ends`, without their last comma."""
    pieces[ends] = "\n"
    pieces[ends[np.diff(ends, prepend=-1) == 1]] = ",\n"
    return "".join(pieces.tolist()).split(",\n")[:-1]


def _quoted(strings: list[str]) -> list[str]:
    """Each as a JSON string, in one call: an indented list has one on each line."""
    lines = orjson.dumps([None, *strings, None], option=orjson.OPT_INDENT_2).decode()
    return lines.split(",\n  ")[1:-1]


def _numbers(form: str, numbers: NDArray[Any]) -> Pieces:
    return _pieces(form % number for number in range(numbers.max(initial=0) + 1))[numbers]


def _pieces(strings: Iterable[str]) -> Pieces:
    return np.fromiter(strings, object)


def _json(value: str | None) -> str:
    return orjson.dumps(value).decode()
