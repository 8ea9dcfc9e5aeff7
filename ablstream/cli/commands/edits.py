"""Commands that change a state, whether or not a daemon is running on it."""

from collections.abc import Iterable, Mapping
from typing import Any

import click

from ablstream.cli.targets import Editor, Target, editing_options, say_published
from ablstream.export.report import counted

Member = Mapping[str, Any]

_LISTED = 20
_undo = click.option("--undo", is_flag=True, help="Take the edit back.")


def _report(editor: Editor, result: Any, taken: Iterable[Member] = ()) -> None:
    say_published(editor, result, "shows the edit")
    for member in taken:
        home = f"{member['name']} ({member['class']})" if member["name"] else member["class"]
        click.echo(f"It takes {member['phrase']!r} from {home}.")


def _named_elsewhere(editor: Editor, phrases: Iterable[str], home: str) -> list[Member]:
    members = (member for phrase in phrases for member in editor.members(phrase, exact=True))
    return [each for each in members if each["name"] and home not in (each["class"], each["name"])]


@click.command()
@click.argument("class_id", metavar="ID")
@click.argument("new_name", metavar="NAME", required=False)
@_undo
@editing_options()
def name(class_id: str, new_name: str | None, undo: bool, target: Target) -> None:
    """Name an intent, all the intents of a topic, or a class, which makes it a slot."""
    if undo == (new_name is not None):
        raise click.UsageError("Give either a NAME or --undo.")
    with target.editor() as editor:
        result = editor.unname(class_id) if new_name is None else editor.name(class_id, new_name)
        _report(editor, result)


@click.command()
@click.argument("phrase")
@click.argument("class_id", metavar="CLASS", required=False)
@_undo
@editing_options()
def pin(phrase: str, class_id: str | None, undo: bool, target: Target) -> None:
    """Make a phrase a member of a class, however rare it is."""
    if undo == (class_id is not None):
        raise click.UsageError("Give either a CLASS or --undo.")
    with target.editor() as editor:
        if class_id is None:
            _report(editor, editor.unpin(phrase))
        else:
            taken = _named_elsewhere(editor, [phrase], class_id)
            _report(editor, editor.pin(phrase, class_id), taken)


@click.command()
@click.argument("phrase")
@click.argument("class_id", metavar="CLASS")
@_undo
@editing_options()
def remove(phrase: str, class_id: str, undo: bool, target: Target) -> None:
    """Take one member out of one class."""
    with target.editor() as editor:
        _report(editor, (editor.unremove if undo else editor.remove)(phrase, class_id))


@click.command("new-class")
@click.argument("new_name", metavar="NAME")
@click.argument("phrases", metavar="PHRASE...", nargs=-1, required=True)
@editing_options()
def new_class(new_name: str, phrases: tuple[str, ...], target: Target) -> None:
    """Start a class of your own, with these phrases as its members."""
    with target.editor() as editor:
        taken = _named_elsewhere(editor, phrases, new_name)
        _report(editor, editor.new_class(new_name, phrases), taken)


@click.command()
@click.argument("phrase")
@_undo
@editing_options()
def block(phrase: str, undo: bool, target: Target) -> None:
    """Keep a phrase, and every member that holds it, out of the grammar."""
    with target.editor() as editor:
        taken = [] if undo else sorted(editor.members(phrase), key=lambda each: not each["name"])
        _report(editor, (editor.unblock if undo else editor.block)(phrase), taken[:_LISTED])
    if len(taken) > _LISTED:
        click.echo(f"It takes {len(taken) - _LISTED:,} more members.")
    if len(taken) > 1:
        click.echo("To take one member out of one class, undo this and use `ablstream remove`.")


@click.command()
@click.argument("version", type=click.IntRange(1))
@editing_options()
def hold(version: int, target: Target) -> None:
    """Serve an earlier snapshot as the latest, until `release`."""
    with target.editor(trees=False) as editor:
        editor.hold(version)
    click.echo(f"Holding snapshot {version}. Learning goes on.")


@click.command()
@editing_options()
def release(target: Target) -> None:
    """Serve the newest snapshot again."""
    with target.editor(trees=False) as editor:
        editor.release()
    click.echo("The newest snapshot is the latest again.")


@click.command()
@click.argument("phrase", required=False)
@click.option("--speaker", help="Erase what this speaker said, in place of a phrase.")
@editing_options()
def forget(phrase: str | None, speaker: str | None, target: Target) -> None:
    """Erase every sentence that holds a phrase, or that one speaker said, for good.

    The snapshots so far are erased too, and a new one is published. Names of intents, slots
    and classes that hold the phrase stay, and are listed.
    """
    if (phrase is None) == (speaker is None):
        raise click.UsageError("Give either a PHRASE or --speaker.")
    with target.editor() as editor:
        erased = editor.forget(phrase or "") if speaker is None else editor.forget_speaker(speaker)
    if erased:
        click.echo(f"Erased {counted(erased, 'sentence')}, and published a new snapshot.")
    else:
        reason = "none holds the phrase" if speaker is None else "none is that speaker's"
        click.echo(f"Erased 0 sentences: {reason}.")
    for count, noun in (
        (erased.answers, "taught answer"),
        (erased.typical_utterances, "typical utterance"),
        (erased.pins, "pin"),
        (erased.removals, "removal"),
        (erased.values, "catalogue phrase"),
        (erased.snapshots, "earlier snapshot"),
    ):
        if count:
            click.echo(f"Erased {counted(count, noun)}.")
    for left in erased.left:
        click.echo(f"Left: the {left['kind']} name {left['name']!r}. {left['remedy']}.")
    if erased.left:
        click.echo("Then `forget` the phrase again, to erase the snapshots that have the old name.")
