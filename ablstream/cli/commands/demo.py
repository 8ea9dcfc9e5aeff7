"""`ablstream demo`."""

from pathlib import Path

import click

from ablstream.cli.progress import progress
from ablstream.config import Settings
from ablstream.errors import SettingsError


@click.command()
@click.option(
    "--state",
    type=click.Path(file_okay=False, path_type=Path),
    help="Keep the result in this new folder, to try the other commands on it.",
)
def demo(state: Path | None) -> None:
    """Learn from a synthetic sample stream, and show the grammar."""
    from ablstream.cli.screens import grammar_screen
    from ablstream.demo import sample_stream
    from ablstream.engine.engine import Engine
    from ablstream.text.batch import Batch

    stream = sample_stream()
    click.echo(f"Learning from {len(stream):,} synthetic utterances, such as:\n")
    click.echo("".join(f"  {text}\n" for text in stream[:3]))
    with progress("Learning"), Engine(Settings(state=state)) as engine:
        if "demo" not in engine.positions():
            if engine.status()["sentences"]:
                raise SettingsError(
                    f"{state} holds sentences already. The demo needs a new folder."
                )
            engine.add(Batch(stream, positions={"demo": True}))
        snapshot = engine.publish()
        unseen = [text for text in sample_stream(100, seed=1) if text not in stream]
        parses = snapshot.parser.parse(unseen)
    click.echo("\n".join(grammar_screen(snapshot)))
    accepted = [parse for parse in parses if parse.accepted]
    click.echo(f"\nIt accepts {len(accepted)} of {len(unseen)} utterances that it has not seen:\n")
    click.echo("".join(f"  {parse.to_brackets()}\n" for parse in accepted[:3]))
    click.echo("Now try your own text: ablstream learn FILE --state DIR")
