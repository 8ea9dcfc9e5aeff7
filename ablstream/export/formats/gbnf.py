"""GBNF, to constrain a language model: the graph, and a rule for each intent.

An intent's rule has no recursion, so llguidance reads it as one token and matches it exactly. That
token would keep the graph from reading words that it had begun, so the root is one or the other.
"""

from collections import defaultdict
from collections.abc import Callable

from ablstream.export.gbnf_graph import START, graph_rules
from ablstream.export.gbnf_limits import fit_graph
from ablstream.export.gbnf_text import MASKED_RULES, literal, pattern_rule
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.rule_set import Pattern, RuleSet, select_rules
from ablstream.export.selection import rules_beside_graph, with_rules
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry, Refusals, build_word_lists, spell_list
from ablstream.grammar.snapshot import Snapshot


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    if options.templates:
        rules = select_rules(snapshot, spacing.join, options.templates)
        lines, report = _intent_rules(rules, spacing, {}), rules.report
        root = "intent--any"
    else:
        fitted = fit_graph(snapshot, build_word_lists(snapshot.grammar, " ".join))
        rules = rules_beside_graph(snapshot, spacing.join)
        named = {
            entry.name: spell_list(entry.name, entry.source, spacing.join, Refusals())
            for entry in fitted.entries.values()
            if entry.source.name
        }
        lines = [*_intent_rules(rules, spacing, named), "", *graph_rules(fitted, spacing)]
        root, report = START, with_rules(fitted.report, rules, fitted.report.coverage)
    return "\n".join([f"root ::= {root}", "", *lines, *MASKED_RULES, ""]).encode(), report


def _intent_rules(rules: RuleSet, spacing: Spacing, more_lists: dict[str, Entry]) -> list[str]:
    foreign: defaultdict[str, str] = defaultdict(lambda: f"rule--{len(foreign)}")

    def named(name: str) -> str:
        return name.replace("_", "-").lower() if name.isascii() else foreign[name]

    def rule(name: str, choices: list[str]) -> str:
        return f"# {name}\n" * (named(name) != name) + f"{named(name)} ::= {' | '.join(choices)}"

    lists = (more_lists | {entry.name: entry for entry in rules.lists.values()}).values()
    tight = {entry for entry in lists if any(_is_tight(text, spacing) for text in entry.members)}

    def is_tight(item: str | Entry) -> bool:
        return item in tight if isinstance(item, Entry) else _is_tight(item, spacing)

    # In format 1, a template of one class is named after it, and so is that class's rule.
    taken = {entry.name for entry in lists}
    intents = {name + "_0" * (name in taken): found for name, found in rules.intents.items()}
    lines = [f"intent--any ::= {' | '.join(map(named, intents))}"] * bool(intents)
    for name, patterns in intents.items():
        lines.append(rule(name, [_sequence(pattern, named, is_tight) for pattern in patterns]))
    for entry in lists:
        patterns_of_digits = map(pattern_rule, entry.source.patterns)
        lines.append(rule(entry.name, [*map(literal, entry.members), *patterns_of_digits]))
    return lines


def _is_tight(text: str, spacing: Spacing) -> bool:
    return not (text.isascii() or (spacing.before(text) and spacing.after(text)))


def _sequence(
    pattern: Pattern, named: Callable[[str], str], is_tight: Callable[[str | Entry], bool]
) -> str:
    """The column least often skipped is always there. Each other has a space on that side."""
    columns = pattern.columns
    items = (item for column in columns for choice, _ in column.choices for item in choice)
    space = '" "?' if any(map(is_tight, items)) else '" "'
    anchor = min(columns, key=lambda c: c.skipped / max(sum(uses for _, uses in c.choices), 1))
    texts, before_anchor = [], True
    for column in columns:
        body = " | ".join(
            f" {space} ".join(named(i.name) if isinstance(i, Entry) else literal(i) for i in choice)
            for choice, _ in column.choices
        )
        body = f"({body})" if len(column.choices) > 1 else body
        if column is anchor:
            texts.append(body)
            before_anchor = False
        else:
            spaced = f"{body} {space}" if before_anchor else f"{space} {body}"
            texts.append(f"({spaced})?" if column.skipped else spaced)
    return " ".join(texts)
