"""The XML form of the W3C Speech Recognition Grammar Specification 1.0: the whole graph."""

import re
from html import escape

from ablstream.export.dictionary import spoken_speller
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_graph
from ablstream.export.word_lists import build_word_lists
from ablstream.grammar.snapshot import Snapshot

# A double quote delimits a token, and the specification gives no way to escape it.
_SYNTAX = re.compile('"')
_NUMBER = "<number>"
_DIGITS = '<item repeat="1-"><ruleref uri="#masked_digit"/></item>'


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    # Digits are left to the recogniser, unless its words are given: they may not be among them.
    masked = None if options.dictionary else _NUMBER
    spell = spoken_speller(snapshot.tokenizer, options, _SYNTAX, masked)
    lexicon = build_word_lists(snapshot.grammar, spell)
    graph, report = select_graph(snapshot, lexicon, options)
    rows = graph.rows()
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0"'
        f' xml:lang="{options.language}" mode="voice" root="root">',
    ]

    def arcs(state: int) -> list[str]:
        return [
            _item(weight, _refer(lexicon.entries[label].name) + (_refer(f"s{to}") * (to in rows)))
            for label, to, weight in rows[state]
        ]

    lines += _rule("root", arcs(0), "public")
    for state in sorted(rows.keys() & set(graph.targets.tolist())):
        ending = [_item(graph.finals[state], '<ruleref special="NULL"/>')]
        lines += _rule(f"s{state}", arcs(state) + ending * bool(graph.finals[state]))
    for entry in lexicon.entries.values():
        total = sum(entry.members.values())
        items = [_item(uses / total, _tokens(text)) for text, uses in entry.members.items()]
        lines += _rule(entry.name, items, "public")
    if any(_DIGITS in line for line in lines):
        lines += _rule("masked_digit", [_item(0.1, str(digit)) for digit in range(10)])
    return "\n".join([*lines, "</grammar>", ""]).encode(), report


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
