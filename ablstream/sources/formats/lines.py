"""Turn raw chunks into blocks of whole UTF-8 lines.

The same lines give the same bytes however they were saved (encoding, BOM, line ends) and however
they arrived in chunks. Empty chunks pass through every step.
"""

import codecs
import re

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES, MAX_RECORD_BYTES
from ablstream.sources.files.chunks import Chunks

HEAD_BYTES = BATCH_BYTES

# A longer line is cut to this: still too large to be accepted, and cheap to hold.
_LONGEST_LINE = MAX_RECORD_BYTES + 1
_OLD_MAC_START = re.compile(rb"[^\r\n]*+\r++[^\r\n]++\r++(?!\n)")

# A lone surrogate stays invalid in UTF-8, so only the line that holds it is rejected.
codecs.register_error("ablstream", lambda error: ("\udcff", error.end))


def in_utf8(chunks: Chunks, encoding: str) -> Chunks:
    if codecs.lookup(encoding).name in ("utf-8", "utf-8-sig"):
        yield from chunks
        return
    decoder = codecs.getincrementaldecoder(encoding)("ablstream")
    try:
        for chunk in chunks:
            if (text := decoder.decode(chunk)) or not chunk:
                yield text.encode(errors="surrogatepass")
        if text := decoder.decode(b"", final=True):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise InputError(f"is not in {encoding} ({error}); see --encoding") from None


def without_marks(chunks: Chunks) -> Chunks:
    """Drop a BOM, and the zeros left by truncating a file under a writer that keeps its offset."""
    start = b""
    for chunk in chunks:
        start = (start + chunk).lstrip(b"\0")
        if not codecs.BOM_UTF8.startswith(start):
            yield start.removeprefix(codecs.BOM_UTF8)
            yield from chunks
        elif not chunk:
            yield b""


def take_head(blocks: Chunks) -> tuple[bytes, bool]:
    """The first blocks, up to a pause, and whether the stream was cut off by that pause."""
    head = b""
    for block in blocks:
        head += block
        if not block or len(head) >= HEAD_BYTES:
            return head, not block
    return head, False


def after(count: int, blocks: Chunks) -> Chunks:
    """All but the first `count` bytes."""
    for block in blocks:
        if len(block) > count or not block:
            yield block[count:]
        count = max(count - len(block), 0)


def up_to(count: int, blocks: Chunks) -> Chunks:
    """The first `count` bytes."""
    for block in blocks:
        yield block[:count]
        if (count := count - len(block)) <= 0:
            return


def whole_lines(chunks: Chunks) -> Chunks:
    """Blocks of lines that end in LF. Only the very last may lack it."""
    rest = b""
    first, old_mac = True, False
    for chunk in chunks:
        if not chunk:
            yield b""
            continue
        data = rest + chunk
        if first and _OLD_MAC_START.match(data):
            old_mac = True
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n")
            if old_mac:  # a CR at the very end may be half of a CRLF
                data = data[:-1].replace(b"\r", b"\n") + data[-1:]
        end = data.rfind(b"\n") + 1
        rest = data[end:]
        if len(rest) > _LONGEST_LINE:
            rest = rest[:_LONGEST_LINE] + rest[-1:]
        if end:
            first = False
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
