"""`align`, `cluster` and `select`: ABL's three phases, as filters that pipe into each other."""

import logging
from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Any, get_args

import click

from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.cli.options import Command, settings_options
from ablstream.cli.progress import aligning
from ablstream.config import READING, Settings

if TYPE_CHECKING:
    from ablstream.text.spans import TypedSpans

logger = logging.getLogger(__name__)

Output = tuple[list[str], Iterable["TypedSpans"]]  # comment lines, and hypotheses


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

    path = click.Path(dir_okay=False, allow_dash=True, readable=False)
    click.option("-e", "--exclude-empty", is_flag=True, help="No hypotheses of no words.")(command)
    click.option("-o", "--output", type=path, default="-", help="Write to this file.")(command)
    click.option("-i", "--input", "input_file", type=path, help="The same as FILE.")(command)
    return click.argument("file", type=path, required=False)(command)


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
    with aligning(method, len(sentences)) as report:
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
