"""Check an answer, and put it in the form that is stored: masked, with the words of its slots."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from ablstream.errors import AblstreamError, InputError
from ablstream.learn.answers import Row, Span
from ablstream.text.admission import admit_phrase
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer, join_words

LONGEST_NAME = 64
# Text that is this short, and holds no lone surrogate, is within every limit on a record.
_SURELY_ADMITTED = re.compile(r"[^\ud800-\udfff]{0,1000}")
_WIDE = re.compile(r"[\U00010000-\U0010ffff]")  # two units of UTF-16, as most emoji are

Located = list[tuple[str, int, int]]


class Wordless(InputError):
    """Such as ":)"."""


class Unplaceable(InputError):
    """Other tools split words otherwise, so their slots may not fit ours."""


def check_answer(given: Mapping[str, Any], tokenizer: Tokenizer, public: bool = False) -> Row:
    """Raises InputError. `public` holds for an answer that does not say."""
    text, intent, slots, is_public = map(given.get, ("text", "intent", "slots", "public"))
    if not isinstance(text, str):
        raise InputError('an answer needs "text", a string')
    if not _SURELY_ADMITTED.fullmatch(text):
        admit_phrase(text, tokenizer, InputError)
    if not (located := tokenizer.locate(text)):
        raise Wordless("the text holds no word")
    if intent is None and slots is None:
        raise InputError('an answer needs "intent", "slots" or both')
    if not isinstance(slots, list | tuple | None):
        raise InputError('"slots" must be a list')
    if not isinstance(is_public, bool | None):
        raise InputError('"public" must be true or false')
    if not all(isinstance(slot, dict) for slot in slots or ()):
        raise InputError("a slot must be an object, in braces")
    marked = list(slots or ())
    if _WIDE.search(text):
        _refuse_utf16(marked, text, located)
    given_as = [(_span(slot, text, located), slot) for slot in marked]
    spans = sorted(span for span, _ in given_as)
    for (_, end, name), (start, _, other) in pairwise(spans):
        if start < end:
            raise Unplaceable(f"the slots {name!r} and {other!r} share a word")

    masked = _masked(text, located, tokenizer)
    places = located if masked == text else tokenizer.locate(masked)
    row: Row = {"text": masked, "words": " ".join(word for word, _, _ in places)}
    if intent is not None:
        row["intent"] = check_name(intent, "intent")
    if slots is not None:
        row["spans"] = list(map(list, spans))
        cut = {span: _cuts(slot, span, text, located) for span, slot in given_as}
        cuts = list(map(cut.__getitem__, spans))
        row["slots"] = [
            {"start": places[start][1] + lead, "end": places[end - 1][2] - trail, "name": name}
            for (start, end, name), (lead, trail) in zip(spans, cuts, strict=True)
        ]
        if any(map(any, cuts)):
            row["cuts"] = cuts
    if is_public or (public and is_public is None):
        row["public"] = True
    return with_slot_texts(row)


def with_slot_texts(row: Row) -> Row:
    """Slots after an emoji get their "text", so that the answer can be taught again."""
    if "slots" not in row or not (wide := _WIDE.search(text := row["text"])):
        return row
    slots = [
        slot | {"text": text[slot["start"] : slot["end"]]} if slot["end"] > wide.start() else slot
        for slot in row["slots"]
    ]
    return row | {"slots": slots}


def spell(words: Sequence[str], tokenizer: Tokenizer) -> str:
    """A text that splits into these words again."""
    if tokenizer.name == "whitespace":
        return " ".join(words)
    # Without the punctuation between them, short numbers may read as a long one and be masked.
    texts = (join_words(words), " ".join(words), "; ".join(words))
    return next((text for text in texts if tokenizer.split(text) == list(words)), texts[0])


def check_name(name: Any, kind: str, error: type[AblstreamError] = InputError) -> str:
    if not (isinstance(name, str) and 0 < len(name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise error(f"the {kind} needs a name of 1 to {LONGEST_NAME} printable characters")
    if re.fullmatch(r"[ixy]\d+", name.strip()):
        raise error(f"{name!r} looks like an id. Give the {kind} a name")
    return name.strip()


def _refuse_utf16(slots: list[dict[str, Any]], text: str, located: Located) -> None:
    """Unless some slot rules that count out, or it marks the same words."""
    units = accumulate((1 + (character > "\uffff") for character in text), initial=0)
    places = {unit: place for place, unit in enumerate(units)}
    try:
        moved = [slot | {key: places[slot[key]] for key in ("start", "end")} for slot in slots]
        spans = [_span(slot, text, located) for slot in moved]
    except (InputError, KeyError, TypeError):
        return
    for slot, other, span in zip(slots, moved, spans, strict=True):
        where = f"the slot {span[2]!r}, from {slot['start']} to {slot['end']},"
        held = text[other["start"] : other["end"]]
        try:
            if _span(slot, text, located) == span or "text" in slot:
                continue
        except InputError:
            raise InputError(
                f"{where} seems to be counted in UTF-16, where an emoji is two. Count characters: "
                f"{held!r} is from {other['start']} to {other['end']}"
            ) from None
        raise InputError(
            f"{where} holds {text[int(slot['start']) : int(slot['end'])]!r}, but {held!r} if it is "
            'counted in UTF-16, where an emoji is two. Count characters, and add the slot\'s "text"'
        )


def _span(fields: dict[str, Any], text: str, located: Located) -> Span:
    start, end = fields.get("start"), fields.get("end")
    name = check_name(fields.get("name"), "slot")
    start, end = (int(n) if isinstance(n, float) and n.is_integer() else n for n in (start, end))
    if type(start) is not int or type(end) is not int:
        raise InputError(f'the slot {name!r} needs "start" and "end", as whole numbers')
    where = f"the slot {name!r}, from {start} to {end},"
    if not 0 <= start < end <= len(text):
        raise InputError(f"{where} is not within the text's {len(text)} characters")
    if fields.get("text", text[start:end]) != text[start:end]:
        raise InputError(f'{where} holds {text[start:end]!r}, which is not its "text"')
    first = bisect_right(located, start, key=lambda word: word[2])
    stop = bisect_left(located, end, key=lambda word: word[1])
    if first >= stop:
        raise Unplaceable(f"{where} holds no word")
    for cut, (_, left, right) in ((start, located[first]), (end, located[stop - 1])):
        # Offsets may be miscounted, unless the slot's text vouches for them.
        if "text" not in fields and left < cut < right and text[cut - 1 : cut + 1].isalpha():
            raise Unplaceable(
                f"{where} splits the word {text[left:right]!r}. "
                "Offsets count characters from 0, and exclude the end"
            )
    return first, stop, name


def _cuts(slot: dict[str, Any], span: Span, text: str, located: Located) -> list[int]:
    """How many characters of its first and its last word the slot leaves out, as in [Mira]'s."""
    (first, left, _), (last, _, right) = located[span[0]], located[span[1] - 1]
    return [
        len(affix) if word not in PLACEHOLDERS and any(map(str.isalnum, affix)) else 0
        for word, affix in (
            (first, text[left : int(slot["start"])]),
            (last, text[int(slot["end"]) : right]),
        )
    ]


def _masked(text: str, located: Located, tokenizer: Tokenizer) -> str:
    masked = text
    for word, start, end in reversed(located):
        if word in PLACEHOLDERS:
            masked = masked[:start] + word + masked[end:]
    words = [word for word, _, _ in located]
    if masked != text and tokenizer.split(masked) != words:
        masked = spell(words, tokenizer)
        if len(tokenizer.split(masked)) != len(words):
            raise InputError("the text has other words once its personal details are masked")
    return masked
