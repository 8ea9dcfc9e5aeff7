"""What people have decided about the grammar. It outranks what is learned."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Edits:
    """Phrases are normalised words joined by single spaces."""

    names: dict[str, str] = field(default_factory=dict)  # class id -> name
    pins: dict[str, str] = field(default_factory=dict)  # phrase -> class id
    blocks: tuple[str, ...] = ()
