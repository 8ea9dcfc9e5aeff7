"""Rule names: the name that a person gave a class, as far as every loader can read it."""

import unicodedata

import regex

from ablstream.grammar.model import Grammar

_UNREADABLE = regex.compile(r"[^\p{Lu}\p{Ll}\p{Lo}0-9]+")
# Words with a meaning in some format, and the names of states and of unnamed classes.
_RESERVED = regex.compile(r"root|start|null|void|garbage|masked_.*|[sx][0-9]+(_.*)?")


def readable(name: str | None) -> str:
    """Letters and digits, with one `_` for each run of anything else. May be empty."""
    return _UNREADABLE.sub("_", unicodedata.normalize("NFKC", name or "")).strip("_")


def rule_names(grammar: Grammar) -> dict[str, str]:
    """A name for each class id, distinct even without case."""
    names = {label: label for label in grammar.classes}
    taken: set[str] = set()
    for label, phrase_class in grammar.classes.items():
        name = readable(phrase_class.name)
        if not name:
            continue
        if name[0].isdigit() or _RESERVED.fullmatch(name.lower()) or name.lower() in taken:
            name = f"{label}_{name}"
        taken.add(name.lower())
        names[label] = name
    return names
