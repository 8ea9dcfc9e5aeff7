"""The table of formats, and the one call that writes any of them."""

from dataclasses import dataclass
from typing import Any

from ablstream.errors import ExportError
from ablstream.export.report import Report


@dataclass(frozen=True)
class Format:
    media_type: str
    suffix: str


@dataclass(frozen=True)
class Export:
    content: bytes
    media_type: str
    suffix: str
    report: Report


FORMATS = {
    "json": Format("application/json", ".json"),
    "msgpack": Format("application/vnd.msgpack", ".msgpack"),
}


def export_snapshot(snapshot: Any, format: str) -> Export:
    """The snapshot in one of FORMATS. The same snapshot and options give the same bytes."""
    if format not in FORMATS:
        raise ExportError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    content = snapshot.to_json() if format == "json" else snapshot.to_bytes()
    content = content.encode() if isinstance(content, str) else content
    report = Report("the whole snapshot", snapshot.coverage)
    return Export(content, FORMATS[format].media_type, FORMATS[format].suffix, report)
