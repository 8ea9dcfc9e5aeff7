"""The part of a grammar that goes into an export, with the report on the rest."""

from collections.abc import Callable

from ablstream.errors import ExportError
from ablstream.export.automaton import Automaton
from ablstream.export.options import Options
from ablstream.export.report import Report, counted
from ablstream.export.templates import Templates, best_templates, prefix_tree
from ablstream.export.word_lists import WordLists
from ablstream.grammar.snapshot import Snapshot


def select_graph(
    snapshot: Snapshot,
    lexicon: WordLists,
    options: Options,
    fit: Callable[[Automaton], Automaton] = lambda graph: graph,
) -> tuple[Automaton, Report]:
    """The graph as `fit` cuts it down, or the templates that a person asked for instead."""
    if options.templates:
        templates, report = select_templates(snapshot, lexicon, options.templates)
        return prefix_tree(templates), report
    whole = Automaton.of(snapshot.grammar.graph, lexicon.shares)
    part = fit(whole)
    if not len(part) or not _has_phrases(snapshot):
        raise nothing_to_export(snapshot, lexicon.left_out)
    left_out = lexicon.left_out
    if part.mass < whole.mass * (1 - 1e-5):
        lost = snapshot.coverage * (whole.mass - part.mass)
        left_out += (f"the graph's rarest paths, about {lost:.1%} of the stream",)
    holds = f"a graph of {counted(len(part), 'arc')} over {_phrases(lexicon)}"
    return part, Report(holds, snapshot.coverage * min(part.mass, 1.0), left_out)


def select_templates(
    snapshot: Snapshot,
    lexicon: WordLists,
    limit: int,
    fit: Callable[[Templates], Templates] = lambda templates: templates,
) -> tuple[Templates, Report]:
    """The best `limit` templates, as `fit` cuts them down."""
    graph = Automaton.of(snapshot.grammar.graph, lexicon.shares)
    candidates = best_templates(snapshot, graph, lexicon.shares, limit)
    if not candidates:
        raise nothing_to_export(snapshot, lexicon.left_out)
    templates = fit(candidates)
    coverage = min(sum(templates.values()), snapshot.coverage)
    whole = snapshot.coverage * graph.mass
    left_out = lexicon.left_out
    if whole - coverage > 0.0005:
        left_out += (f"rarer templates, about {whole - coverage:.1%} of the stream",)
    holds = f"{counted(len(templates), 'template')} over {_phrases(lexicon)}"
    return templates, Report(holds, coverage, left_out)


def nothing_to_export(snapshot: Snapshot, left_out: tuple[str, ...]) -> ExportError:
    if not _has_phrases(snapshot):
        return ExportError("The grammar has no phrases yet. It needs more text.")
    reasons = "".join(f" Left out: {line}." for line in left_out)
    return ExportError(f"No sentence of the grammar can be written in this format.{reasons}")


def _has_phrases(snapshot: Snapshot) -> bool:
    return any(phrase_class.members for phrase_class in snapshot.grammar.classes.values())


def _phrases(lexicon: WordLists) -> str:
    return counted(sum(len(entry.members) for entry in lexicon.entries.values()), "phrase")
