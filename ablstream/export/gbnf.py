"""GBNF, to constrain a language model: the graph, unrolled so that no rule is recursive.

llguidance turns every rule without recursion into one greedy token. In a recursive grammar each
class would be such a token, and having begun "new york" it could not go back to "new" + "year".
With no recursion at all the whole grammar is one token, which is matched exactly.
"""

import re
from collections import defaultdict
from functools import cache

from ablstream.export.automaton import Automaton
from ablstream.export.lexicon import Entry, build_lexicon
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_graph
from ablstream.export.spacing import Spacing
from ablstream.export.templates import MAX_PHRASES
from ablstream.grammar.snapshot import Snapshot

ARC_BUDGET = 40_000
_MASKED = {
    "<number>": '"+"? "("? [0-9] ([0-9() .-]{0,22} [0-9])?',
    "<email>": '[a-zA-Z0-9._+-]{1,64} "@" [a-zA-Z0-9.-]{1,64} "." [a-zA-Z]{2,24}',
    "<url>": '("http" "s"? "://" | "www.") [!-~]{1,200}',
}
_PLACEHOLDER = re.compile(f"({'|'.join(_MASKED)})")

# A rule for those members of a class that agree on wanting a space before and after them.
Part = tuple[str, bool, bool]


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    lexicon = build_lexicon(snapshot.grammar, spacing.join)
    graph, report = select_graph(
        snapshot, lexicon, options, lambda whole: whole.unrolled(MAX_PHRASES, ARC_BUDGET)
    )
    class_rules: list[str] = []
    parts = {
        label: _write_class(label, entry, spacing, class_rules)
        for label, entry in lexicon.entries.items()
    }
    masked = {
        found
        for e in lexicon.entries.values()
        for found in _PLACEHOLDER.findall(" ".join(e.members))
    }
    class_rules += [f"masked-{name[1:-1]} ::= {_MASKED[name]}" for name in sorted(masked)]
    return "\n".join([*_state_rules(graph, parts), "", *class_rules, ""]).encode(), report


def _write_class(label: str, entry: Entry, spacing: Spacing, lines: list[str]) -> list[Part]:
    name = entry.name.replace("_", "-").lower() if entry.name.isascii() else label
    if name != entry.name:
        lines.append(f"# {entry.name}")
    groups = defaultdict(list)
    for text in entry.members:
        groups[spacing.before(text), spacing.after(text)].append(_literal(text))
    parts = []
    for number, ((before, after), literals) in enumerate(groups.items()):
        rule = f"{label}--{number}" if number else name
        lines.append(f"{rule} ::= {' | '.join(literals)}")
        parts.append((rule, before, after))
    return parts


def _literal(text: str) -> str:
    return " ".join(
        f"masked-{piece[1:-1]}"
        if piece in _MASKED
        else '"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"'
        for piece in _PLACEHOLDER.split(text)
        if piece
    )


def _state_rules(graph: Automaton, parts: dict[str, list[Part]]) -> list[str]:
    rows = graph.rows()
    names: dict[str, str] = {}  # by body: states that read the same share a rule

    @cache
    def rule(state: int, wants_space: bool) -> str:
        spaced: list[str] = []
        tight: list[str] = []
        for label, target, _ in rows[state]:
            for name, before, after in parts[label]:
                way = f"{name} {rule(target, after)}" if target in rows else name
                (spaced if wants_space and before else tight).append(way)
        body = " | ".join([f'" " ({" | ".join(spaced)})', *tight] if spaced else tight)
        if state and graph.finals[state]:
            body = f"({body})?"
        return names.setdefault(body, f"s{len(names)}")

    root = f"root ::= {rule(0, False)}"
    return [root, *(f"{name} ::= {body}" for body, name in reversed(names.items()))]
