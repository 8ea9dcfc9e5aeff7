"""What the server needs of the engine's care for memory."""

from ablstream.engine.memory import release_memory

__all__ = ["release_memory"]
