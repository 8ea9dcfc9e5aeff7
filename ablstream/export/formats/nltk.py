"""A grammar for `nltk.PCFG.fromstring`: the graph, over the tokenizer's words."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_graph
from ablstream.export.word_lists import INEXPRESSIBLE, LeftOutError, build_word_lists
from ablstream.grammar.snapshot import Snapshot

ARC_BUDGET = 80_000
UNKNOWN = "<unk>"  # stands for a run of unknown words


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    lexicon = build_word_lists(snapshot.grammar, _spell, unknown=f"'{UNKNOWN}'")
    graph, report = select_graph(snapshot, lexicon, options, lambda g: g.pruned(ARC_BUDGET))
    # A state's rule derives what was read on the way to it. Then only phrases that begin the
    # sentence start a state, and a bottom-up parser is many times faster than the other way round.
    visits = np.maximum(graph.visits - graph.at_start(), 1e-100).tolist()
    entered = set(graph.targets.tolist())
    ways_in: defaultdict[int, list[tuple[str, float]]] = defaultdict(list)
    for state, row in graph.rows().items():
        for label, target, weight in row:
            name = lexicon.entries[label].name
            if state == 0:
                ways_in[target].append((name, weight))
            if state in entered:
                ways_in[target].append((f"s{state} {name}", visits[state] * weight))
    ends = [(f"s{s}", visits[s] * graph.finals[s]) for s in sorted(entered) if graph.finals[s]]
    lines = _productions("root", ends)
    for state in sorted(entered):
        lines += _productions(f"s{state}", ways_in[state])
    for entry in lexicon.entries.values():
        lines += _productions(entry.name, list(entry.members.items()))
    return "\n".join([*lines, ""]).encode(), report


def _spell(words: list[str]) -> str:
    if any(word == UNKNOWN or ("'" in word and '"' in word) for word in words):
        raise LeftOutError(INEXPRESSIBLE)
    return " ".join(f'"{word}"' if "'" in word else f"'{word}'" for word in words)


def _productions(name: str, rules: Sequence[tuple[str, float]]) -> list[str]:
    """NLTK reads no exponents, and wants each name's probabilities to sum to 1."""
    total = sum(weight for _, weight in rules)
    return [f"{name} -> {right} [{max(weight / total, 1e-9):.9f}]" for right, weight in rules]
