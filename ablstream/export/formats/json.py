"""The whole snapshot as JSON."""

from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.grammar.snapshot import Snapshot


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    return snapshot.to_json(), Report("the whole snapshot", snapshot.coverage)
