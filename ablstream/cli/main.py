"""The `ablstream` command."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from ablstream.cli import commands
from ablstream.errors import AblstreamError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (AblstreamError, OSError) as error:
            if getattr(error, "errno", None) == errno.EPIPE:
                raise  # click ends quietly, as `| head` expects
            if isinstance(error, OSError) and error.filename:
                raise click.ClickException(f"{error.filename}: {error.strerror}.") from error
            raise click.ClickException(str(error)) from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ablstream")
def main() -> None:
    """Learn the grammar of a text stream, with no labels. Try `ablstream demo` first."""
    # Our matrices are small, and BLAS threads would only spin against the trees' own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A batch makes thousands of short-lived lists, which need no search for cycles.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # or the last search for cycles would take a tenth of a second
    if isinstance(sys.stdout, io.TextIOWrapper):  # a word or a path may be outside its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    log = logging.getLogger("ablstream")
    log.setLevel(logging.INFO)
    if handler := logging.lastResort:  # it follows stderr, which a progress bar redirects
        handler.setLevel(logging.INFO)
        log.handlers = [handler]


for _found in iter_modules(commands.__path__):
    for _value in vars(import_module(f"{commands.__name__}.{_found.name}")).values():
        if isinstance(_value, click.Command):
            main.add_command(_value)
