"""Commands that change a state, whether or not a daemon is running on it."""

from typing import Any

import click

from ablstream.cli.editor import editing_options, open_editor
from ablstream.config import Settings

_undo = click.option("--undo", is_flag=True, help="Take the edit back.")


def _published(result: Any) -> None:
    click.echo(f"Snapshot {getattr(result, 'version', result)} shows the edit.")


@click.command()
@click.argument("class_id", metavar="CLASS")
@click.argument("new_name", metavar="NAME", required=False)
@_undo
@editing_options
def name(
    class_id: str, new_name: str | None, undo: bool, url: str | None, settings: Settings
) -> None:
    """Give a class a name, which exports use for its slot."""
    if undo == (new_name is not None):
        raise click.UsageError("Give either a NAME or --undo.")
    with open_editor(settings, url) as editor:
        result = editor.unname(class_id) if new_name is None else editor.name(class_id, new_name)
    _published(result)


@click.command()
@click.argument("phrase")
@click.argument("class_id", metavar="CLASS", required=False)
@_undo
@editing_options
def pin(phrase: str, class_id: str | None, undo: bool, url: str | None, settings: Settings) -> None:
    """Make a phrase a member of a class, however rare it is."""
    if undo == (class_id is not None):
        raise click.UsageError("Give either a CLASS or --undo.")
    with open_editor(settings, url) as editor:
        result = editor.unpin(phrase) if class_id is None else editor.pin(phrase, class_id)
    _published(result)


@click.command()
@click.argument("phrase")
@_undo
@editing_options
def block(phrase: str, undo: bool, url: str | None, settings: Settings) -> None:
    """Keep a phrase out of the grammar."""
    with open_editor(settings, url) as editor:
        result = editor.unblock(phrase) if undo else editor.block(phrase)
    _published(result)


@click.command()
@click.argument("version", type=click.IntRange(1))
@editing_options
def hold(version: int, url: str | None, settings: Settings) -> None:
    """Serve an earlier snapshot as the latest, until `release`."""
    with open_editor(settings, url, trees=False) as editor:
        editor.hold(version)
    click.echo(f"Holding snapshot {version}. Learning goes on.")


@click.command()
@editing_options
def release(url: str | None, settings: Settings) -> None:
    """Serve the newest snapshot again."""
    with open_editor(settings, url, trees=False) as editor:
        editor.release()
    click.echo("The newest snapshot is the latest again.")
