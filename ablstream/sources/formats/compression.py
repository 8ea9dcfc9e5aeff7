"""Undo gzip, bzip2, xz and zstd, each known by its first bytes."""

import re
import zlib
from importlib import import_module
from sys import version_info
from typing import Any

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats.lines import Chunks, peek

PACKED = r"(?:\.(?:gz|bz2|xz|zst))"  # how the name of such a file usually ends
_MAGIC = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ)"
    rb"|(?P<zstd>\x28\xb5\x2f\xfd|[P-_]\*M\x18)"
)
_ZSTD = "compression.zstd" if version_info >= (3, 14) else "backports.zstd"
# The modules' `open` cannot go on once it has met the end of a file that is still being written.
_DECOMPRESSORS: dict[Any, Any] = {
    "gzip": lambda: zlib.decompressobj(wbits=31),
    "bzip2": lambda: import_module("bz2").BZ2Decompressor(),
    "xz": lambda: import_module("lzma").LZMADecompressor(),
    "zstd": lambda: import_module(_ZSTD).ZstdDecompressor(),
}

is_compressed = _MAGIC.match


def decompressed(chunks: Chunks, unfinished: bool = False) -> Chunks:
    """An `unfinished` file is still being written, so its stream may stop anywhere."""
    start, chunks = yield from peek(chunks, 10)
    if not (magic := _MAGIC.match(start)):
        yield from chunks
        return
    member = _DECOMPRESSORS[magic.lastgroup]()
    for chunk in chunks:
        if not chunk:
            yield b""
        while not member.eof or (chunk := chunk.lstrip(b"\0")):
            if member.eof:
                member = _DECOMPRESSORS[magic.lastgroup]()
            try:
                data = member.decompress(chunk, BATCH_BYTES)
            except Exception as error:  # each has errors of its own
                raise InputError(f"is a damaged {magic.lastgroup} file ({error})") from None
            chunk = member.unused_data if member.eof else getattr(member, "unconsumed_tail", b"")
            if data:
                yield data
            elif not chunk:
                break
    if not member.eof and not unfinished:
        raise InputError(f"is a {magic.lastgroup} file that was cut short")
