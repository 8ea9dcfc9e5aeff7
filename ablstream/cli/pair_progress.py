"""Progress of the methods that align all pairs of sentences."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

from ablstream.cli.progress import progress

logger = logging.getLogger(__name__)

MANY_SENTENCES = 10_000
_SECONDS_BETWEEN_LINES = 5


@contextmanager
def pair_progress(sentences: int) -> Iterator[Callable[[int, int], None]]:
    """Yields a function to tell the pairs done and the pairs in all. It is silent until called."""
    with ExitStack() as stack:
        show: Callable[[float], None] | None = None
        last_line = monotonic()

        def report(done: int, total: int) -> None:
            nonlocal show, last_line
            if show is None:
                if sentences >= MANY_SENTENCES:
                    logger.warning(
                        f"Warning: edit distance takes quadratic time, and {sentences:,} sentences "
                        f"make {total:,} distinct pairs. st1 to st4 and context take linear time."
                    )
                show = stack.enter_context(progress("Aligning pairs", total))
            show(done)
            if done == total:
                stack.close()  # the bar must be gone before results reach the same terminal
            elif not sys.stderr.isatty() and monotonic() > last_line + _SECONDS_BETWEEN_LINES:
                last_line = monotonic()
                logger.info(f"Aligned {done / total:.1%} of {total:,} pairs")

        yield report
