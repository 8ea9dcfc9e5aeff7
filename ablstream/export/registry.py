"""The table of formats, and the one call that writes any of them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ablstream.errors import ExportError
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


MAX_TEMPLATES = 100_000
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,8}(-[A-Za-z0-9]{1,8})*")
_TEXT = "text/plain; charset=utf-8"
_YAML = "application/yaml"

# After the first two, each has a module of its name, whose `write` takes these options.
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
    if language is not None and not _LANGUAGE_TAG.fullmatch(language):
        raise ExportError(f"{language!r} is not a language tag such as en or pt-BR.")
    if templates is not None and not 1 <= templates <= MAX_TEMPLATES:
        raise ExportError(f"The number of templates must be from 1 to {MAX_TEMPLATES:,}.")
    names = intents.split(",") if isinstance(intents, str) else intents or ()
    options = {
        "dictionary": dictionary,  # a recogniser's pronouncing dictionary
        "vocabulary": vocabulary,  # words of the language at large, commonest first
        "language": language,
        "templates": templates,  # rules, in place of the format's own budget or of the graph
        "all_intents": all_intents,  # also those that have no name
        "intents": tuple(name.strip() for name in names),  # only these, by name or id
    }
    options = {option: value for option, value in options.items() if value}
    for option in options:
        if option not in FORMATS[format].options:
            takers = ", ".join(name for name in FORMATS if option in FORMATS[name].options)
            raise ExportError(f"The option {option} is for {takers}, not for {format}.")
    if format in ("json", "msgpack"):
        content = snapshot.to_json() if format == "json" else snapshot.to_bytes()
        report = Report("the whole snapshot", snapshot.coverage)
    else:
        writer = import_module(f"ablstream.export.formats.{format}")
        content, report = writer.write(snapshot, **options)
    return Export(content, FORMATS[format].media_type, FORMATS[format].suffix, report)
