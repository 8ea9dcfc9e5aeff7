"""`ablstream parse`: the intent, slots and brackets of each utterance."""

import sys

import click

from ablstream.cli.options import READING, snapshot_options
from ablstream.cli.terminal import printable
from ablstream.config import Settings

_REJECTIONS_SHOWN = 10


@click.command()
@click.argument("file", default="-")
@snapshot_options(*READING)
@click.option(
    "--format",
    "-f",
    "format",
    type=click.Choice(["json", "brackets", "abl"], case_sensitive=False),
    default="json",
    show_default=True,
    help="JSON objects, trees in parentheses, or the format of the ABL tools.",
)
def parse(settings: Settings, snapshot_spec: str | None, file: str, format: str) -> None:
    """Analyse each utterance of FILE, or of standard input.

    Prints one line for each record, in order, even for one that is blank or rejected.
    """
    from ablstream.cli.snapshots import open_snapshot
    from ablstream.export.parse_output import parse_to_lines
    from ablstream.sources.files.file import read_batches

    parser = open_snapshot(settings, snapshot_spec).parser
    rejected = 0
    for batch, lines, rejections in parse_to_lines(parser, read_batches(file, settings), format):
        click.echo(printable(lines.decode()).encode() if sys.stdout.isatty() else lines, nl=False)
        for record, reason, detail in rejections[: max(_REJECTIONS_SHOWN - rejected, 0)]:
            place = f"{batch.origin}, record {batch.first_record + record}"
            click.echo(f"{place}: {reason}: {detail}", err=True)
        rejected += len(rejections)
    if rejected > _REJECTIONS_SHOWN:
        click.echo(f"{rejected:,} records were rejected in all.", err=True)
