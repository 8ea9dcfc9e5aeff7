"""`show`, `topics` and `generate`: look at a grammar."""

import json

import click

from ablstream.cli.options import format_option, snapshot_options
from ablstream.cli.snapshots import open_snapshot
from ablstream.cli.terminal import printable
from ablstream.config import Settings


@click.command()
@click.argument("wanted", metavar="[ID|NAME]", required=False)
@snapshot_options()
@click.option(
    "--limit",
    type=click.IntRange(1),
    default=12,
    show_default=True,
    help="Topics, intents or rules to list.",
)
def show(wanted: str | None, settings: Settings, snapshot_spec: str | None, limit: int) -> None:
    """Show what people ask, and how they say it: common topics and intents, rules and slots.

    With an ID or a NAME, show that topic or intent in full, or every value of that slot or class.
    """
    from ablstream.cli.screens import detail_screen, grammar_screen

    snapshot = open_snapshot(settings, snapshot_spec)
    if wanted is None:
        click.echo("\n".join(grammar_screen(snapshot, limit)))
    else:
        click.echo("\n".join(detail_screen(snapshot.grammar, wanted, limit)))


@click.command()
@snapshot_options()
@click.option("-n", "--count", type=click.IntRange(1), help="Make so many groups of the intents.")
@format_option("text", "json")
def topics(settings: Settings, snapshot_spec: str | None, count: int | None, format: str) -> None:
    """List what people ask about: the top level of the tree of intents, commonest first."""
    from ablstream.cli.screens import topics_screen

    snapshot = open_snapshot(settings, snapshot_spec)
    found = snapshot.topics(count)
    if format == "json":
        click.echo(json.dumps(found))
    else:
        lines = topics_screen(snapshot.grammar, found, len(found))
        click.echo("\n".join(lines).strip("\n") or "There are no intents yet.")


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
@click.option(
    "--templates/--graph",
    default=True,
    help="Fill the rules, which is the default, or walk the graph: more varied and less fluent.",
)
def generate(settings: Settings, snapshot_spec: str | None, count: int, templates: bool) -> None:
    """Print utterances drawn at random from the grammar."""
    from ablstream.export.content.utterances import draw_utterances

    snapshot = open_snapshot(settings, snapshot_spec)
    click.echo(printable("\n".join(draw_utterances(snapshot, count, settings.seed, not templates))))
