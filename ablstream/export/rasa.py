"""Rasa training data: an intent for each template, with examples, and a lookup for each class.

Members of a class are not synonyms ("turn on", "turn off"), so none are written.
"""

import math
import re
from collections.abc import Iterator
from itertools import cycle

from ablstream.export.lexicon import INEXPRESSIBLE, LeftOutError, Lexicon, build_lexicon
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_templates
from ablstream.export.spacing import Spacing
from ablstream.grammar.snapshot import Snapshot

TEMPLATE_BUDGET = 300
_FEWEST_EXAMPLES = 5
_EXAMPLES = 5_000  # shared among the intents by their traffic
_MOST_EXAMPLES = 200
# Brackets annotate entities, and Rasa decodes \u in a file that is all ASCII.
_SYNTAX = re.compile(r"[\[\]]|\\[uU]")
# A model learns a masked detail's shape from these, which belong to nobody.
_STAND_INS = {
    "<number>": "0000000000",
    "<email>": "name@host.invalid",
    "<url>": "https://host.invalid/",
}
_PLACEHOLDER = re.compile("|".join(_STAND_INS))


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    lexicon = build_lexicon(snapshot.grammar, lambda words: _writable(spacing.join(words)))
    templates, report = select_templates(snapshot, lexicon, options.templates or TEMPLATE_BUDGET)
    classes = snapshot.grammar.classes
    entities = {label for label in lexicon.entries if classes[label].slot or classes[label].name}
    # Each use of a class takes its next member, so that the examples show as many as they can.
    turns = {label: cycle(entry.members) for label, entry in lexicon.entries.items()}
    lines = ['version: "3.1"', "nlu:"]
    total = sum(templates.values()) or 1.0
    for template, share in templates.items():
        wanted = min(max(round(_EXAMPLES * share / total), _FEWEST_EXAMPLES), _MOST_EXAMPLES)
        possible = math.prod(len(lexicon.entries[label].members) for label in template)
        examples = [
            _example(template, turns, entities, lexicon, spacing)
            for _ in range(min(wanted, possible))
        ]
        lines += _block("intent", lexicon.name_of(template), list(dict.fromkeys(examples)))
    for entry in lexicon.entries.values():
        if values := [text for text in entry.members if not _PLACEHOLDER.search(text)]:
            lines += _block("lookup", entry.name, values)
    return "\n".join([*lines, ""]).encode(), report


def _writable(text: str) -> str:
    if _SYNTAX.search(text):
        raise LeftOutError(INEXPRESSIBLE)
    return text


def _example(
    template: tuple[str, ...],
    turns: dict[str, "cycle[str]"],
    entities: set[str],
    lexicon: Lexicon,
    spacing: Spacing,
) -> str:
    example = previous = ""
    for label in template:
        text = _PLACEHOLDER.sub(lambda match: _STAND_INS[match[0]], next(turns[label]))
        example += spacing.between(previous, text) if previous else ""
        example += f"[{text}]({lexicon.entries[label].name})" if label in entities else text
        previous = text
    return example


def _block(kind: str, name: str, examples: list[str]) -> Iterator[str]:
    yield f'- {kind}: "{name}"'
    yield "  examples: |"
    yield from (f"    - {example}" for example in examples)
