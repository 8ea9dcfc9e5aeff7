"""`ablstream trends`."""

import json
from dataclasses import replace

import click

from ablstream.cli.editor import open_editor
from ablstream.cli.options import format_option, settings_options
from ablstream.config import Settings


@click.command()
@format_option("text", "json")
@click.option("--url", help="A daemon's address, in place of --state.")
@settings_options("state", "read_token", hidden=("edit_token", "memory_mb"))
def trends(format: str, url: str | None, settings: Settings) -> None:
    """List the phrases and intents that are rising or new in the newest text.

    What `learn` first read into a state is the baseline, and raises nothing itself.
    """
    reading = replace(settings, edit_token=settings.read_token or settings.edit_token)
    with open_editor(reading, url) as editor:
        found = editor.trends()
    if format == "json":
        click.echo(json.dumps(found, ensure_ascii=False))
        return
    if not any(found.values()):
        click.echo("Nothing is rising or new.")
    for kind in filter(found.get, found):
        click.echo(f"{'Recent':>7} {'Expected':>9} {'In the last':>12}  {kind.capitalize()}")
        for each in found[kind]:
            what = each.get("phrase") or each["title"]
            what += f" ({each['id']})" if each.get("id", what) != what else ""
            expected = f"{each['expected']:,.1f}" if each["expected"] else "new"
            click.echo(f"{each['recent']:>7,} {expected:>9} {each['window']:>12,}  {what}")
