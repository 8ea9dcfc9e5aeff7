"""A batch's analyses as lines of JSON, with no Python object for a word or a span."""

from collections.abc import Mapping
from itertools import accumulate

import numpy as np
import orjson

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, kernel
from ablstream.grammar.output.writing import (
    MOST_LABEL_BYTES,
    MOST_NUMBER_BYTES,
    Bytes,
    Codes,
    Strings,
    count_letters,
    write_bytes,
    write_label,
    write_letter,
    write_number,
)
from ablstream.grammar.slots.merging import Slots
from ablstream.grammar.understanding import GUESSES, NO_INTENT, Understanding
from ablstream.text.batch import Rejection
from ablstream.text.spans import TypedSpans

_MOST_ESCAPED_BYTES = len(r"\u001b")
_MOST_SPAN_BYTES = len('[,,""],') + 2 * MOST_NUMBER_BYTES + MOST_LABEL_BYTES
# Of one line or slot, beside its names and spans: no more than the keys and numbers of both.
_MOST_FIXED_BYTES = len(
    '{"tokens":[],"brackets":[],"phrases":[],"intent":null,"alternatives":[],"score":0.999,'
    '"accepted":false,"slots":[{"class":"x","name":,"text":"","start":,"end":,"value":null}]}'
)

_QUOTE, _BACKSLASH, _SPACE, _ZERO, _COMMA = b'"\\ 0,'
_ACCEPTED, _REFUSED = b',"accepted":true,"slots":[', b',"accepted":false,"slots":['

_Columns = tuple[Int64s, Int32s, Int32s, Int32s]


class JsonWriter:
    """Holds the JSON of a snapshot's slot names and intents."""

    def __init__(self, slot_names: list[str | None], intents: dict[str, str | None]) -> None:
        ids = [b'{"id":%s,"name":' % orjson.dumps(label) for label in intents]
        pieces = [*map(orjson.dumps, [*slot_names, *intents.values()]), *ids]
        starts = np.cumsum([0, *map(len, pieces)])
        self._names = np.frombuffer(b"".join(pieces), np.uint8), starts, len(slot_names), len(ids)
        self._most_bytes = _MOST_FIXED_BYTES + max(map(len, pieces), default=0)

    def write(
        self,
        words: Strings,
        texts: Strings,
        brackets: TypedSpans,
        found: Understanding,
        slots: Slots,
        values: Mapping[int, object] | None = None,
    ) -> Bytes:
        """`slots` count characters of `texts`. `values` are by their rows, in order."""
        meant = _dumped(values) if values else _NO_VALUES
        text = brackets.sentences.text
        size = _MOST_ESCAPED_BYTES * (count_letters(words[1], text) + len(texts[0]))
        size += _MOST_SPAN_BYTES * (len(brackets) + len(text))
        size += self._most_bytes * ((GUESSES + 1) * len(found.scores) + len(slots.names))
        output = np.empty(size + len(meant[0]), np.uint8)
        labelled = (brackets.offsets, brackets.starts, brackets.ends, brackets.types)
        spans = labelled, found.phrases[:]
        verdicts = found.verdicts[:], found.scores
        at = _write(text, words, texts, self._names, spans, verdicts, slots[:], meant, output)
        return output[:at]


def _dumped(values: Mapping[int, object]) -> tuple[Bytes, Int64s]:
    """Their JSON, and each one's row and end in it. A last row is no slot's."""
    pieces = list(map(orjson.dumps, values.values()))
    places = [*zip(values, accumulate(map(len, pieces)), strict=True), (-1, 0)]
    return np.frombuffer(b"".join(pieces), np.uint8), np.array(places, np.int64)


_NO_VALUES = _dumped({})


def with_errors(lines: bytes, rejections: list[Rejection]) -> bytes:
    """The same lines, where those of rejected records say why."""
    parts = lines.split(b"\n")
    for record, reason, detail in rejections:
        parts[record] = b'%s,"error":%s}' % (
            parts[record][:-1],
            orjson.dumps(f"{reason}: {detail}"),
        )
    return b"\n".join(parts)


@kernel
def _write(
    text: Int32s,
    words: Strings,
    typed: Strings,
    named: tuple[Bytes, Int64s, int, int],
    spans: tuple[_Columns, _Columns],
    verdicts: tuple[tuple[Int32s, Float32s, Bools, Bools, Int32s, Int32s, Float32s], Float32s],
    slots: tuple[Int64s, Int32s, Int32s, Int32s, Int32s],
    meant: tuple[Bytes, Int64s],
    output: Bytes,
) -> int:
    """Each item of a list is followed by a comma, and the last of those is overwritten."""
    (codes, word_starts), (typed_codes, typed_starts) = words, typed
    names, name_starts, first_intent, intent_count = named
    slot_offsets, slot_starts, slot_ends, slot_classes, slot_names = slots
    (intents, confidence, accepted, _, _, alternatives, chances), scores = verdicts
    values, valued = meant
    at = position = value = 0
    for sentence in range(len(intents)):
        at = write_bytes(output, at, b'{"tokens":[')
        while text[position]:
            word, position = text[position], position + 1
            at = _write_string(output, at, codes, word_starts[word], word_starts[word + 1])
        position += 1

        for part in range(len(spans)):
            offsets, starts, ends, labels = spans[part]
            at -= output[at - 1] == _COMMA
            at = write_bytes(output, at, b'],"phrases":[' if part else b'],"brackets":[')
            for row in range(offsets[sentence], offsets[sentence + 1]):
                at = write_number(output, write_bytes(output, at, b"["), starts[row])
                at = write_number(output, write_bytes(output, at, b","), ends[row])
                label = 2 * labels[row] + 1 if part else labels[row]
                at = write_label(output, write_bytes(output, at, b',"'), label)
                at = write_bytes(output, at, b'"],')

        at = write_bytes(output, at - (output[at - 1] == _COMMA), b'],"intent":')
        if intents[sentence] == NO_INTENT:
            at = write_bytes(output, at, b"null")
        else:
            name = first_intent + intents[sentence]
            label = name + intent_count
            at = write_bytes(output, at, names[name_starts[label] : name_starts[label + 1]])
            at = _write_guess(output, at, names, name_starts, name, confidence[sentence])
        at = write_bytes(output, at, b',"alternatives":[')
        for place in range(GUESSES):
            if alternatives[sentence, place] != NO_INTENT:
                name = first_intent + alternatives[sentence, place]
                at = write_bytes(output, at, b'{"name":')
                at = _write_guess(output, at, names, name_starts, name, chances[sentence, place])
                at = write_bytes(output, at, b",")
        at = write_bytes(output, at - (output[at - 1] == _COMMA), b'],"score":')
        at = _write_share(output, at, scores[sentence])
        at = write_bytes(output, at, _ACCEPTED if accepted[sentence] else _REFUSED)

        first = typed_starts[sentence]
        for row in range(slot_offsets[sentence], slot_offsets[sentence + 1]):
            start, end, name = slot_starts[row], slot_ends[row], slot_names[row]
            at = write_number(output, write_bytes(output, at, b'{"class":"x'), slot_classes[row])
            at = write_bytes(output, at, b'","name":')
            at = write_bytes(output, at, names[name_starts[name] : name_starts[name + 1]])
            at = write_bytes(output, at, b',"text":')
            at = _write_string(output, at, typed_codes, first + start, first + end)
            at = write_number(output, write_bytes(output, at, b'"start":'), start)
            at = write_number(output, write_bytes(output, at, b',"end":'), end)
            at = write_bytes(output, at, b',"value":')
            if valued[value, 0] == row:
                at = write_bytes(output, at, values[valued[value - 1, 1] : valued[value, 1]])
                value += 1
            else:
                at = write_bytes(output, at, b"null")
            at = write_bytes(output, at, b"},")
        at = write_bytes(output, at - (output[at - 1] == _COMMA), b"]}\n")
    return at


@kernel
def _write_guess(
    output: Bytes, at: int, names: Bytes, starts: Int64s, name: int, confidence: float
) -> int:
    """From its name to its end."""
    at = write_bytes(output, at, names[starts[name] : starts[name + 1]])
    at = _write_share(output, write_bytes(output, at, b',"confidence":'), confidence)
    return write_bytes(output, at, b"}")


@kernel
def _write_string(output: Bytes, at: int, codes: Codes, start: int, end: int) -> int:
    """With a comma after it."""
    at = write_bytes(output, at, b'"')
    for code in codes[start:end]:
        if code < _SPACE:
            at = write_bytes(output, at, b"\\u00")
            output[at], output[at + 1] = _ZERO + code // 16, b"0123456789abcdef"[code % 16]
            at += 2
            continue
        if code in (_QUOTE, _BACKSLASH):
            at = write_bytes(output, at, b"\\")
        at = write_letter(output, at, code)
    return write_bytes(output, at, b'",')


@kernel
def _write_share(output: Bytes, at: int, share: float) -> int:
    """Three decimals at most, rounded down so that a refused score never shows as the threshold."""
    rest = np.int64(min(share, 1) * np.float32(1000)) if share > 0 else 0
    at = write_bytes(output, at, b"1." if rest == 1000 else b"0.")
    for _ in range(3):
        rest = rest % 1000 * 10
        output[at], at = _ZERO + rest // 1000, at + 1
        if rest % 1000 == 0:
            break
    return at
