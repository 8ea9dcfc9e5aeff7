"""A batch's analyses as lines of JSON, with no Python object for a word or a span."""

import numpy as np
import orjson

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, kernel
from ablstream.grammar.slots import Slots
from ablstream.grammar.understanding import NO_INTENT, Understanding
from ablstream.grammar.writing import (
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
from ablstream.text.batch import Rejection
from ablstream.text.spans import TypedSpans

_MOST_ESCAPED_BYTES = len(r"\u001b")
_MOST_SPAN_BYTES = len('[,,""],') + 2 * MOST_NUMBER_BYTES + MOST_LABEL_BYTES
_MOST_FIXED_BYTES = 150  # the keys and numbers of one line or slot

_QUOTE, _BACKSLASH, _SPACE, _ZERO, _COMMA = b'"\\ 0,'

_Columns = tuple[Int64s, Int32s, Int32s, Int32s]


class JsonWriter:
    """Holds the JSON of a snapshot's slot names and intents."""

    def __init__(self, slot_names: list[str | None], intents: dict[str, str | None]) -> None:
        heads = [orjson.dumps({"id": label, "name": name})[:-1] for label, name in intents.items()]
        pieces = [*map(orjson.dumps, slot_names), *heads]
        self._names = np.frombuffer(b"".join(pieces), np.uint8), np.cumsum([0, *map(len, pieces)])
        self._first_intent = len(slot_names)
        self._most_bytes = _MOST_FIXED_BYTES + max(map(len, pieces), default=0)

    def write(
        self,
        words: Strings,
        texts: Strings,
        brackets: TypedSpans,
        found: Understanding,
        slots: Slots,
    ) -> Bytes:
        """`slots` count characters of `texts`."""
        text = brackets.sentences.text
        size = _MOST_ESCAPED_BYTES * (count_letters(words.starts, text) + len(texts.codes))
        size += _MOST_SPAN_BYTES * (len(brackets) + len(text))
        size += self._most_bytes * (len(found.intents) + len(slots.names))
        output = np.empty(size, np.uint8)
        size = _write(
            text,
            *words,
            *texts,
            *self._names,
            self._first_intent,
            (brackets.offsets, brackets.starts, brackets.ends, brackets.types),
            (*found.phrases[:3], 2 * found.phrases.classes + 1),
            found.intents,
            found.confidence,
            found.scores,
            found.accepted,
            *slots,
            output,
        )
        return output[:size]


def with_errors(lines: bytes, rejections: list[Rejection]) -> bytes:
    """The same lines, where those of rejected records say why."""
    if not rejections:
        return lines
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
    word_codes: Codes,
    word_starts: Int64s,
    typed: Codes,
    typed_starts: Int64s,
    names: Bytes,
    name_starts: Int64s,
    first_intent: int,
    brackets: _Columns,
    phrases: _Columns,
    intents: Int32s,
    confidence: Float32s,
    scores: Float32s,
    accepted: Bools,
    slot_offsets: Int64s,
    slot_starts: Int32s,
    slot_ends: Int32s,
    slot_classes: Int32s,
    slot_names: Int32s,
    output: Bytes,
) -> int:
    """Each item of a list is followed by a comma, and the last of those is overwritten."""
    at, position = np.int64(0), 0
    for sentence in range(len(intents)):
        at = write_bytes(output, at, b'{"tokens":[')
        while text[position]:
            word, position = text[position], position + 1
            at = _write_string(output, at, word_codes[word_starts[word] : word_starts[word + 1]])
        position += 1
        for part in range(2):
            offsets, starts, ends, labels = phrases if part else brackets
            at -= output[at - 1] == _COMMA
            at = write_bytes(output, at, b'],"phrases":[' if part else b'],"brackets":[')
            for row in range(offsets[sentence], offsets[sentence + 1]):
                at = write_number(output, write_bytes(output, at, b"["), np.int64(starts[row]))
                at = write_number(output, write_bytes(output, at, b","), np.int64(ends[row]))
                at = write_label(output, write_bytes(output, at, b',"'), np.int64(labels[row]))
                at = write_bytes(output, at, b'"],')
        at = write_bytes(output, at - (output[at - 1] == _COMMA), b'],"intent":')
        if intents[sentence] == NO_INTENT:
            at = write_bytes(output, at, b"null")
        else:
            name = first_intent + intents[sentence]
            at = write_bytes(output, at, names[name_starts[name] : name_starts[name + 1]])
            at = _write_share(
                output, write_bytes(output, at, b',"confidence":'), confidence[sentence]
            )
            at = write_bytes(output, at, b"}")
        at = _write_share(output, write_bytes(output, at, b',"score":'), scores[sentence])
        verdict = (
            b',"accepted":true,"slots":[' if accepted[sentence] else b',"accepted":false,"slots":['
        )
        at = write_bytes(output, at, verdict)
        for row in range(slot_offsets[sentence], slot_offsets[sentence + 1]):
            start, end, name = np.int64(slot_starts[row]), np.int64(slot_ends[row]), slot_names[row]
            at = write_number(
                output, write_bytes(output, at, b'{"class":"x'), np.int64(slot_classes[row])
            )
            at = write_bytes(output, at, b'","name":')
            at = write_bytes(output, at, names[name_starts[name] : name_starts[name + 1]])
            at = write_bytes(output, at, b',"text":')
            at = _write_string(
                output, at, typed[typed_starts[sentence] + start : typed_starts[sentence] + end]
            )
            at = write_number(output, write_bytes(output, at, b'"start":'), start)
            at = write_number(output, write_bytes(output, at, b',"end":'), end)
            at = write_bytes(output, at, b"},")
        at = write_bytes(output, at - (output[at - 1] == _COMMA), b"]}\n")
    return at


@kernel
def _write_string(output: Bytes, at: int, codes: Codes) -> int:
    """With a comma after it."""
    at = write_bytes(output, at, b'"')
    for code in codes:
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
