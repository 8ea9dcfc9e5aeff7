"""Home Assistant sentences."""

from ablstream.export.formats.hassil.document import write

__all__ = ["write"]
