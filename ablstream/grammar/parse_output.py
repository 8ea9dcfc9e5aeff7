"""Write analyses as lines of JSON, brackets or ABL, parsing a repeated utterance only once."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ablstream.align.abl_writer import format_abl
from ablstream.grammar.json_lines import json_lines
from ablstream.grammar.parse import Parser, Parses
from ablstream.text.batch import Batch

_REMEMBERED_BYTES = 64 * 1024 * 1024
_BYTES_AN_ENTRY = 150  # what Python adds to a text and its line


class Written(NamedTuple):
    batch: Batch
    lines: str  # one for each record
    errors: list[tuple[int, str]]  # the place of each rejected record, and the cause


def _bracket_lines(parser: Parser, parses: Parses) -> list[str]:
    return [analysis.to_brackets() for analysis in parser.analyses(parses)]


def _abl_lines(parser: Parser, parses: Parses) -> list[str]:
    return format_abl(parses.brackets).decode().split("\n")[:-1]


FORMATS: dict[str, Callable[[Parser, Parses], list[str]]] = {
    "json": json_lines,
    "brackets": _bracket_lines,
    "abl": _abl_lines,
}


def parse_to_lines(parser: Parser, batches: Iterable[Batch], format: str) -> Iterator[Written]:
    lines: dict[str, str] = {}
    errors: dict[str, str] = {}
    size = 0
    for batch in batches:
        if size > _REMEMBERED_BYTES:
            lines, errors, size = {}, {}, 0
        new = [text for text in dict.fromkeys(batch.texts) if text not in lines]
        # Records that could not be decoded have no text to be known by, so they come after.
        undecoded = [r._replace(record=n) for n, r in enumerate(batch.rejections, len(new))]
        parses = parser.parse_to_arrays(Batch(new + [""] * len(undecoded), undecoded))
        written = FORMATS[format](parser, parses)
        lines.update(zip(new, written, strict=False))
        errors.update((new[n], error) for n, error in parses.errors.items() if n < len(new))
        size += sum(map(len, written)) + sum(map(len, new)) + _BYTES_AN_ENTRY * len(new)

        output = [lines[text] for text in batch.texts]
        rejected = [(n, errors[text]) for n, text in enumerate(batch.texts) if text in errors]
        for place, rejection in enumerate(batch.rejections, len(new)):
            output[rejection.record] = written[place]
            rejected.append((rejection.record, parses.errors[place]))
        yield Written(batch, "\n".join([*output, ""]), sorted(rejected))
