"""A grammar for `nltk.PCFG.fromstring`: the graph, over the tokenizer's words."""

from collections import defaultdict
from collections.abc import Sequence

from ablstream.export.content.graph import Graph, select_graph
from ablstream.export.content.rules import RuleSet, select_rules
from ablstream.export.report import Report
from ablstream.export.words.lists import INEXPRESSIBLE, Entry, LeftOutError, Speller
from ablstream.grammar.snapshot import Snapshot

UNKNOWN = "<unk>"  # stands for a run of unknown words


def write(snapshot: Snapshot, templates: int | None = None) -> tuple[bytes, Report]:
    if templates:
        rules = select_rules(snapshot, Speller(_spell), templates)
        lines, entries, report = _intent_rules(rules), rules.lists, rules.report
    else:
        graph, entries, report = select_graph(snapshot, Speller(_spell), f"'{UNKNOWN}'")
        lines = _state_rules(graph, entries)
    for entry in entries.values():
        lines += _productions(entry.name, list(entry.members.items()))
    return "\n".join([*lines, ""]).encode(), report


def _state_rules(graph: Graph, entries: dict[str, Entry]) -> list[str]:
    # A state's rule derives what was read on the way to it. Then only phrases that begin the
    # sentence start a state, and a bottom-up parser is many times faster than the other way round.
    visits = [1, *graph.visits[1:].clip(1e-100).tolist()]
    ways_in: defaultdict[int, list[tuple[str, float]]] = defaultdict(list)
    for state, row in graph.arcs().items():
        for label, target, weight in row:
            names = [f"s{state}"] * bool(state)
            names += [entries[label].name] if label else []
            ways_in[target].append((" ".join(names), visits[state] * weight))
    rules = ((f"s{state}" if state else "root", ways) for state, ways in sorted(ways_in.items()))
    return [line for name, ways in rules for line in _productions(name, ways)]


def _intent_rules(rules: RuleSet) -> list[str]:
    """A rule is a chain of its columns. Nothing derives the empty string, which parsers refuse."""
    patterns = [(name, pattern) for name, found in rules.intents.items() for pattern in found]
    starts = [
        (f"{name}-{n}-0", max(pattern.share, 1e-9)) for n, (name, pattern) in enumerate(patterns)
    ]
    lines = _productions("root", starts)
    for number, (name, pattern) in enumerate(patterns):
        rest, skippable = "", 1.0  # the chain after this column, and its chance of being empty
        for place, column in reversed(list(enumerate(pattern.columns))):
            ways = [(rest, column.skipped * (1 - skippable))]
            for text, uses in column.written():
                ways += [(text, uses * skippable), (f"{text} {rest}", uses * (1 - skippable))]
            rest = f"{name}-{number}-{place}"
            lines += _productions(rest, [way for way in ways if way[1]])
            skippable *= column.skipped / (column.skipped + column.uses)
    return lines


def _spell(words: list[str]) -> str:
    if any(word == UNKNOWN or ("'" in word and '"' in word) for word in words):
        raise LeftOutError(INEXPRESSIBLE)
    return " ".join(f'"{word}"' if "'" in word else f"'{word}'" for word in words)


def _productions(name: str, rules: Sequence[tuple[str, float]]) -> list[str]:
    """NLTK reads no exponents, and wants each name's probabilities to sum to 1."""
    total = sum(weight for _, weight in rules) or 1
    return [f"{name} -> {right} [{max(weight / total, 1e-9):.9f}]" for right, weight in rules]
