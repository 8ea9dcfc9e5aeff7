"""The table of formats, and the one call that writes any of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ablstream.errors import ExportError
from ablstream.export.options import Options
from ablstream.export.report import Report

if TYPE_CHECKING:
    from ablstream.grammar.snapshot import Snapshot


@dataclass(frozen=True)
class Format:
    description: str
    media_type: str
    suffix: str
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Export:
    content: bytes
    media_type: str
    suffix: str
    report: Report


_TEXT = "text/plain; charset=utf-8"
_YAML = "application/yaml"

# Each is written by the module of the same name, which is imported only when it is asked for.
FORMATS = {
    "json": Format("The whole snapshot", "application/json", ".json"),
    "msgpack": Format("The whole snapshot, compact", "application/vnd.msgpack", ".msgpack"),
    "jsgf": Format("A strict speech grammar", _TEXT, ".gram", ("dictionary", "templates")),
    "arpa": Format(
        "An n-gram model for speech recognisers", _TEXT, ".arpa", ("dictionary", "vocabulary")
    ),
    "srgs": Format(
        "A W3C speech grammar",
        "application/srgs+xml",
        ".grxml",
        ("dictionary", "language", "templates"),
    ),
    "hassil": Format(
        "Home Assistant sentences",
        _YAML,
        ".yaml",
        ("language", "templates", "all_intents", "intents"),
    ),
    "rasa": Format("Rasa training data", _YAML, ".yml", ("templates",)),
    "gbnf": Format("A constraint for language models", _TEXT, ".gbnf", ("templates",)),
    "nltk": Format("A probabilistic grammar for NLTK", _TEXT, ".pcfg", ("templates",)),
}


def export_snapshot(
    snapshot: "Snapshot",
    format: str,
    *,
    dictionary: Path | str | None = None,
    vocabulary: Path | str | None = None,
    language: str | None = None,
    templates: int | None = None,
    all_intents: bool = False,
    intents: Iterable[str] | None = None,
) -> Export:
    """The snapshot in one of FORMATS. The same snapshot and options give the same bytes."""
    if format not in FORMATS:
        raise ExportError(f"Unknown format {format!r}. Choose from {', '.join(FORMATS)}.")
    if isinstance(intents, str):
        intents = intents.split(",")
    options = Options(
        dictionary=dictionary,
        vocabulary=vocabulary,
        language="en" if language is None else language,
        templates=templates,
        all_intents=all_intents,
        intents=tuple(name.strip() for name in intents or ()),
    )
    for option, value in (vars(options) | {"language": language}).items():
        if value and option not in FORMATS[format].options:
            takers = ", ".join(name for name in FORMATS if option in FORMATS[name].options)
            raise ExportError(f"The option {option} is for {takers}, not for {format}.")
    content, report = import_module(f"ablstream.export.formats.{format}").write(snapshot, options)
    return Export(content, FORMATS[format].media_type, FORMATS[format].suffix, report)
