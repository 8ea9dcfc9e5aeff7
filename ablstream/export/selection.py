"""The part of the graph that goes into an export, with the report on the rest."""

from contextlib import suppress

from ablstream.errors import ExportError
from ablstream.export.automaton import Automaton
from ablstream.export.report import Report, counted
from ablstream.export.rule_set import RuleSet, nothing_to_export, select_rules
from ablstream.export.word_lists import Entry, Speller, WordLists
from ablstream.grammar.snapshot import Snapshot


def select_graph(
    snapshot: Snapshot, lexicon: WordLists, reads_unknown: bool = False
) -> tuple[Automaton, Report]:
    graph = Automaton.of(snapshot.grammar.graph, lexicon.shares)
    if not len(graph) or not any(entry.source.members for entry in lexicon.entries.values()):
        raise nothing_to_export(snapshot, lexicon.left_out)
    scale = snapshot.coverage
    if model := snapshot.sequences:
        scale = (
            model.coverage.graph if reads_unknown else model.coverage.listed / listed_mass(snapshot)
        )
    coverage = min(scale * graph.mass, 1.0)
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


def rules_beside_graph(snapshot: Snapshot, spell: Speller) -> RuleSet:
    """The intents' rules, if there are any that the format can write."""
    if snapshot.grammar.intents:
        with suppress(ExportError):
            return select_rules(snapshot, spell)
    return RuleSet({}, {}, {}, Report("", 0))


def with_rules(graph: Report, rules: RuleSet, coverage: float) -> Report:
    holds = f"{graph.holds}, and {rules.report.holds}" if rules.intents else graph.holds
    return Report(holds, coverage, graph.left_out)
