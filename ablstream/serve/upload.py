"""Read a request's body within the limit, and undo its compression and charset."""

import asyncio
import codecs
import zlib
from collections.abc import Callable

from fastapi import HTTPException, Request

from ablstream.errors import InputError
from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.formats.lines import gunzipped
from ablstream.sources.formats.records import BadRecord

_UPLOAD_SECONDS = 300


def _too_large() -> HTTPException:
    return HTTPException(413, f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send it in parts.")


async def read_body(request: Request, reserve: Callable[[int], None] | None = None) -> bytes:
    """The body. `reserve` is told the size of each part as it comes, and may raise."""
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise _too_large()
    parts, size = [], 0
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for part in request.stream():
                size += len(part)
                if size > MAX_BODY_BYTES:
                    raise _too_large()
                if reserve:
                    reserve(len(part))
                parts.append(part)
    except TimeoutError:
        raise HTTPException(408, f"The body took over {_UPLOAD_SECONDS} s to arrive.") from None
    return b"".join(parts)


def gunzip(content: bytes) -> bytes:
    parts, size = [], 0
    try:
        for part in gunzipped(iter([content]), unfinished=False):
            parts.append(part)
            if (size := size + len(part)) > MAX_BODY_BYTES:
                raise _too_large()
    except (InputError, zlib.error):
        raise BadRecord("malformed", "not valid gzip") from None
    return b"".join(parts)


def to_utf8(content: bytes, charset: str | None) -> bytes:
    if charset in (None, "utf-8", "utf8"):
        # Parts of these would pass for lines of text.
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and b"\0" in content:
            raise BadRecord("invalid_utf8", "UTF-16; add '; charset=utf-16' to its Content-Type")
        if content.startswith(b"\x1f\x8b"):
            raise BadRecord("invalid_utf8", "gzip; add the header 'Content-Encoding: gzip'")
        return content
    try:
        return content.decode(charset or "").encode()
    except LookupError:
        raise HTTPException(415, "The charset in Content-Type is unknown.") from None
    except UnicodeError:
        raise BadRecord("invalid_utf8", "not in the charset that its Content-Type names") from None
