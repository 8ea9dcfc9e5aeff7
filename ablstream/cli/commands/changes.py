"""`diff` and `uncovered`: what the grammar gained and lost, and what it still lacks."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from ablstream.cli.options import snapshot_options
from ablstream.cli.snapshots import open_snapshot
from ablstream.cli.terminal import printable
from ablstream.config import Settings
from ablstream.errors import NoSnapshotError
from ablstream.export.report import counted

if TYPE_CHECKING:
    from ablstream.grammar.diff import ChangedIntent, Diff
    from ablstream.grammar.snapshot import Snapshot

_MEMBERS_A_LINE = 8
_KEYWORDS = 5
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
    """Show new and lost intents, rules, classes and members.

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
    before = find(old or str(after.version - 1))
    changes = diff_snapshots(before, after)
    if as_json:
        click.echo(json.dumps(changes.to_dict()))
        return
    for line in _describe(changes, limit, after.assistant is not None):
        click.secho(printable(line), fg={"+": "green", "-": "red"}.get(line.lstrip()[:1]))


@click.command()
@snapshot_options()
@_limit_option
@_json_option
def uncovered(settings: Settings, snapshot_spec: str | None, limit: int, as_json: bool) -> None:
    """Show how much of the stream is unfamiliar, on what topics, and in what words."""
    from ablstream.grammar.diff import uncovered_of

    snapshot = open_snapshot(settings, snapshot_spec)
    found = uncovered_of(snapshot)
    if as_json:
        click.echo(json.dumps(found))
        return
    click.echo(
        f"Snapshot {snapshot.version} finds {snapshot.coverage:.1%} of "
        f"{snapshot.sentences:,} sentences familiar, and misses about {found['missed']:,}."
    )
    if found["topics"]:
        click.echo("\nMissed, by intent")
    for topic in found["topics"][:limit]:
        about = (topic["name"] or topic["id"]) + _keywords(": ", topic["keywords"])
        click.echo(printable(f"{topic['missed']:>9,} of {topic['uses']:<7,}  {about}"))
    if snapshot.uncovered:
        click.echo("\nThe commonest missed utterances")
    elif found["missed"]:
        click.echo("\nEach missed utterance is too rare to publish.")
    for text, count in snapshot.uncovered[:limit]:
        click.echo(f"{count:>9,}  {printable(text)}")


def _describe(changes: "Diff", limit: int, with_names: bool) -> Iterator[str]:
    (old, new), (was, now) = changes.versions, changes.coverage
    yield f"Snapshot {old} to {new}: coverage {was:.1%} to {now:.1%}."
    intents, rules, classes = changes.intents, changes.rules, changes.classes
    gone = "Lost or newly named" if with_names else "Lost"  # a name takes over those like it
    sections = {
        _heading("New", intents.new): [f"+ {_intent(intent)}" for intent in intents.new],
        _heading(gone, intents.lost): [f"- {_intent(intent)}" for intent in intents.lost],
        "Names": [
            f"~ {label}: {before or 'no name'} -> {after or 'no name'}"
            for label, (before, after) in changes.renamed.items()
        ],
        "New rules": [f"+ {rule.intent}: {rule.text}" for rule in rules.new],
        "Lost rules": [f"- {rule.intent}: {rule.text}" for rule in rules.lost],
        "New classes": [f"+ {label}: {_some(new)}" for label, new in classes.new.items()],
        "Lost classes": [f"- {label}: {_some(lost)}" for label, lost in classes.lost.items()],
        "New members": [f"+ {k}: {_some(c.new)}" for k, c in changes.members.items() if c.new],
        "Lost members": [f"- {k}: {_some(c.lost)}" for k, c in changes.members.items() if c.lost],
    }
    if not any(sections.values()):
        yield "No intent, rule, class or member is new or lost."
    for title, lines in sections.items():
        if lines:
            yield from ("", title)
            yield from (f"  {line}" for line in lines[:limit])
        if len(lines) > limit:
            yield f"  and {len(lines) - limit:,} more"


def _heading(change: str, intents: list["ChangedIntent"]) -> str:
    uses = counted(sum(intent.uses for intent in intents), "utterance")
    return f"{change} intents: {len(intents):,}, with {uses}"


def _intent(intent: "ChangedIntent") -> str:
    about = counted(intent.uses, "utterance") + _keywords(" about ", intent.keywords)
    return f"{intent.name or intent.id}: {about}" + (
        f"\n      {intent.rule}" if intent.rule else ""
    )


def _keywords(opening: str, keywords: Sequence[str]) -> str:
    """An intent that was taught may have no traffic, and so none."""
    return opening + ", ".join(keywords[:_KEYWORDS]) if keywords else ""


def _some(members: list[str]) -> str:
    from ablstream.grammar.rules.render import as_typed

    shown = " | ".join(map(as_typed, members[:_MEMBERS_A_LINE])) or "only rare phrases"
    rest = len(members) - _MEMBERS_A_LINE
    return f"{shown} and {rest:,} more" if rest > 0 else shown
