"""The engine's calls for teaching."""

from ablstream.engine.core import Core


class Teaching(Core):
    pass
