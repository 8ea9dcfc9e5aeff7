"""Rasa training data: an intent for each template, with examples, and a lookup for each class.

Members of a class are not synonyms ("turn on", "turn off"), so none are written.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import filterfalse

from ablstream.export.examples import Examples
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_templates
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import INEXPRESSIBLE, LeftOutError, build_word_lists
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
    lexicon = build_word_lists(snapshot.grammar, lambda words: _writable(spacing.join(words)))
    # Rasa generalises by itself, and an intent that nobody was seen to use would only mislead it.
    shares = lexicon.shares
    counted = sum(all(map(shares.get, t.classes)) for t in snapshot.grammar.templates)
    limit = options.templates or min(counted or TEMPLATE_BUDGET, TEMPLATE_BUDGET)
    templates, report = select_templates(snapshot, lexicon, limit)
    classes, examples = snapshot.grammar.classes, Examples(snapshot.grammar, lexicon, spacing)
    entities = {
        label: entry.slot
        for label, entry in lexicon.entries.items()
        if classes[label].slot or classes[label].name
    }
    lines = ['version: "3.1"', "nlu:"]
    total = sum(templates.values())
    for template, share in templates.items():
        wanted = min(max(round(_EXAMPLES * share / total), _FEWEST_EXAMPLES), _MOST_EXAMPLES)
        names = [entities.get(label) for label in template]
        annotated = [_annotate(e, names, spacing) for e in examples.several(template, wanted)]
        lines += _block("intent", lexicon.name_of(template), annotated)
    lookups = defaultdict(list)
    for entry in lexicon.entries.values():
        for text in filterfalse(_PLACEHOLDER.search, entry.members):
            lookups[entry.slot].append(text)
    for name, values in lookups.items():
        lines += _block("lookup", name, list(dict.fromkeys(values)))
    return "\n".join([*lines, ""]).encode(), report


def _writable(text: str) -> str:
    if _SYNTAX.search(text):
        raise LeftOutError(INEXPRESSIBLE)
    return text


def _annotate(phrases: tuple[str, ...], entities: list[str | None], spacing: Spacing) -> str:
    texts = [_PLACEHOLDER.sub(lambda match: _STAND_INS[match[0]], phrase) for phrase in phrases]
    return "".join(
        f"{gap}[{text}]({entity})" if entity else gap + text
        for gap, text, entity in zip(spacing.gaps(texts), texts, entities, strict=True)
    )


def _block(kind: str, name: str, examples: list[str]) -> Iterator[str]:
    yield f'- {kind}: "{name}"'
    yield "  examples: |"
    yield from (f"    - {example}" for example in examples)
