"""The page's files, served from the package."""

import base64
import hashlib
import re
from pathlib import Path

from starlette.responses import FileResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

_INDEX = Path(__file__).parent.parent / "page" / "index.html"

ROUTES = [
    Route("/", lambda _: FileResponse(_INDEX)),
    Mount("/page", StaticFiles(directory=_INDEX.parent)),
]

# An import map must be inline, so the policy allows that one script by its hash.
[_IMPORT_MAP] = re.findall(rb'"importmap">(.*?)</script>', _INDEX.read_bytes())
SECURITY_POLICY = (
    b"default-src 'none'; script-src 'self' 'sha256-%s'; style-src 'self'; img-src 'self'; "
    b"connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
) % base64.b64encode(hashlib.sha256(_IMPORT_MAP).digest())
