"""Rule names: the name that a person gave a class, slot or intent, as every loader can read it."""

import unicodedata

import regex

from ablstream.grammar.model import Grammar

_UNREADABLE = regex.compile(r"[^\p{Lu}\p{Ll}\p{Lo}0-9]+")
# Words with a meaning in some format, and the names of states and ids.
_RESERVED = regex.compile(
    r"root|start|null|void|garbage|masked_.*|opening|closing|words|quote|[isvx][0-9]+(_.*)?"
)


def readable(name: str | None) -> str:
    """Letters and digits, with one `_` for each run of anything else. May be empty."""
    return _UNREADABLE.sub("_", unicodedata.normalize("NFKC", name or "")).strip("_")


def rasa_intent(name: str) -> str:
    """To Rasa, `faq/hours` is the intent `faq` with a response's key. It allows one slash."""
    return name.replace("/", "_", name.count("/") - 1)


def rule_names(grammar: Grammar) -> dict[str, str]:
    """A name for each class, taught slot and intent, by id or key. Distinct even without case."""
    given = {label: (label, entry.name) for label, entry in grammar.classes.items()}
    given |= {key: (f"v{n}", entry.name) for n, (key, entry) in enumerate(grammar.slots.items(), 1)}
    intents = {label: (label, intent.name) for label, intent in grammar.intents.items()}
    names, taken = {}, set[str]()
    for key, (label, wanted) in (given | intents).items():
        name = readable(wanted)
        if name and (
            name[0].isdigit() or _RESERVED.fullmatch(name.lower()) or name.lower() in taken
        ):
            name = f"{label}_{name}"
        taken.add(name.lower())
        names[key] = name or label
    return names
