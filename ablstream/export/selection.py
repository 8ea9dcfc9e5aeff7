"""The part of the graph that goes into an export, with the report on the rest."""

from contextlib import suppress

import numpy as np

from ablstream.errors import ExportError
from ablstream.export.automaton import Automaton
from ablstream.export.report import Report, counted
from ablstream.export.rule_set import RuleSet, nothing_to_export, select_rules
from ablstream.export.word_lists import Codes, Entry, Speller, WordLists
from ablstream.grammar.snapshot import Snapshot


def select_graph(snapshot: Snapshot, lexicon: WordLists) -> tuple[Automaton, Report]:
    graph = Automaton.of(snapshot.grammar.graph, lexicon.shares)
    if not len(graph) or not any(entry.source.members for entry in lexicon.entries.values()):
        raise nothing_to_export(snapshot, lexicon.left_out)
    coverage = min(snapshot.coverage * graph.mass, 1.0)
    if model := snapshot.sequences:
        # The stream's coverage was measured with listed words alone, and with unknown ones too.
        masses = 0, min(listed_mass(snapshot), 1 - 1e-9), 1
        coverage = float(
            np.interp(graph.mass, masses, (0, model.coverage.listed, model.coverage.graph))
        )
    return graph, Report(describe_graph(graph, lexicon.entries), coverage, lexicon.left_out)


def describe_graph(graph: Automaton, entries: dict[str, Entry]) -> str:
    phrases = counted(sum(len(entry.members) for entry in entries.values()), "phrase")
    return f"a graph of {counted(len(graph), 'arc')} over {phrases}"


def listed_mass(snapshot: Snapshot) -> float:
    """The share of the graph's sentences that have no unknown word."""
    shares = {}
    for label, entry in snapshot.grammar.classes.items():
        listed = sum(entry.members.values())
        shares[label] = listed / max(listed + max(entry.unknown, 1) * entry.open, 1)
    return max(Automaton.of(snapshot.grammar.graph, shares).mass, 1e-12)


def rules_beside_graph(snapshot: Snapshot, spell: Speller, codes: Codes) -> RuleSet:
    """The intents' rules, if there are any that the format can write."""
    if snapshot.grammar.intents:
        with suppress(ExportError):
            return select_rules(snapshot, spell, codes=codes)
    return RuleSet({}, {}, {}, Report("", 0))


def with_rules(graph: Report, rules: RuleSet, coverage: float) -> Report:
    holds = f"{graph.holds}, and {rules.report.holds}" if rules.intents else graph.holds
    return Report(holds, coverage, graph.left_out)
