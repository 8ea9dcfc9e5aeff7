"""The part of a snapshot that people read."""

from collections import Counter
from typing import Any

from ablstream.grammar.model import Grammar, PhraseClass, Template
from ablstream.grammar.render import as_typed, render_template
from ablstream.grammar.rules import Rule
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.topics import merged_intents

_OF_A_TOPIC = ("ids", "name", "uses", "share", "missed", "keywords", "examples")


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
            "members": [(write(member), uses) for member, uses in found.members.items()],
        }
        for label, found in sorted(grammar.classes.items(), key=lambda entry: _rank(entry[1]))
    ]
    return intents_of(snapshot) | {
        "sentences": snapshot.sentences,
        "coverage": snapshot.coverage,
        "classes": classes,
        "templates": [
            {"classes": template.classes, "parts": _parts(grammar, template), "uses": template.uses}
            for template in grammar.templates
        ],
        "uncovered": snapshot.uncovered,
    }


def intents_of(snapshot: Snapshot) -> dict[str, Any]:
    """By traffic. Intents that share a name are one."""
    intents = [
        {key: getattr(topic, key) for key in _OF_A_TOPIC} | {"rules": _as_read(topic.rules)}
        for topic in merged_intents(snapshot.grammar)
    ]
    return {"version": snapshot.version, "intents": intents}


def _as_read(rules: tuple[Rule, ...]) -> list[dict[str, Any]]:
    """Rules that differ only in their rare wordings read the same, and are shown as one."""
    uses: Counter[str] = Counter()
    for rule in rules:
        uses[rule.text] += rule.uses
    return [{"text": text, "uses": count} for text, count in uses.most_common()]


def _parts(grammar: Grammar, template: Template) -> list[str]:
    """How each of its classes reads in this template."""
    return [
        render_template(grammar, Template((label,), 0, template.wording[place : place + 1]))
        for place, label in enumerate(template.classes)
    ]


def _rank(found: PhraseClass) -> tuple[bool, bool, int]:
    """Named classes, then slots, and of each kind first those with the most to show."""
    return found.name is None, not found.slot, -sum(found.members.values())
