"""Reach the state, the daemon or the snapshot that a command is pointed at."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, TypeAlias

import click

import ablstream
from ablstream.cli.options import KAFKA, Command, require_state, settings_options
from ablstream.cli.terminal import progress, say
from ablstream.config import Settings, names_kafka
from ablstream.errors import StateInUseError

Editor: TypeAlias = "ablstream.Engine | ablstream.Client"

URL = click.option("--url", "spec", help="A daemon's address, in place of --state.")
_SNAPSHOT = click.option(
    "--snapshot",
    "spec",
    metavar="FILE|URL|N",
    help="A snapshot file, a daemon's URL, a kafka:// topic, or a version kept in --state.",
)


@dataclass(frozen=True)
class Target:
    settings: Settings
    spec: str | None  # what --snapshot or --url gave

    def snapshot(self, wanted: str | None = None) -> "ablstream.Snapshot":
        """The one pointed at, or else another version, file or address that is `wanted`."""
        from ablstream.store.store import Store

        settings, spec = self.settings, self.spec if wanted in (None, "latest") else wanted
        version = int(spec) if spec and re.fullmatch(r"\d{1,18}", spec) else None
        url = spec if version is None else self.spec
        if url and url.startswith(("http://", "https://")):
            with ablstream.Client(url, settings.read_token) as client:
                return client.snapshot(version)
        if spec is None or (version is not None and settings.state):
            if settings.state is None:
                raise click.UsageError("Give --state DIR or --snapshot FILE|URL.")
            with Store(Path(settings.state)) as store:
                return ablstream.Snapshot.from_bytes(store.snapshot(version))
        if names_kafka(spec):
            from ablstream.scale.message_topic import read_snapshot

            return ablstream.Snapshot.from_bytes(read_snapshot(spec, settings))
        return ablstream.Snapshot.load(spec)

    @contextmanager
    def editor(self, trees: bool = True, create: bool = False) -> Iterator[Editor]:
        """The daemon that has the state open, or else an engine of our own."""
        from ablstream.serve.owner import owner_token
        from ablstream.store.database import ADDRESS_FILE
        from ablstream.store.store import Store

        settings, url = self.settings, self.spec
        token = settings.read_token or settings.edit_token  # only `trends` takes the first
        if url is None:
            state = require_state(settings)
            if not create:
                Store(state).close()  # a mistyped folder must not become a new state
            try:
                Store(state, write=True).close()
            except StateInUseError:
                if not (state / ADDRESS_FILE).exists():
                    raise
                url, token = (state / ADDRESS_FILE).read_text(), token or owner_token(state)
        with (
            progress("Applying"),
            ablstream.Client(url, token) if url else ablstream.Engine(settings, trees) as editor,
        ):
            yield editor


def target_options(
    option: Command, *names: str, hidden: tuple[str, ...]
) -> Callable[[Command], Command]:
    """Add `option`, --state and these settings, and pass them to the command as its `target`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_target(settings: Settings, spec: str | None, **values: Any) -> Any:
            return command(target=Target(settings, spec), **values)

        return settings_options("state", *names, hidden=hidden)(option(with_target))

    return decorate


def snapshot_options(*names: str) -> Callable[[Command], Command]:
    return target_options(_SNAPSHOT, "read_token", *names, hidden=KAFKA)


def editing_options(*names: str) -> Callable[[Command], Command]:
    learning = ("seed", "memory_mb", "encoder", "keep_snapshots")
    return target_options(URL, "edit_token", *names, hidden=learning)


def say_published(editor: Editor, result: Any, what: str) -> int:
    """`result` is an engine's snapshot, or a client's version. Returns the version."""
    version = getattr(result, "version", result)
    say(f"Snapshot {version} {what}.")
    if (held := editor.held()) not in (None, version):
        say(f"Snapshot {held} is held and still served. `ablstream release` ends that.")
    return version
