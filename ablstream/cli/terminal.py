"""What a terminal is shown: progress, and users' text, which must not command it."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """`text` with its control characters, other than line feeds, written as escapes."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def say(text: str) -> None:
    click.echo(printable(text))


def write(content: bytes) -> None:
    """Data for another program, which is changed only if a terminal gets it."""
    click.echo(printable(content.decode()).encode() if sys.stdout.isatty() else content, nl=False)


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
