"""Learn the grammar of a live text stream, with no labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ablstream.client import Client
    from ablstream.config import Settings
    from ablstream.engine.engine import Engine
    from ablstream.errors import AblstreamError
    from ablstream.export import export_snapshot
    from ablstream.grammar.analysis import Alternative, Analysis, IntentGuess, Slot
    from ablstream.grammar.snapshot import Snapshot

__all__ = [
    "AblstreamError",
    "Alternative",
    "Analysis",
    "Client",
    "Engine",
    "IntentGuess",
    "Settings",
    "Slot",
    "Snapshot",
    "export_snapshot",
]

# Imported on first use, so that the command line starts without NumPy and Numba.
_MODULES = {
    "AblstreamError": "errors",
    "Alternative": "grammar.analysis",
    "Analysis": "grammar.analysis",
    "Client": "client",
    "Engine": "engine.engine",
    "IntentGuess": "grammar.analysis",
    "Settings": "config",
    "Slot": "grammar.analysis",
    "Snapshot": "grammar.snapshot",
    "export_snapshot": "export",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
