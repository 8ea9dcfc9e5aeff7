"""Commands that change a state, whether or not a daemon is running on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

from ablstream.cli.options import Command, require_state, settings_options
from ablstream.cli.progress import progress
from ablstream.config import Settings
from ablstream.errors import StateInUseError

if TYPE_CHECKING:
    from ablstream.client import Client
    from ablstream.engine.engine import Engine

    Editor = Engine | Client

_undo = click.option("--undo", is_flag=True, help="Take the edit back.")


def _editing(command: Callable[..., None]) -> Command:
    url = click.option("--url", help="A daemon's address, in place of --state.")
    settings = settings_options(
        "state", "edit_token", hidden=("seed", "memory_mb", "keep_snapshots")
    )
    return settings(url(command))


@contextmanager
def _editor(settings: Settings, url: str | None, trees: bool = True) -> Iterator["Editor"]:
    """The daemon that has the state open, or else an engine of our own."""
    from ablstream.client import Client
    from ablstream.store.database import ADDRESS_FILE
    from ablstream.store.store import Store

    if url is None:
        state = require_state(settings)
        Store(state).close()  # a mistyped folder must not become a new state
        try:
            Store(state, write=True).close()
        except StateInUseError:
            if not (state / ADDRESS_FILE).exists():
                raise
            url = (state / ADDRESS_FILE).read_text()
    with progress("Applying"):
        if url:
            editor: Editor = Client(url, settings.edit_token)
        else:
            from ablstream.engine.engine import Engine

            editor = Engine(settings, restore=trees)
        with editor:
            yield editor


def _published(result: Any) -> None:
    click.echo(f"Snapshot {getattr(result, 'version', result)} shows the edit.")


@click.command()
@click.argument("class_id", metavar="CLASS")
@click.argument("new_name", metavar="NAME", required=False)
@_undo
@_editing
def name(
    class_id: str, new_name: str | None, undo: bool, url: str | None, settings: Settings
) -> None:
    """Give a class a name, which exports use for its slot."""
    if undo == (new_name is not None):
        raise click.UsageError("Give either a NAME or --undo.")
    with _editor(settings, url) as editor:
        result = editor.unname(class_id) if new_name is None else editor.name(class_id, new_name)
    _published(result)


@click.command()
@click.argument("phrase")
@click.argument("class_id", metavar="CLASS", required=False)
@_undo
@_editing
def pin(phrase: str, class_id: str | None, undo: bool, url: str | None, settings: Settings) -> None:
    """Make a phrase a member of a class, however rare it is."""
    if undo == (class_id is not None):
        raise click.UsageError("Give either a CLASS or --undo.")
    with _editor(settings, url) as editor:
        result = editor.unpin(phrase) if class_id is None else editor.pin(phrase, class_id)
    _published(result)


@click.command()
@click.argument("phrase")
@_undo
@_editing
def block(phrase: str, undo: bool, url: str | None, settings: Settings) -> None:
    """Keep a phrase out of the grammar."""
    with _editor(settings, url) as editor:
        result = editor.unblock(phrase) if undo else editor.block(phrase)
    _published(result)


@click.command()
@click.argument("phrase")
@_editing
def forget(phrase: str, url: str | None, settings: Settings) -> None:
    """Erase every sentence that holds a phrase, for good.

    The snapshots so far are erased too, and a new one is published.
    """
    with _editor(settings, url) as editor:
        erased = editor.forget(phrase)
    click.echo(f"Erased {erased:,} sentences, and published a new snapshot.")


@click.command()
@click.argument("version", type=click.IntRange(1))
@_editing
def hold(version: int, url: str | None, settings: Settings) -> None:
    """Serve an earlier snapshot as the latest, until `release`."""
    with _editor(settings, url, trees=False) as editor:
        editor.hold(version)
    click.echo(f"Holding snapshot {version}. Learning goes on.")


@click.command()
@_editing
def release(url: str | None, settings: Settings) -> None:
    """Serve the newest snapshot again."""
    with _editor(settings, url, trees=False) as editor:
        editor.release()
    click.echo("The newest snapshot is the latest again.")
