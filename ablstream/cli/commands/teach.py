"""Commands that turn a learned grammar into a tested assistant."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

from ablstream.cli.options import Command, count_option, format_option, require_state
from ablstream.cli.targets import Editor, Target, editing_options, say_published, snapshot_options
from ablstream.cli.terminal import say, write
from ablstream.export.report import counted


@click.command()
@count_option("--count", "-n", default=10)
@click.option("--intent", metavar="NAME|ID", help="Ask only about this intent or topic.")
@click.option("--random", is_flag=True, help="Draw by traffic. Such answers sharpen `estimate`.")
@format_option("text", "json")
@editing_options()
def suggest(format: str, target: Target, **choice: Any) -> None:
    """Print the utterances most worth labelling, each with the present guess.

    They are stored utterances, whole, so keep them as private as the log. In JSON each line is an
    answer: correct it, and give the file to `teach`.
    """
    with target.editor() as editor:
        suggestions = editor.suggest(**choice)
    _print(suggestions, format)
    if not suggestions:
        click.echo("No utterance is left to label.", err=True)


@click.command()
@click.argument("texts", metavar="[TEXT]...", nargs=-1)
@click.option("--undo", is_flag=True, help="Let them be suggested again.")
@editing_options()
def skip(texts: tuple[str, ...], undo: bool, target: Target) -> None:
    """Suggest these utterances no more. With none, print those that were skipped."""
    with target.editor() as editor:
        if texts:
            (editor.unskip if undo else editor.skip)(texts)
        skipped = editor.skipped()
    if texts:
        click.echo(f"Skipped: {counted(len(skipped), 'utterance')}.")
    else:
        _print(({"text": text} for text in skipped), "text")


@click.command()
@format_option("text", "json")
@editing_options()
def estimate(format: str, target: Target) -> None:
    """Estimate how much of ordinary traffic is acted on rightly, wrongly, or refused."""
    with target.editor() as editor:
        found = editor.estimate(trend=True)
    if format == "json":
        _print([found], format)
    elif found["right"] is None:
        raise click.ClickException("An estimate needs a named intent, and unanswered traffic.")
    else:
        click.echo(f"Snapshot {found['snapshot']} on ordinary traffic, with 90% intervals\n")
        for kind, (least, most) in found["intervals"].items():
            click.echo(f"  {kind.title():<9}{found[kind]:5.1f}%  ({least:.0f} to {most:.0f})")
        click.echo("\n   Answers   Right   Wrong Refused")
        for point in found["trend"]:
            click.echo(f"{point['answers']:10,}{_outcomes(point)}")
        click.echo("\n   Traffic   Right   Wrong Refused  Intent (confused with)")
        for own in found["intents"]:
            rivals = f" ({', '.join(own['confused_with'])})" if own["confused_with"] else ""
            say(f"{own['share']:9.1f}%{_outcomes(own)}  {own['name']}{rivals}")


def _labelled_files(command: Callable[..., None]) -> Command:
    """These flags are no settings, as a daemon's settings describe its logs."""
    for flag, about in (
        ("--encoding", "The files' encoding, if it is not UTF-8."),
        ("--intent-field", "The field or column that holds the intent."),
        ("--text-field", "The field or column that holds the utterance."),
    ):
        click.option(flag, help=about)(command)
    path = click.Path(exists=True, allow_dash=True, path_type=Path)
    return click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=path)(command)


@click.command()
@_labelled_files
@click.option(
    "--public", is_flag=True, help="You wrote these utterances: rules and exports may hold them."
)
@editing_options("tokenizer", "mask")
def teach(paths: list[Path], public: bool, target: Target, **reading: str | None) -> None:
    """Take the answers in these files and folders (tables, JSON or Rasa's YAML), and publish.

    The state is made if there is none. Answers are as private as any utterance, unless --public.
    """
    from ablstream.store.database import DATABASE_FILE
    from ablstream.teach.files import gather
    from ablstream.teach.labels import read_labels
    from ablstream.text.tokenizer import Tokenizer

    given: Any = gather(paths, **reading)
    settings = target.settings
    is_new = target.spec is None and not (require_state(settings) / DATABASE_FILE).exists()
    if is_new:  # a bad file must leave no state behind
        tokenizer = Tokenizer(settings.tokenizer or Tokenizer.name, settings.mask is not False)
        given = read_labels(given, tokenizer, public, distinct=True, report=say)
    with target.editor(create=is_new) as editor:
        result = editor.teach(given, public, report=say)
        if is_new:
            click.echo(f"Made a new state in {settings.state}.")
        too_rare = _published(editor, result)["too_rare"]
    if too_rare:
        click.echo(
            f"Too rare to appear whole in rules and exports: {counted(too_rare, 'answer')}. "
            "The parser still learns from all.\n"
            "To publish wording that you wrote yourself, teach it with --public."
        )


@click.command()
@click.option("--withdraw", metavar="TEXT", multiple=True, help="Take back the answer for TEXT.")
@click.option("--since", metavar="VERSION", type=int, help="Only those given after that snapshot.")
@format_option("json", "text", "rasa")
@editing_options()
def answers(withdraw: tuple[str, ...], since: int | None, format: str, target: Target) -> None:
    """Print the answers that were taught, oldest first, or withdraw some."""
    from ablstream.learn.answers import written_out
    from ablstream.store.store import Store
    from ablstream.teach.checks import with_slot_texts
    from ablstream.teach.rasa import SYNTAX, write_rasa

    if withdraw:
        with target.editor() as editor:
            _published(editor, editor.withdraw(withdraw))
        return
    if target.spec:
        with target.editor() as editor:
            rows = editor.answers(since)
    else:
        with Store(require_state(target.settings)) as store:
            rows = list(map(with_slot_texts, written_out(store.get("answers"), since)))
    if format != "rasa":
        _print(rows, format)
        return
    click.echo(write_rasa(row for row in rows if "intent" in row).encode(), nl=False)
    if left_out := sum("intent" not in row for row in rows):
        click.echo(f"Left out {left_out:,} with no intent, which Rasa's format needs.", err=True)
    if changed := sum("intent" in row and bool(SYNTAX.search(row["text"])) for row in rows):
        click.echo(f"In {changed:,}, a square bracket or backslash became a space.", err=True)


@click.command()
@click.argument("old")
@click.argument("new")
@click.option("--kind", type=click.Choice(["intent", "slot"]), help="If both have the old name.")
@editing_options()
def rename(old: str, new: str, kind: Any, target: Target) -> None:
    """Change an intent's or a slot's name, in every answer and wherever it was given.

    If NEW is in use, the two become one. A slot's roles, such as OLD.origin, follow it.
    """
    with target.editor() as editor:
        _published(editor, editor.rename(old, new, kind))


@click.command()
@_labelled_files
@click.option(
    "--fail-under",
    metavar="PERCENT",
    type=click.FloatRange(0, 100),
    default=0,
    help="Exit with status 1 if fewer utterances are wholly right. A refused one is not, "
    "unless it is labelled out_of_scope.",
)
@format_option("text", "json")
@snapshot_options()
def test(paths: list[Path], fail_under: float, format: str, target: Target, **reading: Any) -> None:
    """Score a snapshot on the labelled utterances in any files and folders that `teach` takes."""
    from ablstream.teach.labels import read_labels
    from ablstream.teach.scores import is_exact, score, try_snapshot

    snapshot = target.snapshot()
    pairs = try_snapshot(snapshot, read_labels(paths, snapshot.tokenizer, **reading).rows)
    scores = score(pairs)
    if format == "json":
        _print([{"snapshot": snapshot.version, **scores}], format)
    else:
        click.echo(f"Snapshot {snapshot.version} on {counted(len(pairs), 'utterance')}\n")
        say("\n".join(_report(scores)))
    if 100 * sum(is_exact(*pair) for pair in pairs) / len(pairs) < fail_under:
        raise click.ClickException(f"{scores['exact']}% are wholly right, under {fail_under:g}%.")


def _published(editor: Editor, result: Any) -> dict[str, Any]:
    """Says which snapshot has the change, and returns the counts of answers."""
    counts = editor.accuracy()
    say_published(editor, result, f"is taught with {counted(counts['answers'], 'answer')}")
    return counts


def _print(rows: Iterable[dict[str, Any]], format: str) -> None:
    import orjson

    from ablstream.teach.guesses import one_line

    lines = (orjson.dumps(row).decode() if format == "json" else one_line(row) for row in rows)
    write("".join(f"{line}\n" for line in lines).encode())


def _outcomes(figures: dict[str, Any]) -> str:
    return "".join(f"{figures[key]:7.1f}%" for key in ("right", "wrong", "refused"))


def _report(scores: dict[str, Any]) -> Iterator[str]:
    for key, title in (
        ("right", "Right action"),
        ("wrong", "Wrong action"),
        ("refused", "Refused"),
        ("intent_accuracy", "Best guess right"),
        ("slot_precision", "Slot precision"),
        ("slot_recall", "Slot recall"),
        ("slot_f1", "Slot F1"),
        ("exact", "Wholly right"),
    ):
        if scores[key] is not None:
            yield f"  {title:<17}{scores[key]:6.1f}%"
    if scores["intents"]:
        yield "\nUtterances   Right   Wrong Refused  Intent"
    for name, own in sorted(scores["intents"].items(), key=lambda entry: entry[1]["right"]):
        yield f"{own['utterances']:10,}{_outcomes(own)}  {name}"
    for kind in ("intent", "slot"):
        if confusions := scores[f"{kind}_confusions"]:
            yield f"\nCommonest {kind} errors (expected -> found)"
        for each in confusions:
            expected, found = (each[side] or "(none)" for side in ("expected", "found"))
            yield f"{each['count']:7,}  {expected} -> {found}"
