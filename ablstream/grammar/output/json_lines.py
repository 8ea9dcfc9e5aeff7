"""A batch's analyses as lines of JSON, with no Python object for a word or a span."""

from collections.abc import Iterable

import msgspec
import numpy as np

from ablstream.arrays import Int32s, Records, kernel
from ablstream.grammar.classes.segmentation import Columns
from ablstream.grammar.output.writing import (
    MOST_LABEL_BYTES,
    MOST_NUMBER_BYTES,
    Bytes,
    Lines,
    count_letters,
    index_lines,
    write_bytes,
    write_label,
    write_line,
    write_number,
)
from ablstream.grammar.slots.merging import Slots
from ablstream.grammar.understanding import GUESSES, NO_INTENT, Understanding
from ablstream.grammar.values.typed import Value
from ablstream.text.batch import Rejection
from ablstream.text.spans import TypedSpans

_MOST_SPAN_BYTES = len('[,,""],') + 2 * MOST_NUMBER_BYTES + MOST_LABEL_BYTES
# Of one line or slot, beside its names and spans: no more than the keys and numbers of both.
_MOST_FIXED_BYTES = len(
    '{"tokens":[],"brackets":[],"phrases":[],"intent":null,"alternatives":[],"score":0.999,'
    '"accepted":false,"slots":[{"class":"x","name":,"text":"","start":,"end":,"value":null}]}'
)

_COMMA, _BACKSLASH, _U = b",\\u"
_ACCEPTED, _REFUSED = b',"accepted":true,"slots":[', b',"accepted":false,"slots":['
_ENCODER = msgspec.json.Encoder(enc_hook=str)  # a text may be of a subclass


def _dumped(items: Iterable[object]) -> Lines:
    return index_lines(_ENCODER.encode_lines(items))


class JsonWriter:
    """Holds the JSON of a snapshot's slot names and intents."""

    def __init__(self, slot_names: list[str | None], intents: dict[str, str | None]) -> None:
        shares = _dumped(thousandths / 1000 for thousandths in range(1001))
        self._names = shares, _dumped(intents), _dumped(intents.values()), _dumped(slot_names)
        longest = (np.diff(starts).max(initial=0) for _, starts in self._names)
        self._most_bytes = _MOST_FIXED_BYTES + int(sum(longest))

    def write(
        self,
        texts: list[str],
        brackets: TypedSpans,
        found: Understanding,
        slots: Slots,
        values: list[Value],
    ) -> Bytes:
        """`slots` count characters of `texts`, and each has one of the `values`."""
        text, words = brackets.sentences.text, brackets.sentences.words
        said = _dumped([*words, *texts, *values])
        size = count_letters(said[1], text) + len(said[0])
        size += _MOST_SPAN_BYTES * (len(brackets) + len(text))
        size += self._most_bytes * ((GUESSES + 1) * len(found.scores) + len(slots.names))
        output = np.empty(size, np.uint8)
        spans = (brackets.offsets, brackets.starts, brackets.ends, brackets.types), found.phrases[:]
        lines, verdicts = (said, *self._names), (*found.verdicts, found.scores)
        return output[: _write(text, lines, spans, verdicts, slots[:], output)]


def with_errors(lines: bytes, rejections: list[Rejection]) -> bytes:
    """The same lines, where those of rejected records say why."""
    parts = lines.split(b"\n")
    for record, reason, detail in rejections:
        error = _ENCODER.encode(f"{reason}: {detail}")
        parts[record] = b'%s,"error":%s}' % (parts[record][:-1], error)
    return b"\n".join(parts)


@kernel
def _write(
    text: Int32s,
    lines: tuple[Lines, ...],
    spans: tuple[Columns, Columns],
    verdicts: tuple[Records, ...],
    slots: tuple[Int32s, ...],
    output: Bytes,
) -> int:
    """Each item of a list is followed by a comma, and the last of those is overwritten."""
    said, shares, ids, names, slot_names = lines
    intents, confidence, accepted, _, _, alternatives, chances, scores = verdicts
    owners, slot_starts, slot_ends, classes, named = slots
    first_value = len(said[1]) - 1 - len(owners)  # the words come first, and then the texts
    at = position = slot = 0
    for sentence in range(len(intents)):
        at = write_bytes(output, at, b'{"tokens":[')
        while text[position]:
            at = write_bytes(output, write_line(output, at, said, text[position]), b",")
            position += 1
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
            at = write_line(output, write_bytes(output, at, b'{"id":'), ids, intents[sentence])
            at = write_line(output, write_bytes(output, at, b',"name":'), names, intents[sentence])
            at = _write_share(output, at, b',"confidence":', shares, confidence[sentence])
            at = write_bytes(output, at, b"}")
        at = write_bytes(output, at, b',"alternatives":[')
        for rank in range(GUESSES):
            other = alternatives[sentence, rank]
            if other != NO_INTENT:
                at = write_line(output, write_bytes(output, at, b'{"name":'), names, other)
                at = _write_share(output, at, b',"confidence":', shares, chances[sentence, rank])
                at = write_bytes(output, at, b"},")
        at -= output[at - 1] == _COMMA
        at = _write_share(output, at, b'],"score":', shares, scores[sentence])
        at = write_bytes(output, at, _ACCEPTED if accepted[sentence] else _REFUSED)

        place, read = said[1][first_value - len(intents) + sentence] + 1, 0  # past the quote
        while slot < len(owners) and owners[slot] == sentence:
            start, end = slot_starts[slot], slot_ends[slot]
            at = write_number(output, write_bytes(output, at, b'{"class":"x'), classes[slot])
            at = write_line(output, write_bytes(output, at, b'","name":'), slot_names, named[slot])
            at = write_bytes(output, at, b',"text":"')
            _, place = _write_letters(output, at, said[0], place, start - read)  # to be overwritten
            at, place = _write_letters(output, at, said[0], place, end - start)
            at = write_number(output, write_bytes(output, at, b'","start":'), start)
            at = write_number(output, write_bytes(output, at, b',"end":'), end)
            at = write_line(output, write_bytes(output, at, b',"value":'), said, first_value + slot)
            at, slot, read = write_bytes(output, at, b"},"), slot + 1, end
        at = write_bytes(output, at - (output[at - 1] == _COMMA), b"]}\n")
    return at


@kernel
def _write_share(output: Bytes, at: int, key: bytes, shares: Lines, share: float) -> int:
    """Three decimals at most, rounded down so that a refused score never shows as the threshold."""
    thousandths = int(min(share, 1) * np.float32(1000)) if share > 0 else 0
    return write_line(output, write_bytes(output, at, key), shares, thousandths)


@kernel
def _write_letters(output: Bytes, at: int, json: Bytes, place: int, count: int) -> tuple[int, int]:
    """Each is an escape or a sequence of UTF-8. Also returns the place after them in `json`."""
    for _ in range(count):
        first = json[np.uint64(place)]
        size = 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)
        if first == _BACKSLASH:
            size = 6 if json[place + 1] == _U else 2
        while size:
            output[np.uint64(at)] = json[np.uint64(place)]
            at, place, size = at + 1, place + 1, size - 1
    return at, place
