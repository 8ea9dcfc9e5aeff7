"""`ablstream learn`."""

import time
from threading import Event
from typing import TYPE_CHECKING

import click

from ablstream.cli.options import LEARNING, require_state, settings_options
from ablstream.cli.terminal import progress
from ablstream.config import READING, Settings
from ablstream.errors import InputError
from ablstream.export.report import counted

if TYPE_CHECKING:
    from ablstream.engine.engine import Engine
    from ablstream.sources.source import Source
    from ablstream.text.batch import Batch, Receipt


@click.command()
@click.argument(
    "files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, allow_dash=True)
)
@click.option("--cluster", metavar="ADDRESS", help="Build the evidence on this Dask scheduler.")
@settings_options(*LEARNING, *READING)
def learn(files: tuple[str, ...], cluster: str | None, settings: Settings) -> None:
    """Read files to their end, and publish a snapshot.

    Run again on a file that has grown, it adds only what is new. - is standard input.
    """
    started, state = time.monotonic(), require_state(settings)
    from ablstream.engine.engine import Engine
    from ablstream.grammar.intents.merged import merged_intents
    from ablstream.sources.files.file import FileSource

    with progress("Opening the state"):
        engine = Engine(settings)
    with engine:
        before = engine.status()
        sources = [FileSource(file, settings, follow=False) for file in files]
        if cluster:
            from ablstream.scale.backfill import backfill

            with progress("Gathering evidence on the cluster"):
                backfill(engine, sources, cluster)
        else:
            for source in sources:
                _read(engine, source)
        after = engine.status()
        new = {key: after[key] - before[key] for key in ("sentences", "rejected", "skipped")}
        if new["rejected"] and not after["sentences"]:
            raise InputError(f"Nothing was learned: all {new['rejected']:,} records were rejected.")
        with progress("Learning the grammar"):
            snapshot = engine.finish()
    intents = counted(len(merged_intents(snapshot.grammar)), "intent")
    click.echo(
        f"{new['sentences']:,} new sentences, {new['rejected']:,} rejected, "
        f"{new['skipped']:,} skipped, in {time.monotonic() - started:.1f} s.\n"
        f"Snapshot {snapshot.version} has {intents} and "
        f"{len(snapshot.grammar.classes)} classes, and {snapshot.coverage:.0%} "
        f"of the {snapshot.sentences:,} sentences that count are familiar.\n"
        f"See it with: ablstream show --state {state}"
    )


def _read(engine: "Engine", source: "Source") -> None:
    from ablstream.engine.budget import Budget
    from ablstream.engine.feeding import RejectionLog, feed

    size, rejections = source.lag, RejectionLog()
    with progress(f"Reading {source.name}", size) as advance:

        def report(batch: "Batch", receipt: "Receipt") -> None:
            rejections(batch, receipt)
            advance((size or 0) - (source.lag or 0))

        feed(engine, source, Event(), report, Budget.of(engine.settings.memory_mb).bulk)
