"""`ablstream run`, `serve` and `page`."""

import gc
import signal
from collections.abc import Callable

import click

from ablstream.cli.options import EVERYTHING, KAFKA, require_state, settings_options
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
    _stop_on_signals(daemon.stop)
    daemon.run()


@click.command()
@settings_options("listen", "wyoming", "read_token", "text_field", *KAFKA)
@click.option(
    "--snapshot",
    "spec",
    metavar="FILE|URL",
    required=True,
    help="A snapshot file, a daemon's URL or a kafka:// topic. Its changes are followed.",
)
def serve(settings: Settings, spec: str) -> None:
    """Parse for programs, Rasa and Home Assistant, with a snapshot and no state.

    Any number can run behind a load balancer. SIGTERM or Ctrl-C stops it cleanly.
    """
    signal.signal(signal.SIGTERM, lambda *_: click.get_current_context().exit())
    from concurrent.futures import ThreadPoolExecutor

    from ablstream.engine.replica import Replica
    from ablstream.scale.following import follow
    from ablstream.serve.server import HttpServer

    replica = Replica(settings)
    server = HttpServer(replica, [replica.link])
    gc.freeze()  # or each full collection would stall requests to walk every loaded module
    follow(replica, spec)
    _stop_on_signals(server.stop)
    ThreadPoolExecutor(1, "HTTP").submit(server.run).result()


def _stop_on_signals(stop: Callable[[], None]) -> None:
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop())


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
