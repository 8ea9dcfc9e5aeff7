"""Find the snapshot that a command was pointed at."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ablstream.config import Settings, names_kafka

if TYPE_CHECKING:
    from ablstream.grammar.snapshot import Snapshot


def open_snapshot(settings: Settings, spec: str | None) -> "Snapshot":
    """`spec` is a file, a URL, a version in the state, or None for the state's latest."""
    from ablstream.grammar.snapshot import Snapshot
    from ablstream.store.store import Store

    if spec is None or (spec.isdecimal() and settings.state):
        if settings.state is None:
            raise click.UsageError("Give --state DIR or --snapshot FILE|URL.")
        with Store(Path(settings.state)) as store:
            return Snapshot.from_bytes(store.snapshot(int(spec) if spec else None))
    if spec.startswith(("http://", "https://")):
        from ablstream.client import Client

        return Client(spec, settings.read_token).snapshot()
    if names_kafka(spec):
        from ablstream.scale.message_topic import read_snapshot

        return Snapshot.from_bytes(read_snapshot(spec, settings))
    return Snapshot.load(spec)
