"""Unlabelled bracket scores. One-word and whole-sentence spans never count."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ablstream.abl.tree import Span, Tree


class Score(NamedTuple):
    """Percentages. The first three pool the spans of the whole corpus."""

    precision: float
    recall: float
    f1: float
    sentence_f1: float  # the mean over sentences that have a span to find


def score_brackets(trees: Sequence[Tree], found: Iterable[Iterable[Span]]) -> Score:
    """`found` has the spans of each tree's sentence. They may cross."""
    hits = wanted = offered = 0
    sentence_f1s = []
    for tree, spans in zip(trees, found, strict=True):
        gold, guessed = (_proper(each, len(tree.words)) for each in (tree.spans, spans))
        shared = len(gold & guessed)
        hits, wanted, offered = hits + shared, wanted + len(gold), offered + len(guessed)
        if gold:
            sentence_f1s.append(2 * shared / (len(gold) + len(guessed)))
    return Score(
        precision=_percent(hits, offered),
        recall=_percent(hits, wanted),
        f1=_percent(2 * hits, wanted + offered),
        sentence_f1=_percent(sum(sentence_f1s), len(sentence_f1s)),
    )


def score_baselines(trees: Sequence[Tree]) -> dict[str, Score]:
    lengths = [len(tree.words) for tree in trees]
    return {
        "left": score_brackets(trees, ([(0, end) for end in range(n)] for n in lengths)),
        "right": score_brackets(trees, ([(start, n) for start in range(n)] for n in lengths)),
    }


def _proper(spans: Iterable[Span], length: int) -> set[Span]:
    return {(start, end) for start, end in spans if 1 < end - start < length}


def _percent(part: float, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
