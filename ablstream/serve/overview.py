"""The part of a snapshot that people read."""

from typing import Any

from ablstream.engine.engine import Engine
from ablstream.grammar.model import PhraseClass
from ablstream.grammar.rules.render import as_typed


def get_overview(engine: Engine, version: int) -> dict[str, Any]:
    """Intents and classes. Members are pairs, as JavaScript reorders an object's numeric keys."""
    snapshot = engine.snapshot(version)
    grammar = snapshot.grammar
    # Either form splits into the member's own words again, so the page can send it back.
    write = as_typed if snapshot.tokenizer.name == "unicode" else str
    classes = [
        {
            "id": label,
            "name": found.name,
            "slot": found.slot,
            "open": found.open,
            "uses": sum(found.members.values()) + found.unknown,
            "members": [(write(member), uses) for member, uses in found.members.items()],
        }
        for label, found in sorted(grammar.classes.items(), key=lambda entry: _rank(entry[1]))
    ]
    taught = snapshot.tagger.names if snapshot.tagger else ()
    named = filter(None, (found.name for found in grammar.classes.values()))
    return {
        "intents": engine.intents(version),
        "sentences": snapshot.sentences,
        "coverage": snapshot.coverage,
        "classes": classes,
        "slots": sorted({*taught, *named}),
        "uncovered": snapshot.uncovered,
    }


def _rank(found: PhraseClass) -> tuple[bool, bool, int]:
    """Named classes, then slots, and of each kind first those with the most to show."""
    return found.name is None, not found.slot, -sum(found.members.values())
