"""Requests to a daemon, with retries and with errors that name their cause."""

import time
from typing import Any

import httpx

from ablstream.errors import DaemonError, NoSnapshotError

_BUSY = (429, 502, 503, 504)
_LONGEST_PAUSE = 2.0


class Connection:
    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        try:
            parsed = httpx.URL(url if "://" in url else f"http://{url}")
        except httpx.InvalidURL:
            parsed = httpx.URL()
        if parsed.scheme not in ("http", "https") or not parsed.host:
            raise DaemonError("A daemon's address looks like http://127.0.0.1:8642")
        prefix, _, version = parsed.path.rstrip("/").partition("/v1/snapshots")
        self.version = version.strip("/") or "latest"
        base = parsed.copy_with(path=prefix, query=None, fragment=None)
        self.url = str(base.copy_with(userinfo=b"")).rstrip("/")
        self.file = str(parsed) if parsed.path.endswith((".json", ".msgpack")) else None
        self.timeout = timeout
        token = (token or "").strip() if not self.file else ""  # any web server is not to have it
        if not token.isprintable():
            raise DaemonError("The token holds a control character.")
        self.http = httpx.Client(
            base_url=base,
            headers={b"Authorization": f"Bearer {token}".encode()} if token else None,
            # Certificates take longer to load than a local request does.
            verify=parsed.scheme == "https",
            # A proxy named in the environment has no way to this machine's daemon.
            trust_env=parsed.host not in ("localhost", "127.0.0.1", "::1"),
        )

    def request(
        self,
        method: str,
        path: str,
        *,
        retry_for: float = 0.0,
        takes: float | None = 0.0,
        missing: str = "",
        **options: Any,
    ) -> httpx.Response:
        """Send a request that the daemon may spend `takes` seconds on (None: any time).

        While the daemon is busy or away, send it again for `retry_for` seconds. A refusal raises
        DaemonError, or NoSnapshotError if it is a daemon's 404 and `missing` says what that means.
        """
        timeout = httpx.Timeout(self.timeout, read=None if takes is None else self.timeout + takes)
        deadline, pause = time.monotonic() + retry_for, 0.05
        if query := options.get("params"):
            options["params"] = {name: value for name, value in query.items() if value is not None}
        while True:
            try:
                response = self.http.request(method, path, timeout=timeout, **options)
            except httpx.HTTPError as error:
                cause = str(error) or type(error).__name__
                failure = f"Cannot reach the daemon at {self.url}: {cause}"
            else:
                if response.status_code in (200, 304):
                    return response
                cause = _cause_of(response)
                if response.status_code == 404 and cause and missing:
                    raise NoSnapshotError(f"The daemon at {self.url} has {missing}.")
                cause = cause or f"{response.reason_phrase}. Is it an ablstream daemon?"
                failure = f"{self.url} answered {response.status_code}: {cause}"
                if response.status_code not in _BUSY:
                    raise DaemonError(failure)
            if time.monotonic() + pause > deadline:
                raise DaemonError(failure)
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def ask(self, method: str, path: str, **options: Any) -> Any:
        """The JSON answer to a request."""
        response = self.request(method, path, **options)
        try:
            return response.json()
        except ValueError:
            raise DaemonError(f"{self.url} does not answer like an ablstream daemon.") from None


def _cause_of(refusal: httpx.Response) -> str:
    try:
        return refusal.json()["error"]
    except (ValueError, LookupError, TypeError):
        return ""
