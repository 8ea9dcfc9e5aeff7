"""`ablstream demo`."""

import json
from pathlib import Path

import click

from ablstream.cli.terminal import progress
from ablstream.config import Settings
from ablstream.errors import SettingsError

_ANSWERS = 100
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.option("--state", type=_FOLDER, help="Keep the result here, to try the other commands.")
@click.option("--files", type=_FOLDER, help="Only write the sample's log, answers and test here.")
def demo(state: Path | None, files: Path | None) -> None:
    """Learn from a synthetic sample stream, teach it, and show an intent with its slots."""
    from ablstream.demo import sample_answers

    labelled = sample_answers()
    stream, answer_for = [row["text"] for row in labelled], {row["text"]: row for row in labelled}
    unseen = [row for row in sample_answers(500, seed=1) if row["text"] not in answer_for]
    if files:
        answers = map(json.dumps, list(answer_for.values())[: 2 * _ANSWERS])
        _write_files(files, stream, list(answers), list(map(json.dumps, unseen)))
        return
    from ablstream.cli.screens import grammar_screen
    from ablstream.engine.engine import Engine
    from ablstream.teach.guesses import guess
    from ablstream.text.batch import Batch

    click.echo(f"Learning from {len(stream):,} synthetic utterances, such as:\n")
    click.echo("".join(f"  {text}\n" for text in stream[:3]))
    with Engine(Settings(state=state)) as engine:
        with progress("Learning"):
            if "demo" not in engine.positions():
                if engine.status()["sentences"]:
                    raise SettingsError(
                        f"{state} holds sentences already. The demo needs a new folder."
                    )
                engine.add(Batch(stream, positions={"demo": True}))
            snapshot = engine.publish()
        click.echo("\n".join(grammar_screen(snapshot, limit=6)))
        if not engine.answers():
            with progress("Teaching"):
                asked = [row["text"] for row in engine.suggest(_ANSWERS)]
                given = [answer_for[text] for text in asked if text in answer_for]
                snapshot = engine.teach(given, public=True)
        taught, scores = len(engine.answers()), engine.test(unseen)
    click.echo(
        "\nYou name intents and slots by answering `ablstream suggest`. Here the sample's own\n"
        f"templates gave {taught} answers. Of {len(unseen)} new utterances, "
        f"{scores['exact']:.0f}% are now wholly right.\n"
        "Start on your own text with: ablstream learn FILE --state DIR\n"
    )
    [found] = guess(snapshot, ["I need a flight from Oslo to New York next Friday"])
    click.echo(f"  {found['text']}\n")
    click.echo(f"  {'intent':<13}{found['intent'] or found['intent_id']}")
    for slot in found["slots"]:
        click.echo(f"  {slot['name']:<13}{slot['text']}")


def _write_files(folder: Path, log: list[str], answers: list[str], test: list[str]) -> None:
    contents = {"log.txt": log, "answers.jsonl": answers, "test.jsonl": test}
    if taken := [name for name in contents if (folder / name).exists()]:
        raise SettingsError(f"{folder} already has {taken[0]}. Give another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in contents.items():
        (folder / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")
        click.echo(f"{folder / name}: {len(lines):,} lines")
