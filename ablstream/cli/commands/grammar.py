"""`show`, `topics` and `generate`: look at a grammar."""

import json

import click

from ablstream.cli.options import count_option, format_option
from ablstream.cli.targets import Target, snapshot_options
from ablstream.cli.terminal import say


@click.command()
@click.argument("wanted", metavar="[ID|NAME]", required=False)
@snapshot_options()
@count_option("--limit", default=12, help="Topics, intents or rules to list.")
def show(wanted: str | None, target: Target, limit: int) -> None:
    """Show what people ask, and how they say it: common topics and intents, rules and slots.

    With an ID or a NAME, show that topic or intent in full, or every value of that slot or class.
    """
    from ablstream.cli.screens import detail_screen, grammar_screen

    snapshot = target.snapshot()
    if wanted is None:
        click.echo("\n".join(grammar_screen(snapshot, limit)))
    else:
        click.echo("\n".join(detail_screen(snapshot.grammar, wanted, limit)))


@click.command()
@snapshot_options()
@click.option("-n", "--count", type=click.IntRange(1), help="Make so many groups of the intents.")
@format_option("text", "json")
def topics(target: Target, count: int | None, format: str) -> None:
    """List what people ask about: the top level of the tree of intents, commonest first."""
    from ablstream.cli.screens import topics_screen

    snapshot = target.snapshot()
    found = snapshot.topics(count)
    if format == "json":
        click.echo(json.dumps(found))
    else:
        lines = topics_screen(snapshot.grammar, found, len(found))
        click.echo("\n".join(lines).strip("\n") or "There are no intents yet.")


@click.command()
@snapshot_options("seed")
@count_option("-n", "--count", default=10, most=1_000_000, help="Utterances to print.")
@click.option(
    "--templates/--graph",
    default=True,
    help="Fill the rules, which is the default, or walk the graph: more varied and less fluent.",
)
def generate(target: Target, count: int, templates: bool) -> None:
    """Print utterances drawn at random from the grammar."""
    from ablstream.export.content.utterances import draw_utterances

    say("\n".join(draw_utterances(target.snapshot(), count, target.settings.seed, not templates)))
