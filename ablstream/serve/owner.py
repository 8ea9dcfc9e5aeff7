"""The token by which someone who can read the state folder shows that to its daemon."""

import secrets
from pathlib import Path

TOKEN_FILE = "owner-token"


def owner_token(state: Path) -> str | None:
    """None if no daemon has run on this state."""
    file = state / TOKEN_FILE
    return (file.exists() and file.read_text().strip()) or None


def keep_owner_token(state: Path | None) -> str:
    """The token is made once, so that an open page goes on working after a restart."""
    if state and (kept := owner_token(state)):
        return kept
    token = secrets.token_urlsafe(24)
    if state:
        (state / TOKEN_FILE).touch(0o600)
        (state / TOKEN_FILE).write_text(token)
    return token
