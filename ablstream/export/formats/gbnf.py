"""GBNF, to constrain a language model: the graph, and a rule for each intent.

A rule with no recursion is one token to llguidance, which would keep the graph from reading words
that it had begun. So the root holds the intents word by word, as far as the parser has room. Each
intent is also written whole, to be used alone, and those are the root with `--templates`.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from ablstream.export.gbnf_graph import START, graph_rules
from ablstream.export.gbnf_intents import fit_intents
from ablstream.export.gbnf_limits import fit_graph
from ablstream.export.gbnf_text import MASKED_RULES, is_word, literal, pattern_rule
from ablstream.export.options import Options
from ablstream.export.report import Report, counted
from ablstream.export.rule_set import Items, Pattern, RuleSet, select_rules
from ablstream.export.selection import rules_beside_graph, with_rules
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import Entry, Refusals, build_word_lists, spell_list
from ablstream.grammar.snapshot import Snapshot


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    spacing = Spacing(snapshot.tokenizer)
    foreign: defaultdict[str, str] = defaultdict(lambda: f"rule--{len(foreign)}")

    def named(name: str) -> str:
        return name.replace("_", "-").lower() if name.isascii() else foreign[name]

    if options.templates:
        rules = select_rules(snapshot, " ".join, options.templates, codes=bool)
        lines, report = _whole_rules(rules, spacing, {}, named), rules.report
        roots = list(map(named, rules.apart_from(rules.lists.values())))
        lines.insert(0, f"intent--any ::= {' | '.join(roots)}")
        roots = ["intent--any"]
    else:
        fitted = fit_graph(snapshot, build_word_lists(snapshot.grammar, " ".join, codes=is_word))
        rules = rules_beside_graph(snapshot, " ".join, is_word)
        told = fit_intents(rules, fitted, spacing)
        lists = {
            entry.name: spell_list(entry.name, entry.source, " ".join, Refusals())
            for entry in fitted.entries.values()
            if entry.source.name
        }
        whole = {name + "--whole" * (name in told): found for name, found in rules.intents.items()}
        lines = [
            *(f"# {named(name)}: {name}" for name in told if named(name) != name),
            *graph_rules(fitted, {named(name): found for name, found in told.items()}, spacing),
            "",
            *_whole_rules(replace(rules, intents=whole), spacing, lists, named),
        ]
        roots = [*map(named, told), START]
        report = with_rules(fitted.report, rules, fitted.report.coverage)
        complete = sum(not paths.brief for found in told.values() for paths in found)
        notes = {
            "intent": len(rules.intents) - len(told),
            "rarer rule": sum(map(len, rules.intents.values())) - complete,
        }
        if beyond := " and ".join(counted(n, noun) for noun, n in notes.items() if n):
            note = f"from the root, {beyond} (see --templates)"
            report = replace(report, left_out=(*report.left_out, note))
    root = f"root ::= {' | '.join(roots)}"
    return "\n".join([root, "", *lines, *MASKED_RULES, ""]).encode(), report


def _whole_rules(
    rules: RuleSet, spacing: Spacing, more_lists: dict[str, Entry], named: Callable[[str], str]
) -> list[str]:
    def spelled(item: str | Entry) -> str:
        return (
            named(item.name) if isinstance(item, Entry) else literal(spacing.join(item.split(" ")))
        )

    def rule(name: str, choices: list[str]) -> str:
        return f"# {name}\n" * (named(name) != name) + f"{named(name)} ::= {' | '.join(choices)}"

    lists = (more_lists | {entry.name: entry for entry in rules.lists.values()}).values()
    tight = {entry for entry in lists if any(_is_tight(text, spacing) for text in entry.members)}

    def is_tight(item: str | Entry) -> bool:
        return item in tight if isinstance(item, Entry) else _is_tight(item, spacing)

    lines = [
        rule(name, [_sequence(p, spelled, is_tight) for p in patterns])
        for name, patterns in rules.apart_from(lists).items()
    ]
    for entry in lists:
        patterns_of_digits = map(pattern_rule, entry.source.patterns)
        lines.append(rule(entry.name, [*map(spelled, entry.members), *patterns_of_digits]))
    return lines


def _is_tight(text: str, spacing: Spacing) -> bool:
    return not (text.isascii() or (spacing.before(text) and spacing.after(text)))


def _as_text(choice: Items) -> str:
    def text(entry: Entry) -> str:
        fixed = len(entry.members) == 1 and not entry.source.patterns
        return next(iter(entry.members)) if fixed else f"\0{entry.name}"

    return " ".join(item if isinstance(item, str) else text(item) for item in choice)


def _sequence(
    pattern: Pattern, spelled: Callable[[str | Entry], str], is_tight: Callable[[str | Entry], bool]
) -> str:
    """The column least often skipped is always there. Each other has a space on that side."""
    columns = pattern.columns
    items = (item for column in columns for choice, _ in column.choices for item in choice)
    space = '" "?' if any(map(is_tight, items)) else '" "'
    anchor = min(columns, key=lambda c: c.skipped / max(c.uses, 1))
    texts, before_anchor = [], True
    for column in columns:
        # llguidance fails on two choices that are the same text, as with a list of one member.
        distinct = {_as_text(choice): choice for choice, _ in column.choices}.values()
        body = " | ".join(f" {space} ".join(map(spelled, choice)) for choice in distinct)
        body = f"({body})" if len(distinct) > 1 else body
        if column is anchor:
            texts.append(body)
            before_anchor = False
        else:
            spaced = f"{body} {space}" if before_anchor else f"{space} {body}"
            texts.append(f"({spaced})?" if column.skipped else spaced)
    return " ".join(texts)
