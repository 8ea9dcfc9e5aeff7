"""What a person can ask of an export."""

import re
from dataclasses import dataclass
from pathlib import Path

from ablstream.errors import ExportError

_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*")
MAX_TEMPLATES = 100_000


@dataclass(frozen=True, kw_only=True)
class Options:
    dictionary: Path | str | None = None  # a recogniser's pronouncing dictionary
    vocabulary: Path | str | None = None  # words of the language at large, commonest first
    language: str = "en"
    templates: int | None = None  # rules, in place of the format's own budget or of the graph
    all_intents: bool = False  # also those that have no name
    intents: tuple[str, ...] = ()  # only these, by name or id

    def __post_init__(self) -> None:
        if not _LANGUAGE_TAG.fullmatch(self.language):
            raise ExportError(f"{self.language!r} is not a language tag such as en or pt-BR.")
        if self.templates is not None and not 1 <= self.templates <= MAX_TEMPLATES:
            raise ExportError(f"The number of templates must be from 1 to {MAX_TEMPLATES:,}.")
