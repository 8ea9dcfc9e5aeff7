"""ABL's three phases, as filters that pipe into each other, and `evaluate`, which scores them."""

import json
import logging
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import wraps
from typing import TYPE_CHECKING, Any, get_args

import click

from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.cli.options import Command, settings_options
from ablstream.cli.terminal import progress
from ablstream.config import READING, Settings

if TYPE_CHECKING:
    from ablstream.abl.evaluation import Result
    from ablstream.text.spans import TypedSpans

logger = logging.getLogger(__name__)

Output = tuple[list[str], Iterable["TypedSpans"]]  # comment lines, and hypotheses

MANY_SENTENCES = 10_000
_HEADINGS = ("precision", "recall", "F1", "sentence F1", "recall bound", "removed")
_FILE = click.Path(dir_okay=False, allow_dash=True, readable=False)


def _filter(phase: Callable[..., Output]) -> Command:
    """Give a phase its input's path, and write what it returns: perhaps over that very file."""

    @wraps(phase)
    def command(file: str | None, input_file: str | None, output: str, **options: Any) -> None:
        from ablstream.abl.abl_writer import format_abl

        if file and input_file:
            raise click.UsageError("Give the input once, as FILE or with -i.")
        comments, corpus = phase(file or input_file or "-", **options)
        with click.open_file(output, "wb") as target:
            target.write("".join(f"{comment}\n" for comment in comments).encode())
            target.writelines(map(format_abl, corpus))
            target.flush()

    click.option("-e", "--exclude-empty", is_flag=True, help="No hypotheses of no words.")(command)
    click.option("-o", "--output", type=_FILE, default="-", help="Write to this file.")(command)
    click.option("-i", "--input", "input_file", type=_FILE, help="The same as FILE.")(command)
    return click.argument("file", type=_FILE, required=False)(command)


@click.command()
@click.option("-a", "--align", "method", type=click.Choice(get_args(AlignMethod)), required=True)
@settings_options(*READING)
@_filter
def align(path: str, method: AlignMethod, exclude_empty: bool, settings: Settings) -> Output:
    """Write each sentence's hypotheses, in the ABL format.

    Reads FILE or standard input. Words are taken as written; lines starting with # are comments.

    \b
    wm           edit distance over all pairs of sentences (quadratic)
    wb           the same, biased towards links at similar positions
    st1, st2     the suffix tree's openings, the prefix tree's closings
    st3, st4     both; and each opening with each later closing
    context      the graded hypotheses of the default method
    left, right  the branching baselines
    """
    from ablstream.abl import methods
    from ablstream.abl.corpus import read_sentences

    sentences, comments = read_sentences(path, settings)
    if comments:
        logger.info(
            f"Lines starting with # were copied as comments: {len(comments):,}. "
            "Put a space before one that is a sentence."
        )
    with _aligning(method, len(sentences)) as report:
        return comments, methods.align(sentences, method, not exclude_empty, report)


@click.command()
@_filter
def cluster(path: str, exclude_empty: bool) -> Output:
    """Merge the types of hypotheses that share a span.

    Reads the ABL format from FILE or standard input.
    """
    from ablstream.abl.clustering import merge_types
    from ablstream.abl.corpus import read_hypotheses

    corpus, comments = read_hypotheses(path, not exclude_empty)
    return comments, merge_types(corpus)


@click.command()
@click.option("-s", "--select", "method", type=click.Choice(get_args(SelectMethod)), required=True)
@_filter
def select(path: str, method: SelectMethod, exclude_empty: bool) -> Output:
    """Remove crossing hypotheses.

    Reads the ABL format from FILE or standard input.

    \b
    first    the earlier hypothesis wins
    leaf     by the probability of its words among all hypotheses
    branch   by the probability of its words given its type
    context  by the probability that the default method gives it
    """
    from ablstream.abl import methods
    from ablstream.abl.corpus import read_hypotheses

    corpus, comments = read_hypotheses(path, not exclude_empty)
    return comments, methods.select(corpus, method)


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
            with _aligning(method := aligner or "context", len(trees)) as report:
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


def _aligning(method: str, sentences: int) -> AbstractContextManager[Callable[..., None]]:
    """Edit distance reports the pairs that it has done."""
    if method in ("wm", "wb") and sentences >= MANY_SENTENCES:
        logger.warning(
            f"Warning: edit distance takes quadratic time, and there are {sentences:,} sentences. "
            "st1 to st4 and context take linear time."
        )
    return progress("Aligning")
