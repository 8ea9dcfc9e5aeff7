"""Reach the state that a command changes, whether or not a daemon is running on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ablstream.cli.options import Command, require_state, settings_options
from ablstream.cli.progress import progress
from ablstream.cli.terminal import printable
from ablstream.config import Settings
from ablstream.errors import StateInUseError

if TYPE_CHECKING:
    from ablstream.client import Client
    from ablstream.engine.engine import Engine

    Editor = Engine | Client


def editing_options(command: Callable[..., None], more: tuple[str, ...] = ()) -> Command:
    url = click.option("--url", help="A daemon's address, in place of --state.")
    settings = settings_options(
        "state", "edit_token", *more, hidden=("seed", "memory_mb", "encoder", "keep_snapshots")
    )
    return settings(url(command))


@contextmanager
def open_editor(
    settings: Settings, url: str | None, trees: bool = True, create: bool = False
) -> Iterator["Editor"]:
    """The daemon that has the state open, or else an engine of our own."""
    from ablstream.client import Client
    from ablstream.serve.owner import owner_token
    from ablstream.store.database import ADDRESS_FILE
    from ablstream.store.store import Store

    token = settings.edit_token
    if url is None:
        state = require_state(settings)
        if not create:
            Store(state).close()  # a mistyped folder must not become a new state
        try:
            Store(state, write=True).close()
        except StateInUseError:
            if not (state / ADDRESS_FILE).exists():
                raise
            url, token = (state / ADDRESS_FILE).read_text(), token or owner_token(state)
    with progress("Applying"):
        if url:
            editor: Editor = Client(url, token)
        else:
            from ablstream.engine.engine import Engine

            editor = Engine(settings, restore=trees)
        with editor:
            yield editor


def say_published(editor: "Editor", result: Any, what: str) -> int:
    """`result` is an engine's snapshot, or a client's version. Returns the version."""
    version = getattr(result, "version", result)
    click.echo(printable(f"Snapshot {version} {what}."))
    if (held := editor.held()) not in (None, version):
        click.echo(f"Snapshot {held} is held and still served. `ablstream release` ends that.")
    return version
