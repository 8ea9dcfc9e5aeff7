"""The part of the graph that goes into an export, with the report on the rest."""

from collections.abc import Callable
from contextlib import suppress

from ablstream.errors import ExportError
from ablstream.export.automaton import Automaton
from ablstream.export.report import Report, counted
from ablstream.export.rule_set import RuleSet, nothing_to_export, select_rules
from ablstream.export.word_lists import Speller, WordLists
from ablstream.grammar.snapshot import Snapshot


def select_graph(
    snapshot: Snapshot,
    lexicon: WordLists,
    fit: Callable[[Automaton], Automaton] = lambda graph: graph,
    reads_unknown: bool = False,
) -> tuple[Automaton, Report]:
    """The graph as `fit` cuts it down."""
    whole = Automaton.of(snapshot.grammar.graph, lexicon.shares)
    part = fit(whole)
    if not len(part) or not any(entry.source.members for entry in lexicon.entries.values()):
        raise nothing_to_export(snapshot, lexicon.left_out)
    scale = snapshot.coverage
    if model := snapshot.sequences:
        measured = model.coverage.graph if reads_unknown else model.coverage.listed
        scale = measured / full_mass(snapshot, reads_unknown)
    left_out = lexicon.left_out
    if part.mass < whole.mass * (1 - 1e-5):
        lost = scale * (whole.mass - part.mass)
        left_out += (f"the graph's rarest paths, about {lost:.1%} of the stream",)
    phrases = counted(sum(len(entry.members) for entry in lexicon.entries.values()), "phrase")
    holds = f"a graph of {counted(len(part), 'arc')} over {phrases}"
    return part, Report(holds, min(scale * part.mass, 1.0), left_out)


def full_mass(snapshot: Snapshot, reads_unknown: bool = False) -> float:
    """The share of the graph's sentences that a format would read if it left no member out."""
    if reads_unknown:
        return 1.0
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
