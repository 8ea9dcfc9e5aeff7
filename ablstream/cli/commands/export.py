"""`ablstream export`: a snapshot in the format of another tool."""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from ablstream.cli.options import snapshot_options
from ablstream.config import Settings
from ablstream.errors import ExportError
from ablstream.export import FORMATS, export_snapshot

_FORMAT_LIST = "\b\nFormats:\n" + "\n".join(
    f"  {name:9}{format.description}" for name, format in FORMATS.items()
)


def _for(option: str) -> str:
    return f"For {', '.join(name for name in FORMATS if option in FORMATS[name].options)}."


@click.command(epilog=_FORMAT_LIST)
@snapshot_options()
@click.option(
    "--format",
    "-f",
    "format",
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
@click.option(
    "--dictionary",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Keep to the words of this pronouncing dictionary. {_for('dictionary')}",
)
@click.option(
    "--vocabulary",
    type=click.Path(dir_okay=False, path_type=Path),
    help=f"Let these words, one a line and commonest first, be heard too. {_for('vocabulary')}",
)
@click.option("--language", metavar="TAG", help=f"The language; en by default. {_for('language')}")
@click.option(
    "--templates",
    type=int,
    metavar="N",
    help=f"Write the N commonest rules, whatever their size, and no graph. {_for('templates')}",
)
@click.option(
    "--all-intents",
    is_flag=True,
    help=f"Also write intents that have no name. {_for('all_intents')}",
)
@click.option(
    "--intents", metavar="A,B", help=f"Write only these, by name or id. {_for('intents')}"
)
def export(
    settings: Settings, snapshot_spec: str | None, format: str | None, output: Path, **options: Any
) -> None:
    """Write the grammar for another tool.

    What was left out, and the coverage that remains, go to standard error.
    """
    from ablstream.cli.snapshots import open_snapshot

    format = format or _format_of(output)
    if format == "msgpack" and str(output) == "-" and sys.stdout.isatty():
        raise ExportError("msgpack is binary. Give -o FILE, or redirect the output.")
    result = export_snapshot(open_snapshot(settings, snapshot_spec), format, **options)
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
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as folder:
            draft = Path(folder, "draft")
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise ExportError(f"Cannot write {path}: {error.strerror}.") from error
