"""`align`, `cluster` and `select`: ABL's three phases, as filters that pipe into each other."""

import logging
from collections.abc import Iterable
from typing import TYPE_CHECKING, get_args

import click

from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.cli.options import READING, Command, settings_options
from ablstream.cli.pair_progress import pair_progress
from ablstream.config import Settings

if TYPE_CHECKING:
    from ablstream.text.spans import TypedSpans

logger = logging.getLogger(__name__)


def _filter_options(command: Command) -> Command:
    path = click.Path(dir_okay=False, allow_dash=True, readable=False)
    for decorate in (
        click.option("-e", "--exclude-empty", is_flag=True, help="No hypotheses without words."),
        click.option("-o", "--output", type=path, default="-", help="Write to this file."),
        click.option("-i", "--input", "input_file", type=path, help="The same as FILE."),
        click.argument("file", type=path, required=False),
    ):
        command = decorate(command)
    return command


@click.command()
@click.option("-a", "--align", "method", type=click.Choice(get_args(AlignMethod)), required=True)
@_filter_options
@settings_options(*READING)
def align(
    method: AlignMethod,
    file: str | None,
    input_file: str | None,
    output: str,
    exclude_empty: bool,
    settings: Settings,
) -> None:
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

    sentences, comments = read_sentences(_one_input(file, input_file), settings)
    if comments:
        logger.info(
            f"Lines starting with # were copied as comments: {len(comments):,}. "
            "Put a space before one that is a sentence."
        )
    with pair_progress(len(sentences)) as report:
        corpus = methods.align(sentences, method, not exclude_empty, report)
    _write(comments, corpus, output)


@click.command()
@_filter_options
def cluster(file: str | None, input_file: str | None, output: str, exclude_empty: bool) -> None:
    """Merge the types of hypotheses that share a span.

    Reads the ABL format from FILE or standard input.
    """
    from ablstream.abl.clustering import merge_types
    from ablstream.abl.corpus import read_hypotheses

    corpus, comments = read_hypotheses(_one_input(file, input_file), not exclude_empty)
    _write(comments, merge_types(corpus), output)


@click.command()
@click.option("-s", "--select", "method", type=click.Choice(get_args(SelectMethod)), required=True)
@_filter_options
def select(
    method: SelectMethod, file: str | None, input_file: str | None, output: str, exclude_empty: bool
) -> None:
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

    corpus, comments = read_hypotheses(_one_input(file, input_file), not exclude_empty)
    _write(comments, methods.select(corpus, method), output)


def _one_input(file: str | None, input_file: str | None) -> str:
    if file and input_file:
        raise click.UsageError("Give the input once, as FILE or with -i.")
    return file or input_file or "-"


def _write(comments: list[str], corpus: Iterable["TypedSpans"], output: str) -> None:
    """The input has been read in full, so `output` may be the same file."""
    from ablstream.abl.abl_writer import format_abl

    with click.open_file(output, "wb") as file:
        file.write("".join(f"{comment}\n" for comment in comments).encode())
        file.writelines(map(format_abl, corpus))
        file.flush()
