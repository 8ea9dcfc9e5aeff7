"""What an export left out, and the coverage that remains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    """`coverage` is the estimated share of the stream's utterances that the export accepts."""

    holds: str
    coverage: float
    left_out: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"Holds {self.holds}.", *(f"Left out: {line}." for line in self.left_out)]
        return "\n".join([*lines, f"Coverage: about {self.coverage:.0%} of the stream."])
