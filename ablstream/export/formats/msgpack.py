"""The whole snapshot as msgpack, its native form."""

from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.grammar.snapshot import Snapshot


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    return snapshot.to_bytes(), Report("the whole snapshot", snapshot.coverage)
