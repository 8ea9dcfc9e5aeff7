"""`ablstream run` and `page`."""

import signal

import click

from ablstream.cli.options import EVERYTHING, require_state, settings_options
from ablstream.config import Settings
from ablstream.errors import DaemonError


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


@click.command()
@settings_options("state")
def page(settings: Settings) -> None:
    """Print the address of a running daemon's page, with the owner's token.

    Labelling needs that token, as it shows stored utterances. Keep the address to yourself.
    """
    from ablstream.serve.owner import owner_token
    from ablstream.store.database import ADDRESS_FILE

    state = require_state(settings)
    if not ((state / ADDRESS_FILE).exists() and (token := owner_token(state))):
        raise DaemonError(f"No daemon is running on {state}. Start one with `ablstream run`.")
    # A browser keeps the fragment to itself, so the token reaches no proxy's log.
    click.echo(f"{(state / ADDRESS_FILE).read_text()}/#token={token}")
