"""JSGF for PocketSphinx: the best templates, with common beginnings written once."""

import re

from ablstream.export.dictionary import spoken_speller
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_templates
from ablstream.export.templates import Templates, prefix_tree
from ablstream.export.word_lists import WordLists, build_word_lists
from ablstream.grammar.snapshot import Snapshot

# PocketSphinx copies a rule into every place that uses it. This bounds the words in all copies.
WORD_BUDGET = 16_000
_CANDIDATES = 3_000
_WORDS_PER_COPY = 4  # what entering and leaving a rule costs
# PocketSphinx keeps the quotes of a quoted token, so these cannot be escaped.
_SYNTAX = re.compile(r'[=;|*+<>()\[\]{}/"\\]')


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    lexicon = build_word_lists(
        snapshot.grammar, spoken_speller(snapshot.tokenizer, options, _SYNTAX)
    )
    if options.templates:
        templates, report = select_templates(snapshot, lexicon, options.templates)
    else:
        templates, report = select_templates(
            snapshot, lexicon, _CANDIDATES, lambda candidates: _within_budget(candidates, lexicon)
        )
    lines = ["#JSGF V1.0 UTF-8;", "", "grammar ablstream;", ""]
    lines.append(f"public <root> =\n{_root(templates, lexicon)};\n")
    for entry in lexicon.entries.values():
        members = " | ".join(f"/{uses}/ {text}" for text, uses in entry.members.items())
        lines.append(f"<{entry.name}> = {members};")
    return "\n".join([*lines, ""]).encode(), report


def _within_budget(candidates: Templates, lexicon: WordLists) -> Templates:
    """Take the templates that cover most for their size. The best one is always taken."""
    sizes = {
        label: _WORDS_PER_COPY + sum(text.count(" ") + 1 for text in entry.members)
        for label, entry in lexicon.entries.items()
    }
    best, *others = candidates
    others.sort(key=lambda template: -candidates[template] / sum(map(sizes.__getitem__, template)))
    written: set[tuple[str, ...]] = set()
    kept: Templates = {}
    spent = 0
    for template in [best, *others]:
        beginnings = {template[: end + 1] for end in range(len(template))} - written
        size = sum(sizes[beginning[-1]] for beginning in beginnings)
        if not kept or spent + size <= WORD_BUDGET:
            kept[template] = candidates[template]
            written |= beginnings
            spent += size
    return kept


def _root(templates: Templates, lexicon: WordLists) -> str:
    tree = prefix_tree(templates)
    rows = tree.rows()

    def choices(state: int) -> list[tuple[float, str, int]]:
        ways = [
            (weight, f"<{lexicon.entries[label].name}>", to) for label, to, weight in rows[state]
        ]
        return [*ways, (tree.finals[state], "<NULL>", -1)] if tree.finals[state] else ways

    def alternatives(state: int, indent: str) -> str:
        return f"{indent}  " + f"\n{indent}| ".join(
            f"/{max(weight, 1e-6):.6f}/ {rule}{rest(target, indent)}"
            for weight, rule, target in choices(state)
        )

    def rest(state: int, indent: str) -> str:
        if state not in rows:
            return ""
        (_, rule, target), *others = choices(state)
        if others:
            return f" (\n{alternatives(state, indent + '    ')} )"
        return f" {rule}{rest(target, indent)}"

    return alternatives(0, "  ")
