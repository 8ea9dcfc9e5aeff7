"""`show` and `generate`: look at a grammar."""

import click

from ablstream.cli.options import snapshot_options
from ablstream.cli.snapshots import open_snapshot
from ablstream.cli.terminal import printable
from ablstream.config import Settings


@click.command()
@click.argument("class_id", metavar="[CLASS]", required=False)
@snapshot_options()
@click.option(
    "--limit", type=click.IntRange(1), default=12, show_default=True, help="Templates to list."
)
def show(class_id: str | None, settings: Settings, snapshot_spec: str | None, limit: int) -> None:
    """Show common templates and their slots.

    With CLASS, an id or a name, list all the members of that class.
    """
    from ablstream.cli.screens import class_screen, grammar_screen

    snapshot = open_snapshot(settings, snapshot_spec)
    if class_id is None:
        click.echo("\n".join(grammar_screen(snapshot, limit)))
    else:
        click.echo("\n".join(class_screen(snapshot.grammar, class_id, limit)))


@click.command()
@snapshot_options("seed")
@click.option(
    "-n",
    "--count",
    type=click.IntRange(1, 1_000_000),
    default=10,
    show_default=True,
    help="Utterances to print.",
)
@click.option("--templates", is_flag=True, help="Fill templates, instead of walking the graph.")
def generate(settings: Settings, snapshot_spec: str | None, count: int, templates: bool) -> None:
    """Print utterances drawn at random from the grammar."""
    from ablstream.grammar import generate as sampling
    from ablstream.text.tokenizer import join_words

    grammar = open_snapshot(settings, snapshot_spec).grammar
    draw = sampling.fill_templates if templates else sampling.generate
    click.echo(printable("\n".join(map(join_words, draw(grammar, count, settings.seed)))))
