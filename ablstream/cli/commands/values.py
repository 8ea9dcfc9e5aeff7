"""`ablstream values`: a slot's catalogue or type."""

import csv
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from ablstream.cli.targets import Target, editing_options, say_published
from ablstream.cli.terminal import printable, say
from ablstream.errors import DaemonError
from ablstream.export.report import counted


@click.command()
@click.argument("slot", required=False)
@click.argument(
    "file",
    required=False,
    type=click.Path(exists=True, allow_dash=True, dir_okay=False, path_type=Path),
)
@click.option(
    "--type",
    "type",
    type=click.Choice(["number", "duration", "datetime"], case_sensitive=False),
    help="Read the slot as this.",
)
@click.option("--language", metavar="TAG", help="In which the type is read.  [default: en]")
@click.option("--remove", is_flag=True, help="Take away the slot's values and its type.")
@click.option("--encoding", help="The file's encoding, if it is not UTF-8.")
@editing_options()
def values(
    slot: str | None,
    file: Path | None,
    type: Any,
    language: str | None,
    remove: bool,
    encoding: str | None,
    target: Target,
) -> None:
    """Give a slot a catalogue or a type, or list those that were given.

    FILE is a table with a header. Each row is a value, and then ways to say it. It replaces the
    slot's last one, and is public. With only SLOT, print its catalogue as such a table.
    """
    from ablstream.grammar.model import entity_of
    from ablstream.teach.catalogues import read_entries

    changes = sum(map(bool, (file, type, remove)))
    if changes > 1 or (changes and slot is None) or (language and not type):
        raise click.UsageError("Give SLOT, and one of FILE, --type [--language] and --remove.")
    if slot is None or not changes:
        with target.editor(trees=False) as editor:
            rows = editor.values(slot)
        _print(rows)
        return
    entries = file and read_entries(file, slot, encoding, say)
    with target.editor() as editor:
        result: Any
        if entries:
            result = editor.set_values(slot, entries, report=say)
            count = sum(row["count"] for row in editor.values() if row["slot"] == slot)
            said = counted(count, "value")
        elif type:
            result, said = editor.set_type(slot, type, language or "en"), f"the type {type}"
        else:
            result, said = editor.remove_values(slot), "no values or type"
        version = say_published(editor, result, f"gives {slot} {said}")
        with suppress(DaemonError):  # the edit token may not open snapshots
            names = [entry.name or "" for entry in editor.snapshot(version).grammar.slots.values()]
            if not remove and not any(slot in (name, entity_of(name)) for name in names):
                say(f"No answer marks {slot} yet. Teach some, so that it is found.")


def _print(rows: list[dict[str, Any]]) -> None:
    table = io.StringIO()
    for row in rows:
        if row.get("entries"):
            lines = ([value, "|".join(ways)] for value, ways in row["entries"].items())
            csv.writer(table, lineterminator="\n").writerows([["value", "ways"], *lines])
        else:
            said = [f"{row['type']} ({row['language']})"] * bool(row["type"])
            said += [counted(row["count"], "value")] * bool(row["count"])
            table.write(f"{row['slot']}: {', '.join(said) or 'no values'}\n")
    click.echo(printable(table.getvalue()).encode(), nl=False)
