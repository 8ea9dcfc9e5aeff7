"""`diff` and `uncovered`: what the grammar gained and lost, and what it still lacks."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from ablstream.cli.options import snapshot_options
from ablstream.cli.snapshots import open_snapshot
from ablstream.cli.terminal import printable
from ablstream.config import Settings
from ablstream.errors import NoSnapshotError

if TYPE_CHECKING:
    from ablstream.grammar.diff import Diff
    from ablstream.grammar.snapshot import Snapshot

_MEMBERS_A_LINE = 8
_json_option = click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
_limit_option = click.option(
    "--limit", type=click.IntRange(1), default=20, show_default=True, help="Most entries a list."
)


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@snapshot_options()
@_limit_option
@_json_option
def diff(
    old: str | None,
    new: str | None,
    settings: Settings,
    snapshot_spec: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Show new and lost classes, members and templates.

    OLD and NEW are versions, snapshot files or URLs. NEW is the latest snapshot unless given, and
    OLD the one before it.
    """
    from ablstream.grammar.diff import diff_snapshots

    def find(spec: str | None) -> "Snapshot":
        if spec and spec.isdecimal() and (snapshot_spec or "").startswith(("http://", "https://")):
            from ablstream.client import Client

            with Client(str(snapshot_spec), settings.read_token) as client:
                return client.snapshot(int(spec))
        return open_snapshot(settings, snapshot_spec if spec in (None, "latest") else spec)

    after = find(new)
    if old is None and after.version == 1:
        raise NoSnapshotError("There is no snapshot before version 1 to compare it with.")
    changes = diff_snapshots(find(old or str(after.version - 1)), after)
    if as_json:
        click.echo(json.dumps(changes.to_dict()))
        return
    for line in _describe(changes, limit):
        click.secho(printable(line), fg={"+": "green", "-": "red"}.get(line.lstrip()[:1]))


@click.command()
@snapshot_options()
@_limit_option
@_json_option
def uncovered(settings: Settings, snapshot_spec: str | None, limit: int, as_json: bool) -> None:
    """List the commonest utterances that the grammar does not yet accept."""
    from ablstream.grammar.diff import uncovered_of

    snapshot = open_snapshot(settings, snapshot_spec)
    if as_json:
        click.echo(json.dumps(uncovered_of(snapshot)))
        return
    click.echo(
        f"Snapshot {snapshot.version} accepts {snapshot.coverage:.1%} of "
        f"{snapshot.sentences:,} sentences."
    )
    if snapshot.coverage < 1 and snapshot.sentences and not snapshot.uncovered:
        click.echo("The others are too rare to publish.")
    for text, count in snapshot.uncovered[:limit]:
        click.echo(f"{count:>9,}  {printable(text)}")


def _describe(changes: "Diff", limit: int) -> Iterator[str]:
    (old, new), (was, now) = changes.versions, changes.coverage
    yield f"Snapshot {old} to {new}: coverage {was:.1%} to {now:.1%}."
    if not changes:
        yield "No class, member or template is new or lost."
    classes, templates = changes.classes, changes.templates
    sections = {
        "New classes": [f"+ {label}: {_some(new)}" for label, new in classes.new.items()],
        "Lost classes": [f"- {label}: {_some(lost)}" for label, lost in classes.lost.items()],
        "Names": [
            f"~ {label}: {before or 'no name'} -> {after or 'no name'}"
            for label, (before, after) in changes.renamed.items()
        ],
        "New members": [f"+ {k}: {_some(c.new)}" for k, c in changes.members.items() if c.new],
        "Lost members": [f"- {k}: {_some(c.lost)}" for k, c in changes.members.items() if c.lost],
        "New templates": [f"+ {template.text}" for template in templates.new],
        "Lost templates": [f"- {template.text}" for template in templates.lost],
    }
    for title, lines in sections.items():
        if lines:
            yield from ("", title)
            yield from (f"  {line}" for line in lines[:limit])
        if len(lines) > limit:
            yield f"  and {len(lines) - limit:,} more"


def _some(members: list[str]) -> str:
    from ablstream.grammar.render import as_typed

    shown = " | ".join(map(as_typed, members[:_MEMBERS_A_LINE])) or "only rare phrases"
    rest = len(members) - _MEMBERS_A_LINE
    return f"{shown} and {rest:,} more" if rest > 0 else shown
