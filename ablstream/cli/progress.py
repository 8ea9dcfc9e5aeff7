"""Progress on stderr, drawn only for a terminal."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

MANY_SENTENCES = 10_000


@contextmanager
def progress(title: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Yields a function that takes how much is done, and perhaps of what. Else it pulses."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(escape(title), total=total)
        yield lambda done, total=total: bar.update(task, completed=done, total=total)


def aligning(method: str, sentences: int) -> AbstractContextManager[Callable[..., None]]:
    """Edit distance reports the pairs that it has done."""
    if method in ("wm", "wb") and sentences >= MANY_SENTENCES:
        logging.getLogger(__name__).warning(
            f"Warning: edit distance takes quadratic time, and there are {sentences:,} sentences. "
            "st1 to st4 and context take linear time."
        )
    return progress("Aligning")
