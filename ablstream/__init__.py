"""Learn the grammar of a live text stream, with no labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ablstream.client import Client as Client
    from ablstream.config import Settings as Settings
    from ablstream.engine.engine import Engine as Engine
    from ablstream.errors import AblstreamError as AblstreamError
    from ablstream.export import export_snapshot as export_snapshot
    from ablstream.grammar.analysis import Alternative as Alternative
    from ablstream.grammar.analysis import Analysis as Analysis
    from ablstream.grammar.analysis import IntentGuess as IntentGuess
    from ablstream.grammar.analysis import Slot as Slot
    from ablstream.grammar.snapshot import Snapshot as Snapshot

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
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
