"""`diff`, `uncovered` and `trends`: what is new or lost, and what the grammar still lacks."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from ablstream.cli.options import count_option, format_option
from ablstream.cli.targets import URL, Target, snapshot_options, target_options
from ablstream.cli.terminal import printable, say
from ablstream.errors import NoSnapshotError
from ablstream.export.report import counted

if TYPE_CHECKING:
    from ablstream.grammar.diff import ChangedIntent, Diff

_MEMBERS_A_LINE = 8
_KEYWORDS = 5
_json_option = click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
_limit_option = count_option("--limit", default=20, help="Most entries a list.")


@click.command()
@click.argument("old", required=False)
@click.argument("new", required=False)
@snapshot_options()
@_limit_option
@_json_option
def diff(old: str | None, new: str | None, target: Target, limit: int, as_json: bool) -> None:
    """Show new and lost intents, rules, classes and members.

    OLD and NEW are versions, snapshot files or URLs. NEW is the latest snapshot unless given, and
    OLD the one before it.
    """
    from ablstream.grammar.diff import diff_snapshots

    after = target.snapshot(new)
    if old is None and after.version == 1:
        raise NoSnapshotError("There is no snapshot before version 1 to compare it with.")
    changes = diff_snapshots(target.snapshot(old or str(after.version - 1)), after)
    if as_json:
        click.echo(json.dumps(changes.to_dict()))
        return
    for line in _describe(changes, limit, after.assistant is not None):
        click.secho(printable(line), fg={"+": "green", "-": "red"}.get(line.lstrip()[:1]))


@click.command()
@snapshot_options()
@_limit_option
@_json_option
def uncovered(target: Target, limit: int, as_json: bool) -> None:
    """Show how much of the stream is unfamiliar, on what topics, and in what words."""
    from ablstream.grammar.diff import uncovered_of

    snapshot = target.snapshot()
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
        say(f"{topic['missed']:>9,} of {topic['uses']:<7,}  {about}")
    if snapshot.uncovered:
        click.echo("\nThe commonest missed utterances")
    elif found["missed"]:
        click.echo("\nEach missed utterance is too rare to publish.")
    for text, count in snapshot.uncovered[:limit]:
        say(f"{count:>9,}  {text}")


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


@click.command()
@format_option("text", "json")
@target_options(URL, "read_token", hidden=("edit_token", "memory_mb"))
def trends(format: str, target: Target) -> None:
    """List the phrases and intents that are rising or new in the newest text.

    What `learn` first read into a state is the baseline, and raises nothing itself.
    """
    with target.editor() as editor:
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
            say(f"{each['recent']:>7,} {expected:>9} {each['window']:>12,}  {what}")
