"""A grammar for `nltk.PCFG.fromstring`: the graph, over the tokenizer's words."""

from ablstream.export.lexicon import INEXPRESSIBLE, LeftOutError, build_lexicon
from ablstream.export.options import Options
from ablstream.export.report import Report
from ablstream.export.selection import select_graph
from ablstream.grammar.snapshot import Snapshot

ARC_BUDGET = 50_000
UNKNOWN = "<unk>"  # stands for a run of unknown words


def write(snapshot: Snapshot, options: Options) -> tuple[bytes, Report]:
    lexicon = build_lexicon(snapshot.grammar, _spell, unknown=f"'{UNKNOWN}'")
    graph, report = select_graph(snapshot, lexicon, options, lambda g: g.pruned(ARC_BUDGET))
    rows, finals = graph.rows(), graph.finals.tolist()
    going_on = {state: sum(weight for _, _, weight in row) for state, row in rows.items()}
    lines = []
    for state, row in rows.items():
        # NLTK's probabilistic parsers take no empty rules, so an arc that may end is two rules.
        rules = []
        for label, target, weight in row:
            name, onward = lexicon.entries[label].name, going_on.get(target, 0.0)
            if finals[target]:
                rules.append((name, weight * finals[target] / (finals[target] + onward)))
            if onward:
                rules.append((f"{name} s{target}", weight * onward / (finals[target] + onward)))
        lines += _productions(f"s{state}", rules)
    for entry in lexicon.entries.values():
        lines += _productions(entry.name, list(entry.members.items()))
    return "\n".join([*lines, ""]).encode(), report


def _spell(words: list[str]) -> str:
    if any(word == UNKNOWN or ("'" in word and '"' in word) for word in words):
        raise LeftOutError(INEXPRESSIBLE)
    return " ".join(f'"{word}"' if "'" in word else f"'{word}'" for word in words)


def _productions(name: str, rules: list[tuple[str, float]]) -> list[str]:
    """NLTK reads no exponents, and wants each name's probabilities to sum to 1."""
    total = sum(weight for _, weight in rules)
    return [f"{name} -> {right} [{max(weight / total, 1e-9):.9f}]" for right, weight in rules]
