"""The XML form of the W3C Speech Recognition Grammar Specification 1.0: intents, and the graph."""

import re
from contextlib import suppress
from html import escape
from itertools import starmap

from ablstream.errors import ExportError
from ablstream.export.content.graph import Graph, select_graph
from ablstream.export.content.rules import Column, RuleSet, select_rules
from ablstream.export.report import Report
from ablstream.export.words.dictionary import File, spoken_spelling
from ablstream.export.words.lists import Entry, Speller
from ablstream.grammar.snapshot import Snapshot

# A double quote delimits a token, and the specification gives no way to escape it.
_SYNTAX = re.compile('"')
_NUMBER = "<number>"
_DIGIT = '<ruleref uri="#masked_digit"/>'
_DIGITS = f'<item repeat="1-">{_DIGIT}</item>'
_NOTHING = '<ruleref special="NULL"/>'


def write(
    snapshot: Snapshot, dictionary: File = None, language: str = "en", templates: int | None = None
) -> tuple[bytes, Report]:
    # Digits are left to the recogniser, unless its words are given: they may not be among them.
    masked = None if dictionary else _NUMBER
    spell = spoken_spelling(snapshot.tokenizer, dictionary, _SYNTAX, masked)
    speller = Speller(spell, _is_digits) if masked else Speller(spell)
    if templates:
        rules = select_rules(snapshot, speller, templates)
        entries, states, others, report = rules.lists, [], [], rules.report
    else:
        graph, entries, report = select_graph(snapshot, speller)
        states, rules = _state_rules(graph, entries), RuleSet({}, {}, {}, Report("no rule", 0))
        with suppress(ExportError):  # the graph is enough
            rules = select_rules(snapshot, speller)
        others = [_item(report.coverage * (1 - rules.report.coverage), _refer("s0"))]
        holds = f"{report.holds}, and {rules.report.holds}"
        report = Report(holds, max(report.coverage, rules.report.coverage), report.left_out)

    lists = {entry.name: entry for entry in [*entries.values(), *rules.lists.values()]}
    intents = rules.intents
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0"'
        f' xml:lang="{language}" mode="voice" root="root">',
    ]
    choices = [_item(sum(p.share for p in found), _refer(name)) for name, found in intents.items()]
    lines += _rule("root", choices + others, "public")
    for name, patterns in intents.items():
        items = [_item(p.share, "".join(map(_column, p.columns))) for p in patterns]
        lines += _rule(name, items, "public")
    for entry in lists.values():
        lines += _rule(entry.name, _members(entry, digits=bool(masked)), "public")
    if any(_DIGIT in line for line in lines):
        lines += _rule("masked_digit", [_item(0.1, str(digit)) for digit in range(10)])
    return "\n".join([*lines, *states, "</grammar>", ""]).encode(), report


def _state_rules(graph: Graph, entries: dict[str, Entry]) -> list[str]:
    classes, lines = {label: _refer(entry.name) for label, entry in entries.items()}, []
    for state, row in graph.arcs().items():
        ways = ((w, classes[label] + _refer(f"s{to}") if to else _NOTHING) for label, to, w in row)
        lines += _rule(f"s{state}", list(starmap(_item, ways)))
    return lines


def _column(column: Column) -> str:
    total = max(column.skipped + column.uses, 1)
    choices = column.written(_refer, _tokens) + [(_NOTHING, column.skipped)] * bool(column.skipped)
    items = (_item(uses / total, text).lstrip() for text, uses in choices)
    return f"<one-of>{''.join(items)}</one-of>"


def _members(entry: Entry, digits: bool) -> list[str]:
    """A pattern of digits is spoken one digit at a time."""
    total, patterns = sum(entry.members.values()), entry.source.patterns if digits else ()
    items = [_item(uses / total, _tokens(text)) for text, uses in entry.members.items()]
    lengths = sorted({len(pattern) for pattern in patterns if _is_digits(pattern)})
    return items + [_item((1 - entry.share) / len(lengths), _DIGIT * n) for n in lengths]


def _is_digits(pattern: str) -> bool:
    return not pattern.strip("9")


def _tokens(text: str) -> str:
    return " ".join(_DIGITS if word == _NUMBER else escape(word, False) for word in text.split(" "))


def _refer(name: str) -> str:
    return f'<ruleref uri="#{name}"/>'


def _item(weight: float, content: str) -> str:
    """A weight is a positive decimal with no exponent."""
    return f'      <item weight="{max(weight, 1e-7):.7f}">{content}</item>'


def _rule(name: str, items: list[str], scope: str = "private") -> list[str]:
    opening = f'  <rule id="{name}" scope="{scope}">'
    return [opening, "    <one-of>", *items, "    </one-of>", "  </rule>"]
