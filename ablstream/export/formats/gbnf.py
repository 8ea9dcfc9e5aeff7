"""GBNF, to constrain a language model: the graph, unrolled so that no rule is recursive.

llguidance turns every rule without recursion into one greedy token. In a recursive grammar each
class would be such a token, and having begun "new york" it could not go back to "new" + "year".
With no recursion at all the whole grammar is one token, which is matched exactly.
"""

import re
from collections import defaultdict
from itertools import groupby
from os.path import commonprefix

from ablstream.export.automaton import Automaton
from ablstream.export.options import Options
from ablstream.export.paths import MAX_PHRASES
from ablstream.export.report import Report
from ablstream.export.selection import select_graph
from ablstream.export.spacing import Spacing
from ablstream.export.unrolling import unrolled
from ablstream.export.word_lists import Entry, build_word_lists
from ablstream.grammar.snapshot import Snapshot

ARC_BUDGET = 80_000
# llama.cpp follows each alternative by itself. Past this many phrases, speed outranks legibility
# and members share their first letters.
PLAIN_PHRASES = 10_000
_FEW = 4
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
    lexicon = build_word_lists(snapshot.grammar, spacing.join)
    graph, report = select_graph(
        snapshot, lexicon, options, lambda whole: unrolled(whole, MAX_PHRASES, ARC_BUDGET)
    )
    factored = sum(len(entry.members) for entry in lexicon.entries.values()) > PLAIN_PHRASES
    class_rules: list[str] = []
    parts = {
        label: _write_class(label, entry, spacing, factored, class_rules)
        for label, entry in lexicon.entries.items()
    }
    masked = {
        found
        for e in lexicon.entries.values()
        for found in _PLACEHOLDER.findall(" ".join(e.members))
    }
    class_rules += [f"masked-{name[1:-1]} ::= {_MASKED[name]}" for name in sorted(masked)]
    return "\n".join([*class_rules, "", *_state_rules(graph, parts), ""]).encode(), report


def _write_class(
    label: str, entry: Entry, spacing: Spacing, factored: bool, lines: list[str]
) -> list[Part]:
    name = entry.name.replace("_", "-").lower() if entry.name.isascii() else label
    if name != entry.name:
        lines.append(f"# {entry.name}")
    groups = defaultdict(list)
    for text in entry.members:
        groups[spacing.before(text), spacing.after(text)].append(text)
    parts = []
    for number, ((before, after), texts) in enumerate(groups.items()):
        rule = f"{label}--{number}" if number else name
        whole = [text for text in texts if not factored or _PLACEHOLDER.search(text)]
        alternatives = [*map(_literal, whole), *_factor(sorted({*texts} - {*whole}))]
        lines.append(f"{rule} ::= {' | '.join(alternatives)}")
        parts.append((rule, before, after))
    return parts


def _factor(texts: list[str], depth: int = 3) -> list[str]:
    """Alternatives that read the sorted `texts`, with common beginnings written once."""
    if len(texts) <= _FEW or not depth:
        return [_literal(text) for text in texts]
    alternatives = []
    for _, alike in groupby(texts, key=lambda text: text[0]):
        group = list(alike)
        common = commonprefix(group)  # noqa: RUF071 (these are not paths)
        rests = _factor([text[len(common) :] for text in group if text != common], depth - 1)
        tail = f" ({'|'.join(rests)}){'?' * (common in group)}" if rests else ""
        alternatives.append(_literal(common) + tail)
    return alternatives


def _literal(text: str) -> str:
    return " ".join(
        f"masked-{piece[1:-1]}"
        if piece in _MASKED
        else '"' + piece.replace("\\", "\\\\").replace('"', '\\"') + '"'
        for piece in _PLACEHOLDER.split(text)
        if piece
    )


def _state_rules(graph: Automaton, parts: dict[str, list[Part]]) -> list[str]:
    """Rules for states, and for a class followed by a state, which many states share."""
    rows = graph.rows()
    arrivals = defaultdict(set, {0: {False}})  # whether the phrase before wants a space after it
    for label, target in {(label, target) for row in rows.values() for label, target, _ in row}:
        arrivals[target].update(after for _, _, after in parts[label])
    names: dict[str, str] = {}  # by body, so that equal rules are written once
    rules: dict[tuple[int, bool], str] = {}

    def named(body: str) -> str:
        return names.get(body) or names.setdefault(body, f"s{len(names)}")

    for state in sorted(rows, reverse=True):
        ways = [
            (named(f"{name} {rules[target, after]}") if target in rows else name, before)
            for label, target, _ in rows[state]
            for name, before, after in parts[label]
        ]
        for wants_space in sorted(arrivals[state]):
            spaced = "|".join(way for way, before in ways if wants_space and before)
            tight = [way for way, before in ways if not (wants_space and before)]
            body = "|".join([f'" " ({spaced})', *tight] if spaced else tight)
            ends_here = state and graph.finals[state]
            rules[state, wants_space] = named(f"({body})?" if ends_here else body)
    return [*(f"{name} ::= {body}" for body, name in names.items()), f"root ::= {rules[0, False]}"]
