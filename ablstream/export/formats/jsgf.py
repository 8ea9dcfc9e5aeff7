"""JSGF for PocketSphinx: a rule for each intent, with no recursion."""

import re

from ablstream.export.content.rules import CLOSING, OPENING, Column, Pattern, Ranked, select_rules
from ablstream.export.report import Report
from ablstream.export.words.dictionary import File, spoken_spelling
from ablstream.export.words.lists import Entry, Speller
from ablstream.grammar.snapshot import Snapshot

# PocketSphinx copies a rule into every place that uses it. This bounds the words in all copies.
WORD_BUDGET = 30_000
_WORDS_PER_COPY = 4  # what entering and leaving a rule costs
# PocketSphinx keeps the quotes of a quoted token, so these cannot be escaped.
_SYNTAX = re.compile(r'[=;|*+<>()\[\]{}/"\\]')


def write(
    snapshot: Snapshot, dictionary: File = None, templates: int | None = None
) -> tuple[bytes, Report]:
    speller = Speller(spoken_spelling(snapshot.tokenizer, dictionary, _SYNTAX))
    rules = select_rules(snapshot, speller, templates, fit=_within_budget)
    names = {entry.name for entry in rules.lists.values()}
    intents = rules.intents
    choices = [(sum(p.share for p in found), f"<{name}>") for name, found in intents.items()]
    before, after = (f" [<{name}>]" * (name in names) for name in (OPENING, CLOSING))
    lines = ["#JSGF V1.0 UTF-8;", "", "grammar ablstream;", ""]
    lines.append(f"public <root> ={before} (\n{_weighted(choices)} ){after};\n")
    for name, patterns in intents.items():
        bodies = [(p.share, " ".join(map(_column, p.own()))) for p in patterns]
        # PocketSphinx starts at any one of the public rules, so there is only one.
        lines.append(f"<{name}> =\n{_weighted(bodies)};\n")
    for entry in rules.lists.values():
        members = " | ".join(f"/{uses}/ {text}" for text, uses in entry.members.items())
        lines.append(f"<{entry.name}> = {members};")
    return "\n".join([*lines, ""]).encode(), rules.report


def _weighted(choices: list[tuple[float, str]]) -> str:
    return "    " + "\n  | ".join(f"/{max(share, 1e-6):.6f}/ {text}" for share, text in choices)


def _column(column: Column) -> str:
    texts = column.written("<{}>".format)
    if len(texts) == 1:
        return f"[{texts[0][0]}]" if column.skipped else texts[0][0]
    body = " | ".join(f"/{uses}/ {text}" for text, uses in texts)
    return f"[{body}]" if column.skipped else f"({body})"


def _within_budget(ranked: Ranked) -> Ranked:
    """Take the rules that cover most for their size. The commonest is always taken.

    Up to half the budget first goes to the usual wording of each intent's commonest rule.
    """
    lists = {entry for _, pattern in ranked for entry in pattern.entries()}
    sizes = {e: _WORDS_PER_COPY + sum(text.count(" ") + 1 for text in e.members) for e in lists}

    def cost(pattern: Pattern) -> int:
        items = (i for column in pattern.own() for run, _ in column.choices for i in run)
        return sum(sizes[i] if isinstance(i, Entry) else i.count(" ") + 1 for i in items)

    kept = {0: ranked[0][1]}
    spent = cost(kept[0])
    firsts = {name: n for n, (name, _) in reversed(list(enumerate(ranked)))}
    briefs = [(n, ranked[n][1].briefly()) for n in firsts.values() if n]
    whole = [(n, pattern) for n, (_, pattern) in enumerate(ranked)]
    briefs.sort(key=lambda entry: cost(entry[1]))
    whole.sort(key=lambda entry: -entry[1].share / cost(entry[1]))
    for candidates, budget in (briefs, spent + WORD_BUDGET // 2), (whole, WORD_BUDGET):
        for number, pattern in candidates:
            more = cost(pattern) - (cost(kept[number]) if number in kept else 0)
            if spent + more <= min(budget, WORD_BUDGET):
                kept[number], spent = pattern, spent + more
    return [(ranked[number][0], kept[number]) for number in sorted(kept)]
