"""Who may ask for what: the tokens, and the Origin and Host rules."""

import hmac
import ipaddress
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from fastapi import Response

from ablstream.config import Settings
from ablstream.errors import DaemonError
from ablstream.serve.listener import Listener
from ablstream.serve.replies import refusal

Role = Literal["read", "feed", "edit", "owner"]

RASA_PATH = "/model/parse"  # its token may be in the body, so its route checks that

_EDITORS: tuple[Role, ...] = ("read", "edit", "owner")  # the commands that edit need these too
_GETS: dict[str, tuple[Role, ...]] = {
    # These hold no data. The page is among them because it is where a person enters a token.
    **dict.fromkeys(["/", "/healthz", "/readyz", "/openapi.json"], ()),
    **dict.fromkeys(["/v1/suggestions", "/v1/answers", "/v1/skips"], ("owner", "edit")),
    **dict.fromkeys(["/v1/accuracy", "/v1/estimate"], _EDITORS),
    **dict.fromkeys(["/v1/members", "/v1/hold", "/v1/values"], _EDITORS),
}
_POSTS: dict[str, Role] = {
    "/v1/sentences": "feed",
    **dict.fromkeys(["/v1/parse", "/v1/test", RASA_PATH], "read"),
}
_WITHDRAW = "/v1/answers/withdraw"
_TEACHING = {"/v1/answers", _WITHDRAW, "/v1/skips", "/v1/skips/withdraw"} | {
    f"/v1/edits/{verb}"
    for verb in ("name", "unname", "rename", "set_values", "set_type", "remove_values")
}
_FOR_THE_OWNER = (
    "Stored utterances and answers are private, so this needs the edit token or the one that "
    "`ablstream page` prints, sent as 'Authorization: Bearer TOKEN'."
)


def roles_for(method: str, path: str) -> tuple[Role, ...]:
    """The tokens that open a request. It needs none unless the first of them is set.

    Whatever is not known to be harmless is an edit.
    """
    if method == "GET":
        return () if path.startswith("/page/") else _GETS.get(path, ("read",))
    return ("edit", "owner") if path in _TEACHING else (_POSTS.get(path, "edit"),)


class Access:
    def __init__(self, settings: Settings, listener: Listener, owner_token: str = "") -> None:
        """A replica has no owner, and nothing to feed or edit."""
        given = {"read": settings.read_token}
        if owner_token:
            given |= {"feed": settings.feed_token, "edit": settings.edit_token}
            given["owner"] = owner_token
        # HTTP drops the blanks around a header, and a token read from a file ends in one.
        self._tokens = {
            role: token.strip().encode() for role, token in given.items() if token and token.strip()
        }
        self.guarded = list(self._tokens)
        self._listener = listener
        if listener.is_loopback:
            return
        missing = [f"ABLSTREAM_{role.upper()}_TOKEN" for role in given if role not in self._tokens]
        exposed = f"{settings.listen} can be reached from other machines"
        if missing:
            raise DaemonError(f"{exposed}, so it needs tokens. Set {', '.join(missing)}.")
        if len(set(self._tokens.values())) < len(self._tokens):
            raise DaemonError(f"{exposed}, so the read, feed and edit tokens must all differ.")

    def refuse(self, method: str, path: str, headers: Mapping[bytes, bytes]) -> Response | None:
        """The refusal that a request gets, if any."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if self._listener.is_loopback and host and not _is_local(host, self._listener.host):
            return refusal(403, "A daemon on loopback answers only to a loopback Host.")
        origin = headers.get(b"origin")
        own_origins = (f"http://{host}", f"https://{host}")
        if origin is not None and origin.decode("latin-1").lower() not in own_origins:
            return refusal(403, "Requests from a foreign Origin are refused.")

        roles = roles_for(method, path)
        if path == _WITHDRAW and "edit" not in self._tokens:
            roles = ("owner",)  # its reply tells whether a text was taught
        return None if path == RASA_PATH else self.refuse_token(roles, bearer_token(headers))

    def refuse_token(self, roles: tuple[Role, ...], offered: bytes) -> Response | None:
        if not roles or (role := roles[0]) not in self._tokens:
            return None
        held = [name for name, token in self._tokens.items() if hmac.compare_digest(offered, token)]
        if set(roles).intersection(held):
            return None
        challenge = {"WWW-Authenticate": f'Bearer realm="{role}"'}
        if role == "owner":
            return refusal(403 if held else 401, _FOR_THE_OWNER, challenge)
        if held:
            return refusal(403, f"This needs the {role} token, not the {held[0]} token.", challenge)
        cause = "That token is wrong. " if offered else ""
        advice = f"This needs the {role} token, sent as 'Authorization: Bearer TOKEN'."
        return refusal(401, cause + advice, challenge)


def bearer_token(headers: Mapping[bytes, bytes]) -> bytes:
    scheme, _, offered = headers.get(b"authorization", b"").partition(b" ")
    return offered.strip() if scheme.lower() == b"bearer" else b""


@lru_cache(maxsize=64)
def _is_local(host: str, own_name: str) -> bool:
    """Any port will do: a tunnel changes it, and DNS rebinding depends on the name."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", own_name) or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
