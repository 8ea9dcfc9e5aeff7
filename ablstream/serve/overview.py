"""The part of a snapshot that people read."""

from typing import Any

from ablstream.grammar.model import Template
from ablstream.grammar.render import as_typed, render_template
from ablstream.grammar.snapshot import Snapshot


def overview_of(snapshot: Snapshot) -> dict[str, Any]:
    """Members are pairs, since JavaScript would reorder an object's numeric keys."""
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
            "in_template": render_template(grammar, Template((label,), 0)),
            "members": [(write(member), uses) for member, uses in found.members.items()],
        }
        for label, found in grammar.classes.items()
    ]
    return {
        "version": snapshot.version,
        "sentences": snapshot.sentences,
        "coverage": snapshot.coverage,
        "classes": classes,
        "templates": grammar.templates,
        "uncovered": snapshot.uncovered,
    }
