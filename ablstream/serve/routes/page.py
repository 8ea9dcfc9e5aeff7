"""The page's files, served from the package."""

import base64
import hashlib
import re
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

_FOLDER = Path(__file__).parent.parent / "page"
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    file.relative_to(_FOLDER).as_posix(): (file.read_bytes(), _MEDIA_TYPES[file.suffix])
    for file in _FOLDER.rglob("*")
    if file.suffix in _MEDIA_TYPES
}

# An import map must be inline, so the policy allows that one script by its hash.
[_IMPORT_MAP] = re.findall(rb'"importmap">(.*?)</script>', _FILES["index.html"][0])
SECURITY_POLICY = (
    b"default-src 'none'; script-src 'self' 'sha256-%s'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
) % base64.b64encode(hashlib.sha256(_IMPORT_MAP).digest())


@router.get("/")
async def index() -> Response:
    return await asset("index.html")


@router.get("/page/{name:path}")
async def asset(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    content, media_type = _FILES[name]
    return Response(content, media_type=media_type)
