"""`ablstream parse`: the intent, slots and brackets of each utterance."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ablstream.cli.options import format_option
from ablstream.cli.targets import Target, snapshot_options
from ablstream.cli.terminal import write
from ablstream.config import READING

if TYPE_CHECKING:
    from ablstream.grammar.parse import Written

_REJECTIONS_SHOWN = 10
_FORMATS = "JSON, trees in parentheses, the format of the ABL tools, or Rasa training data."


@click.command()
@click.argument("file", default="-")
@snapshot_options(*READING)
@format_option("json", "brackets", "abl", "rasa", help=_FORMATS)
@click.option("--intents", metavar="A,B", help="Choose only among the intents of these names.")
@click.option("--expect", metavar="SLOT", help="The slot that was just asked for.")
@click.option("--now", metavar="TIME", help="For dates, such as 2027-03-01T09:00+01:00.")
def parse(target: Target, file: str, format: str, **turn: str | None) -> None:
    """Analyse each utterance of FILE, or of standard input.

    Prints one line for each record, in order, even for one that is blank or rejected. Rasa's
    format instead lists each distinct utterance under its intent, once the input has ended.
    """
    from ablstream.export.parse_output import parse_to_lines, write_rasa
    from ablstream.sources.files.file import read_batches

    snapshot = target.snapshot()
    if format == "rasa" and not snapshot.classifier:
        raise click.ClickException("This snapshot has no intents. Learn again to publish some.")
    parser, batches = snapshot.parser.given(**turn), read_batches(file, target.settings)
    parts = parse_to_lines(parser, batches, "json" if format == "rasa" else format)
    parts = _reporting_rejections(parts)
    for lines in [write_rasa(parts)] if format == "rasa" else (part.lines for part in parts):
        write(lines)


def _reporting_rejections(parts: Iterator["Written"]) -> Iterator["Written"]:
    rejected = 0
    for part in parts:
        yield part
        for record, reason, detail in part.rejections[: max(_REJECTIONS_SHOWN - rejected, 0)]:
            place = f"{part.batch.origin}, record {part.batch.first_record + record}"
            click.echo(f"{place}: {reason}: {detail}", err=True)
        rejected += len(part.rejections)
    if rejected > _REJECTIONS_SHOWN:
        click.echo(f"{rejected:,} records were rejected in all.", err=True)
