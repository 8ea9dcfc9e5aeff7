"""`ablstream forget`."""

import click

from ablstream.cli.editor import editing_options, open_editor
from ablstream.config import Settings


@click.command()
@click.argument("phrase")
@editing_options
def forget(phrase: str, url: str | None, settings: Settings) -> None:
    """Erase every sentence that holds a phrase, for good.

    The snapshots so far are erased too, and a new one is published.
    """
    with open_editor(settings, url) as editor:
        erased = editor.forget(phrase)
    click.echo(f"Erased {erased:,} sentences, and published a new snapshot.")
