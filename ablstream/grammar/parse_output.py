"""Write analyses as lines of JSON, brackets or ABL, parsing a repeated utterance only once."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from ablstream.align.abl_writer import format_abl
from ablstream.align.hypotheses import Hypotheses
from ablstream.grammar.analysis import Analysis
from ablstream.grammar.bracket_labels import type_of
from ablstream.grammar.parse import Parser
from ablstream.text.batch import Batch
from ablstream.text.sentences import Sentences

_REMEMBERED_BYTES = 48 * 1024 * 1024

Refusal = tuple[int, str]  # a record's place in its batch, and why it was rejected


def _json_lines(analyses: list[Analysis]) -> list[bytes]:
    return list(map(Analysis.to_json, analyses))


def _bracket_lines(analyses: list[Analysis]) -> list[bytes]:
    return [analysis.to_brackets().encode() for analysis in analyses]


def _abl_lines(analyses: list[Analysis]) -> list[bytes]:
    sentences = Sentences.from_words(analysis.tokens for analysis in analyses)
    offsets = np.cumsum([0, *(len(analysis.brackets) for analysis in analyses)])
    rows = [n for each in analyses for i, j, label in each.brackets for n in (i, j, type_of(label))]
    columns = np.array(rows, np.int32).reshape(-1, 3).T
    return format_abl(Hypotheses(sentences, offsets, *columns)).split(b"\n")[:-1]


FORMATS: dict[str, Callable[[list[Analysis]], list[bytes]]] = {
    "json": _json_lines,
    "brackets": _bracket_lines,
    "abl": _abl_lines,
}


def parse_to_lines(
    parser: Parser, batches: Iterable[Batch], format: str
) -> Iterator[tuple[Batch, bytes, list[Refusal]]]:
    """For each batch, a line for each of its records, and the records that were rejected."""
    write = FORMATS[format]
    lines: dict[str, bytes] = {}
    errors: dict[str, str] = {}
    size = 0
    for batch in batches:
        if size > _REMEMBERED_BYTES:
            lines, errors, size = {}, {}, 0
        new = [text for text in dict.fromkeys(batch.texts) if text not in lines]
        # Records that could not be decoded have no text to be known by, so they come after.
        undecoded = [r._replace(record=n) for n, r in enumerate(batch.rejections, len(new))]
        analyses = parser.parse_batch(Batch(new + [""] * len(undecoded), undecoded))
        written = write(analyses)
        lines.update(zip(new, written, strict=False))
        errors.update((text, a.error) for text, a in zip(new, analyses, strict=False) if a.error)
        size += sum(map(len, written)) + sum(map(len, new))

        output = [lines[text] for text in batch.texts]
        refused = (
            [(n, errors[t]) for n, t in enumerate(batch.texts) if t in errors] if errors else []
        )
        for place, rejection in enumerate(batch.rejections, len(new)):
            output[rejection.record] = written[place]
            refused.append((rejection.record, str(analyses[place].error)))
        yield batch, b"\n".join([*output, b""]), sorted(refused)
