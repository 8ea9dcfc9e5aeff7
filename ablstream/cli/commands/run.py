"""`ablstream run`."""

import signal

import click

from ablstream.cli.options import EVERYTHING, require_state, settings_options
from ablstream.config import Settings


@click.command()
@settings_options(*EVERYTHING)
def run(settings: Settings) -> None:
    """Learn from live sources, and serve snapshots over HTTP.

    Sentences may also be posted to /v1/sentences. SIGTERM or Ctrl-C stops it cleanly.
    """
    require_state(settings)
    # Until the daemon exists there is nothing to finish.
    signal.signal(signal.SIGTERM, lambda *_: click.get_current_context().exit())
    from ablstream.daemon import Daemon

    daemon = Daemon(settings)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: daemon.stop())
    daemon.run()
