"""`evaluate`: score a method, or a file of brackets, against a treebank."""

import json
from typing import TYPE_CHECKING, get_args

import click

from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.cli.progress import aligning

if TYPE_CHECKING:
    from ablstream.abl.evaluation import Result

_HEADINGS = ("precision", "recall", "F1", "sentence F1", "recall bound", "removed")
_FILE = click.Path(dir_okay=False, allow_dash=True, readable=False)


@click.command()
@click.argument("treebank", type=_FILE)
@click.argument("brackets", type=_FILE, required=False)
@click.option(
    "-a",
    "--align",
    "aligner",
    type=click.Choice(get_args(AlignMethod)),
    help="Run this method, as `align` does. With only -s, it is context.",
)
@click.option(
    "-s",
    "--select",
    "selectors",
    type=click.Choice(get_args(SelectMethod)),
    multiple=True,
    help="Then cluster and select; may be repeated. Without it, all hypotheses are scored.",
)
@click.option("-e", "--exclude-empty", is_flag=True, help="Align without empty hypotheses.")
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option("--words", is_flag=True, help="Only print the treebank's sentences, to be parsed.")
def evaluate(
    treebank: str,
    brackets: str | None,
    aligner: AlignMethod | None,
    selectors: tuple[SelectMethod, ...],
    exclude_empty: bool,
    as_json: bool,
    words: bool,
) -> None:
    """Score a method, or a file of brackets, against a treebank.

    TREEBANK holds Penn brackets or CoNLL-U. BRACKETS (- for standard input) has the same sentences,
    as `align`, `select` or `parse` wrote them, or as a treebank. Without it, the default method and
    any other that you name learn from the treebank's words.
    """
    from ablstream.abl.tree import without_punctuation
    from ablstream.abl.treebank import read_trees

    if brackets and (aligner or selectors or brackets == treebank == "-"):
        raise click.UsageError("Give a treebank, and either a file of brackets or a method.")
    as_written = read_trees(treebank)
    trees = without_punctuation(as_written)
    if words:
        lines = (" ".join(tree.words) for tree in trees)
        # Indented, a sentence that starts with # is no comment to `align`.
        click.echo("\n".join(f" {line}" if line[0] == "#" else line for line in lines).encode())
        return

    from ablstream.abl.evaluation import Experiment
    from ablstream.abl.parses import read_parses

    experiment, results = Experiment(trees), []
    if brackets:
        results.append(experiment.given("brackets", read_parses(brackets, as_written)))
    else:
        if aligner or selectors:
            with aligning(method := aligner or "context", len(trees)) as report:
                results += experiment.run(method, selectors or [None], not exclude_empty, report)
        results.append(experiment.default())
    results += experiment.baselines()
    if as_json:
        click.echo(json.dumps({"sentences": len(trees), "results": [r._asdict() for r in results]}))
    else:
        click.echo(_table(results, len(trees)))


def _table(results: list["Result"], sentences: int) -> str:
    width = max(len(result.method) for result in results)
    headings = [f"{heading:>6}" for heading in _HEADINGS]
    lines = ["  ".join([f"{'method':{width}}", *headings])]
    for method, *figures in results:
        cells = (f"{figure:{len(h)}.1f}" for figure, h in zip(figures, headings, strict=True))
        lines.append("  ".join([f"{method:{width}}", *cells]))
    note = f"Sentences: {sentences:,}. Percentages, without one-word and whole-sentence spans."
    return "\n".join([*lines, "", note])
