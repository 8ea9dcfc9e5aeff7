"""Snapshots in the formats that dialog and speech systems load."""

from ablstream.export.registry import FORMATS, Export, export_snapshot
from ablstream.export.report import Report

__all__ = ["FORMATS", "Export", "Report", "export_snapshot"]
