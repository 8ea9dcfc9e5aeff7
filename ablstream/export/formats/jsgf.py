"""JSGF for PocketSphinx: a rule for each intent, with no recursion."""

import re

from ablstream.export.dictionary import spoken_speller
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.rule_set import CLOSING, OPENING, Column, Pattern, Ranked, select_rules
from ablstream.export.word_lists import Entry
from ablstream.grammar.snapshot import Snapshot

# PocketSphinx copies a rule into every place that uses it. This bounds the words in all copies.
WORD_BUDGET = 30_000
_WORDS_PER_COPY = 4  # what entering and leaving a rule costs
# PocketSphinx keeps the quotes of a quoted token, so these cannot be escaped.
_SYNTAX = re.compile(r'[=;|*+<>()\[\]{}/"\\]')


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spell = spoken_speller(snapshot.tokenizer, options, _SYNTAX)
    rules = select_rules(snapshot, spell, options.templates, fit=_within_budget)
    names = {entry.name for entry in rules.lists.values()}
    # A template of one class is named after it, and so is that class's rule.
    intents = {f"{name}__" if name in names else name: p for name, p in rules.intents.items()}
    choices = [(sum(p.share for p in found), f"<{name}>") for name, found in intents.items()]
    before, after = (f" [<{name}>]" * (name in names) for name in (OPENING, CLOSING))
    lines = ["#JSGF V1.0 UTF-8;", "", "grammar ablstream;", ""]
    lines.append(f"public <root> ={before} (\n{_weighted(choices)} ){after};\n")
    for name, patterns in intents.items():
        bodies = [(p.share, " ".join(map(_column, _own_columns(p)))) for p in patterns]
        # PocketSphinx starts at any one of the public rules, so there is only one.
        lines.append(f"<{name}> =\n{_weighted(bodies)};\n")
    for entry in rules.lists.values():
        members = " | ".join(f"/{uses}/ {text}" for text, uses in entry.members.items())
        lines.append(f"<{entry.name}> = {members};")
    return "\n".join([*lines, ""]).encode(), rules.report


def _weighted(choices: list[tuple[float, str]]) -> str:
    return "    " + "\n  | ".join(f"/{max(share, 1e-6):.6f}/ {text}" for share, text in choices)


def _own_columns(pattern: Pattern) -> list[Column]:
    """Openings and closings are written once, around all the intents."""
    return [
        column
        for column in pattern.columns
        if getattr(column.choices[0][0][0], "name", None) not in (OPENING, CLOSING)
    ]


def _column(column: Column) -> str:
    texts = [
        (uses, " ".join(f"<{item.name}>" if isinstance(item, Entry) else item for item in items))
        for items, uses in column.choices
    ]
    if len(texts) == 1:
        return f"[{texts[0][1]}]" if column.skipped else texts[0][1]
    body = " | ".join(f"/{uses}/ {text}" for uses, text in texts)
    return f"[{body}]" if column.skipped else f"({body})"


def _within_budget(ranked: Ranked) -> Ranked:
    """Take the rules that cover most for their size. The commonest is always taken."""
    lists = {entry for _, pattern in ranked for entry in pattern.entries()}
    sizes = {e: _WORDS_PER_COPY + sum(text.count(" ") + 1 for text in e.members) for e in lists}
    costs = [
        sum(
            sizes[item] if isinstance(item, Entry) else item.count(" ") + 1
            for column in _own_columns(pattern)
            for items, _ in column.choices
            for item in items
        )
        for _, pattern in ranked
    ]
    kept, spent = [0], costs[0]
    for number in sorted(range(1, len(ranked)), key=lambda n: -ranked[n][1].share / costs[n]):
        if spent + costs[number] <= WORD_BUDGET:
            kept.append(number)
            spent += costs[number]
    return [ranked[number] for number in sorted(kept)]
