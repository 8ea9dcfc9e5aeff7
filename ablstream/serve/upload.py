"""A request's body within the limit, also once it is unpacked."""

from fastapi import HTTPException, Request

from ablstream.limits import MAX_BODY_BYTES
from ablstream.sources.formats.compression import decompressed


async def read_body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    content = bytearray()
    async for part in request.stream():
        content += part
        _check_size(len(content))
    return bytes(content)


def unpack(packed: bytes) -> bytes:
    content = bytearray()
    for part in decompressed(iter([packed])):
        content += part
        _check_size(len(content))
    return bytes(content)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"The body is over {MAX_BODY_BYTES >> 20} MiB. Send it in parts.")
