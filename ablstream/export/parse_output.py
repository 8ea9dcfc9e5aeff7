"""Write analyses as lines of JSON, brackets or ABL, parsing a repeated utterance only once."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from ablstream.abl.abl_writer import format_abl
from ablstream.grammar.analysis import bracket_line
from ablstream.grammar.json_lines import Parses, json_lines
from ablstream.grammar.parse import Parser
from ablstream.text.batch import Batch

_REMEMBERED_BYTES = 64 * 1024 * 1024
_BYTES_AN_ENTRY = 150  # what Python adds to a text and its line


class Written(NamedTuple):
    batch: Batch
    lines: str  # one for each record
    errors: list[tuple[int, str]]  # the place of each rejected record, and the cause


def _bracket_lines(parses: Parses) -> list[str]:
    spans = parses.brackets
    labels = map(parses.label_of, spans.types.tolist())
    rows = zip(spans.starts.tolist(), spans.ends.tolist(), labels, strict=True)
    sizes = zip(spans.sentences, np.diff(spans.offsets).tolist(), strict=True)
    return [bracket_line(words, list(islice(rows, size))) for words, size in sizes]


def _abl_lines(parses: Parses) -> list[str]:
    return format_abl(parses.brackets).decode().split("\n")[:-1]


FORMATS: dict[str, Callable[[Parses], list[str]]] = {
    "json": json_lines,
    "brackets": _bracket_lines,
    "abl": _abl_lines,
}


def parse_to_lines(
    parser: Parser, batches: Iterable[Batch], format: str, together: int = 1
) -> Iterator[Written]:
    """Parsing several batches `together` is faster, but the first must wait for the last."""
    write, remaining = FORMATS[format], iter(batches)
    lines: dict[str, str] = {}
    errors: dict[str, str] = {}
    size = 0
    while group := list(islice(remaining, together)):
        if size > _REMEMBERED_BYTES:
            lines, errors, size = {}, {}, 0
        distinct = dict.fromkeys(chain.from_iterable(batch.texts for batch in group))
        new = [text for text in distinct if text not in lines]
        parses = parser.parse_to_arrays(Batch(new))
        written = write(parses)
        lines.update(zip(new, written, strict=True))
        errors.update((new[place], error) for place, error in parses.errors.items())
        size += sum(map(len, written)) + sum(map(len, new)) + _BYTES_AN_ENTRY * len(new)

        for batch in group:
            output = [lines[text] for text in batch.texts]
            rejected = {n: errors[text] for n, text in enumerate(batch.texts) if text in errors}
            if batch.rejections:  # these could not be decoded, so no text tells them apart
                parses = parser.parse_to_arrays(Batch([""] * len(output), batch.rejections))
                written = write(parses)
                for place, error in parses.errors.items():
                    output[place], rejected[place] = written[place], error
            yield Written(batch, "\n".join([*output, ""]), sorted(rejected.items()))
