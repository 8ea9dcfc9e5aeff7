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

    The snapshots so far are erased too, and a new one is published. Names of intents, slots
    and classes that hold the phrase stay, and are listed.
    """
    if (phrase is None) == (speaker is None):
        raise click.UsageError("Give either a PHRASE or --speaker.")
    with open_editor(settings, url) as editor:
        erased = editor.forget(phrase or "") if speaker is None else editor.forget_speaker(speaker)
    if erased:
        click.echo(f"Erased {counted(erased, 'sentence')}, and published a new snapshot.")
    else:
        reason = "none holds the phrase" if speaker is None else "none is that speaker's"
        click.echo(f"Erased 0 sentences: {reason}.")
    for count, noun in (
        (erased.answers, "taught answer"),
        (erased.typical_utterances, "typical utterance"),
        (erased.pins, "pin"),
        (erased.removals, "removal"),
        (erased.values, "catalogue phrase"),
        (erased.snapshots, "earlier snapshot"),
    ):
        if count:
            click.echo(f"Erased {counted(count, noun)}.")
    for left in erased.left:
        click.echo(f"Left: the {left['kind']} name {left['name']!r}. {left['remedy']}.")
    if erased.left:
        click.echo("Then `forget` the phrase again, to erase the snapshots that have the old name.")
