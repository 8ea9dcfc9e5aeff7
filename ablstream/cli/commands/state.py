"""`ablstream status` and `ablstream backup`: both work beside a running daemon."""

import json
import time
from pathlib import Path
from typing import Any

import click

from ablstream.cli.options import require_state, settings_options
from ablstream.config import Settings


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@settings_options("state")
def status(as_json: bool, settings: Settings) -> None:
    """Say what a state holds."""
    from ablstream.store.store import Store

    with Store(require_state(settings)) as store:
        kept, version, tokenizer = store.snapshots(), store.latest_version(), store.get("tokenizer")
        report: dict[str, Any] = store.totals.report() | {
            "snapshot": version,
            "snapshot_created": next((s.created for s in kept if s.version == version), None),
            "snapshots": [info.version for info in kept],
            "held": store.get("held"),
            "tokenizer": tokenizer,
            "state_bytes": store.nbytes,
        }
    if as_json:
        click.echo(json.dumps(report))
        return
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in report["rejections"].items())
    snapshot = "none yet"
    if report["snapshot_created"]:
        when = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(report["snapshot_created"]))
        snapshot = f"{version}{' (held)' if report['held'] else ''}, of {when}; {len(kept)} kept"
    rows = {
        "Sentences": f"{report['sentences']:,} accepted, with {report['words']:,} words",
        "Retained": f"{report['retained']:,}; {report['forgotten']:,} forgotten",
        "Rejected": reasons or "none",
        "Skipped": f"{report['skipped']:,} without a word, or not a user's",
        "Snapshot": snapshot,
        "On disk": f"{report['state_bytes'] / 2**20:,.1f} MiB",
    }
    click.echo("\n".join(f"{title:<11}{text}" for title, text in rows.items()))


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@settings_options("state")
def backup(folder: Path, settings: Settings) -> None:
    """Copy a state to a new FOLDER, which is itself a state."""
    from ablstream.store.store import Store

    with Store(require_state(settings)) as store:
        store.copy_to(folder)
    with Store(folder) as copy:
        click.echo(f"Copied {copy.totals.retained:,} sentences to {folder}.")
