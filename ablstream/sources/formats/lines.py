"""Turn raw chunks into blocks of whole UTF-8 lines. An empty chunk is a pause, and passes through.

The same lines give the same bytes however they were saved (encoding, BOM, line ends) and however
they arrived in chunks.
"""

import codecs
import re
from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain
from typing import Any

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES, MAX_RECORD_BYTES

Chunks = Iterator[bytes]

# A longer line is cut to this: still too large to be accepted, and cheap to hold.
_LONGEST_LINE = MAX_RECORD_BYTES + 1
_OLD_MAC_START = re.compile(rb"[^\r\n]*+\r++[^\r\n]++\r++(?!\n)")

# A lone surrogate stays invalid in UTF-8, so only the line that holds it is rejected.
codecs.register_error("ablstream", lambda error: ("\udcff", error.end))


def chunks_of(file: Any) -> Chunks:
    file.seek(0)
    return iter(partial(file.read, BATCH_BYTES), b"")


def peek(
    chunks: Chunks, size: int = 512, is_text: bool = False
) -> Generator[bytes, None, tuple[bytes, Chunks]]:
    """Returns a line, a JSON value or `size` bytes at least, and the chunks with those put back."""
    start = b""
    for chunk in chunks:
        start += chunk
        if is_text:  # truncating a file under a writer that keeps its offset leaves zeros
            start = start.lstrip(b"\0").removeprefix(codecs.BOM_UTF8)
        if len(start) >= size or re.search(rb"\S[^\n]*\n|[\]}]\0*\Z", start):
            break
        if not chunk:
            yield b""
    return start, chain([start] if start else [], chunks)


def in_utf8(chunks: Chunks, encoding: str) -> Chunks:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("ablstream")
    try:
        for chunk in chain(chunks, [None]):
            if (text := decoder.decode(chunk or b"", final=chunk is None)) or chunk == b"":
                yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise InputError(f"is not in {encoding} ({error}); see --encoding") from None


def take_head(blocks: Chunks) -> tuple[bytes, bool]:
    """A batch of the first blocks, and whether a pause cut it short."""
    head = b""
    for block in blocks:
        head += block
        if not block or len(head) >= BATCH_BYTES:
            return head, not block
    return head, False


def after(count: int, blocks: Chunks) -> Chunks:
    """All but the first `count` bytes."""
    for block in blocks:
        if len(block) > count or not block:
            yield block[count:]
        count = max(count - len(block), 0)


def whole_lines(chunks: Chunks) -> Chunks:
    """Blocks of lines that end in LF. Only the very last may lack it."""
    rest, first, old_mac = b"", True, False
    for chunk in chunks:
        data = rest + chunk
        old_mac = old_mac or bool(first and _OLD_MAC_START.match(data))
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
            if old_mac:  # a CR at the very end may be half of a CRLF
                data = data[:-1].replace(b"\r", b"\n") + data[-1:]
        end = data.rfind(b"\n") + 1
        rest, first = data[end:], first and not end
        if len(rest) > _LONGEST_LINE:
            rest = rest[:_LONGEST_LINE] + rest[-1:]
        if end or not chunk:
            yield _shortened(data[:end])
    if rest:
        yield rest.removesuffix(b"\r")[:_LONGEST_LINE] or b"\n"


def _shortened(block: bytes) -> bytes:
    start = 0
    while len(block) - start > _LONGEST_LINE:
        limit = start + _LONGEST_LINE
        if (end := block.rfind(b"\n", start, limit)) < 0:
            block, end = block[:limit] + block[block.index(b"\n", limit) :], limit
        start = end + 1
    return block
