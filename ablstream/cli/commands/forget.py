"""`ablstream forget`."""

import click

from ablstream.cli.editor import editing_options, open_editor
from ablstream.config import Settings
from ablstream.export.report import counted


@click.command()
@click.argument("phrase", required=False)
@click.option("--speaker", help="Erase what this speaker said, in place of a phrase.")
@editing_options
def forget(phrase: str | None, speaker: str | None, url: str | None, settings: Settings) -> None:
    """Erase every sentence that holds a phrase, or that one speaker said, for good.

    The snapshots so far are erased too, and a new one is published.
    """
    if (phrase is None) == (speaker is None):
        raise click.UsageError("Give either a PHRASE or --speaker.")
    with open_editor(settings, url) as editor:
        answers = editor.accuracy()["answers"]
        erased = editor.forget(phrase or "") if speaker is None else editor.forget_speaker(speaker)
        answers -= editor.accuracy()["answers"]
    if erased:
        click.echo(f"Erased {counted(erased, 'sentence')}, and published a new snapshot.")
    else:
        reason = "none holds the phrase" if speaker is None else "none is that speaker's"
        click.echo(f"Erased 0 sentences: {reason}.")
    if answers > 0:
        click.echo(f"Erased {counted(answers, 'taught answer')}.")
