"""`ablstream export`: a snapshot in the format of another tool."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from ablstream.cli.options import Command
from ablstream.cli.targets import Target, snapshot_options
from ablstream.errors import ExportError
from ablstream.export import FORMATS, export_snapshot

_FILE = click.Path(dir_okay=False, path_type=Path)
_FORMAT_LIST = "\b\nFormats:\n" + "\n".join(
    f"  {name:9}{format.description}" for name, format in FORMATS.items()
)


def _option(name: str, about: str, **details: Any) -> Command:
    """One that only some formats take."""
    formats = ", ".join(format for format in FORMATS if name in FORMATS[format].options)
    return click.option(f"--{name.replace('_', '-')}", help=f"{about} For {formats}.", **details)


@click.command(epilog=_FORMAT_LIST)
@snapshot_options()
@click.option(
    "--format",
    "-f",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    metavar="FORMAT",
    help="One of the formats below. By default the one that FILE's suffix names, or json.",
)
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path),
    default="-",
    help="Write here, all at once, instead of to standard output.",
)
@_option("dictionary", "Keep to the words of this pronouncing dictionary.", type=_FILE)
@_option("vocabulary", "Let these words, one a line and commonest first, be heard too.", type=_FILE)
@_option("language", "The language; en by default.", metavar="TAG")
@_option(
    "templates",
    "Write the N commonest rules, whatever their size, and no graph.",
    type=int,
    metavar="N",
)
@_option("all_intents", "Also write intents that have no name.", is_flag=True)
@_option("intents", "Write only these, by name or id.", metavar="A,B")
def export(target: Target, format: str | None, output: Path, **options: Any) -> None:
    """Write the grammar for another tool.

    What was left out, and the coverage that remains, go to standard error.
    """

    format = format or _format_of(output)
    if format == "msgpack" and str(output) == "-" and sys.stdout.isatty():
        raise ExportError("msgpack is binary. Give -o FILE, or redirect the output.")
    result = export_snapshot(target.snapshot(), format, **options)
    if str(output) == "-":
        click.echo(result.content, nl=False)
    else:
        _write(output, result.content)
    click.echo(result.report, err=True)
    if format == "jsgf" and not options["dictionary"]:
        click.echo("A recogniser refuses words that it cannot say. See --dictionary.", err=True)


def _format_of(path: Path) -> str:
    suffix = path.suffix.lower()
    for name, format in FORMATS.items():
        # Home Assistant and Rasa both read YAML, so its suffix settles nothing.
        if suffix in (format.suffix, f".{name}") and suffix not in (".yaml", ".yml"):
            return name
    if suffix:
        raise ExportError(f"The name {path.name} does not tell the format. Give --format.")
    return "json"


def _write(path: Path, content: bytes) -> None:
    """A reader of `path` sees the old file or the new one, never a part."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            path.write_bytes(content)
            return
        real = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=real.parent, prefix=".export-") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    except OSError as error:
        raise ExportError(f"Cannot write {path}: {error.strerror}.") from error
