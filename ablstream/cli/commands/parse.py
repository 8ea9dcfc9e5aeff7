"""`ablstream parse`: the brackets, phrases and slots of each utterance."""

import gc
import sys
from os.path import isfile

import click

from ablstream.cli.options import READING, snapshot_options
from ablstream.cli.terminal import printable
from ablstream.config import Settings

_REJECTIONS_SHOWN = 10
_BATCHES_OF_A_FILE = 6  # parsed together; a pipe's lines are answered as they come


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
    gc.set_threshold(100_000)  # a batch makes many small lists, and no cycles
    rejected = 0
    batches, together = read_batches(file, settings), _BATCHES_OF_A_FILE if isfile(file) else 1
    for batch, lines, errors in parse_to_lines(parser, batches, format, together):
        click.echo((printable(lines) if sys.stdout.isatty() else lines).encode(), nl=False)
        for record, error in errors[: max(_REJECTIONS_SHOWN - rejected, 0)]:
            click.echo(f"{batch.origin}, record {batch.first_record + record}: {error}", err=True)
        rejected += len(errors)
    if rejected > _REJECTIONS_SHOWN:
        click.echo(f"{rejected:,} records were rejected in all.", err=True)
