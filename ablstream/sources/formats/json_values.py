"""Cut JSON that is not one short record a line (a list, indented objects) into such lines."""

import json
import re
from itertools import chain

from ablstream.errors import InputError
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.formats.fields import LIST_NAMES
from ablstream.sources.formats.lines import Chunks
from ablstream.sources.formats.records import as_text

_TURNS = re.compile(rf'"(?:{"|".join(LIST_NAMES)})"\s*:\s*\[')
_GAP = re.compile(r"[\s,\ufeff]*")
_NEXT_VALUE = re.compile(r"\n(?=[{\[])")
_decode = json.JSONDecoder().raw_decode


def json_lines(chunks: Chunks, unfinished: bool, strict: bool = False) -> Chunks:
    """Each value, or each item of a list, on a line. Memory holds one of them at a time.

    A bad value outside a list is passed on to be rejected alone, unless `strict`.
    """
    held, lines_before, tried = b"", 0, 0
    in_list = skipping = wrapped = False
    for chunk in chain(chunks, [None]):
        held += chunk or b""
        if chunk and len(held) < min(2 * tried, MAX_BODY_BYTES):
            continue  # a long value is not parsed again for each chunk of it
        text, at, values = as_text(held) if len(held) != tried or chunk is None else "", 0, []
        while (at := _GAP.match(text, at).end() if not skipping else at) < len(text):  # type: ignore[union-attr]
            if skipping:
                found = _NEXT_VALUE.search(text, at)
                at, skipping = found.end() if found else len(text) - 1, not found
                if skipping:
                    break
            elif text[at] == "[]"[in_list]:
                at, in_list, skipping, wrapped = at + 1, not in_list, wrapped, False
            else:
                try:
                    start, at = at, _decode(text, at)[1]
                    values.append(text[start:at])
                    continue
                except (ValueError, RecursionError) as error:
                    place = getattr(error, "pos", at)
                    cause = getattr(error, "msg", "too deep or too large").removesuffix(" at")
                if "\n" in text[place:].rstrip() or (chunk is None and not unfinished):
                    if in_list or strict:
                        before = text[: max(at + 1, len(text[:place].rstrip()))]
                        if before.endswith(",") and text.startswith(("}", "]"), place):
                            cause = "a trailing comma"
                        elif text.startswith(("#", "//"), place):
                            cause = "a comment"
                        line = lines_before + before.count("\n") + 1
                        raise InputError(f"is not valid JSON at line {line}: {cause}")
                    values.append(text[at : place + 1])  # rejected alone, like any malformed line
                    skipping = True
                elif len(text) - at < MAX_BODY_BYTES:
                    break
                elif not in_list and (turns := _TURNS.search(text, at)):
                    at, in_list, wrapped = turns.end(), True, True
                else:
                    raise InputError(f"has a JSON value over {MAX_BODY_BYTES >> 20} MiB")
        if text:
            lines_before += text.count("\n", 0, at)
            tried = len(held := text[at:].encode(errors="surrogateescape"))
        if values:
            lines = (value.replace("\n", " ").replace("\r", " ") for value in values)
            yield "\n".join([*lines, ""]).encode(errors="surrogateescape")
        if chunk == b"":
            yield b""
    if in_list and not unfinished:
        raise InputError(f"is not valid JSON at line {lines_before + 1}: its list is not closed")
