"""What an export left out, and the coverage that remains."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Report:
    holds: str
    coverage: float  # estimated share of the stream's utterances that the export accepts
    left_out: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [f"Holds {self.holds}.", *(f"Left out: {line}." for line in self.left_out)]
        return "\n".join([*lines, f"Coverage: about {self.coverage:.0%} of the stream."])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
