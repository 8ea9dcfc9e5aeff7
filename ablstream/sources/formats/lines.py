"""Turn raw chunks into blocks of whole UTF-8 lines that end in LF.

The same lines give the same bytes however they were saved (gzip, encoding, BOM, line ends) and
however they arrived in chunks. Empty chunks pass through every step.
"""

import codecs
import re
import zlib
from itertools import chain

from ablstream.errors import InputError, SettingsError
from ablstream.limits import BATCH_BYTES, MAX_RECORD_BYTES
from ablstream.sources.files.chunks import Chunks

GZIP_MAGIC = b"\x1f\x8b"
HEAD_BYTES = BATCH_BYTES

# A longer line is cut to this: still too large to be accepted, and cheap to hold.
_LONGEST_LINE = MAX_RECORD_BYTES + 1
_OLD_MAC_START = re.compile(rb"[^\r\n]*+\r++[^\r\n]++\r++(?!\n)")

# A lone surrogate stays invalid in UTF-8, so only the line that holds it is rejected.
codecs.register_error("ablstream", lambda error: ("\udcff", error.end))


def line_blocks(chunks: Chunks, encoding: str, *, unfinished: bool = False) -> Chunks:
    """Blocks of whole lines. Only the last one may lack its LF.

    An `unfinished` file is still being written, so its gzip stream may stop anywhere.
    """
    chunks = _unpacked(chunks, unfinished)
    if not is_utf8(encoding):
        chunks = _transcoded(chunks, encoding)
    return _whole_lines(_without_marks(chunks))


def is_utf8(encoding: str) -> bool:
    try:
        "a".encode(encoding)  # also refuses codecs that are not for text, such as base64
    except (LookupError, UnicodeError):
        raise SettingsError(f"--encoding {encoding} is unknown; try cp1252 or utf-16") from None
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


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


def _unpacked(chunks: Chunks, unfinished: bool) -> Chunks:
    start = b""
    for chunk in chunks:
        start += chunk
        if len(start) >= len(GZIP_MAGIC) or start == b"\n":
            break
        if not chunk:
            yield b""
    chunks = chain([start] if start else [], chunks)
    try:
        yield from gunzipped(chunks, unfinished) if start.startswith(GZIP_MAGIC) else chunks
    except zlib.error as error:
        raise InputError(f"is a damaged gzip file ({error})") from None


def gunzipped(chunks: Chunks, unfinished: bool) -> Chunks:
    # gzip.open cannot go on once it has met the end of a file that is still being written.
    member = zlib.decompressobj(wbits=31)
    for chunk in chunks:
        if not chunk:
            yield b""
        while True:
            if member.eof:
                if not (chunk := chunk.lstrip(b"\0")):
                    break
                member = zlib.decompressobj(wbits=31)
            data = member.decompress(chunk, BATCH_BYTES)
            chunk = member.unused_data if member.eof else member.unconsumed_tail
            if data:
                yield data
            elif not chunk:
                break
    if not member.eof and not unfinished:
        raise InputError("is a gzip file that was cut short")


def _transcoded(chunks: Chunks, encoding: str) -> Chunks:
    decoder = codecs.getincrementaldecoder(encoding)("ablstream")
    try:
        for chunk in chunks:
            if (text := decoder.decode(chunk)) or not chunk:
                yield text.encode(errors="surrogatepass")
        if text := decoder.decode(b"", final=True):
            yield text.encode(errors="surrogatepass")
    except UnicodeError as error:
        raise InputError(f"is not in {encoding} ({error}); see --encoding") from None


def _without_marks(chunks: Chunks) -> Chunks:
    """Drop a BOM, and the zeros left by truncating a file under a writer that keeps its offset."""
    start, zeros = b"", b""
    for chunk in chunks:
        zeros = zeros or chunk[:1].strip(bytes(range(1, 256)))
        start = (start + chunk).lstrip(b"\0")
        if not codecs.BOM_UTF8.startswith(start):
            yield start.removeprefix(codecs.BOM_UTF8)
            yield from chunks
            return
        if not chunk:
            yield b""
    if rest := zeros + start.removeprefix(codecs.BOM_UTF8):
        yield rest


def _whole_lines(chunks: Chunks) -> Chunks:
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
