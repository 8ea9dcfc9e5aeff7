"""Measure the `context` selector, for docs/quality.md, and print its ablation.

python -m benchmarks.brackets DATA

DATA is as for benchmarks.fit_context.
"""

import argparse
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

import numpy as np

from ablstream.abl.scoring import Score, score_baselines, score_brackets
from ablstream.abl.tree import Span, Tree
from ablstream.brackets.context import ContextModel, Spans
from ablstream.brackets.network import Weights
from ablstream.brackets.stored import fitted_weights
from ablstream.text.sentences import Sentences
from benchmarks.context.corpora import LANGUAGES
from benchmarks.context.training import Lesson, fit, read_lessons
from benchmarks.pages import fill, table

# The groups of a word's features, in the order of their columns.
WORD_GROUPS = {"frequency": 5, "shape": 3, "edges": 6, "branching": 6, "neighbours": 16}
GROUPS = (*WORD_GROUPS, "class pairs", "phrases")
ABLATION_FOLDS = (("gum", "ko"), ("de", "atis_tr", "ewt"), ("fr", "atis"))
ABLATION_STEPS = 1_000


def score(find: Callable[[Sentences], Spans], trees: list[Tree]) -> Score:
    spans = find(Sentences.from_words(tree.words for tree in trees))
    found: list[list[Span]] = [[] for _ in trees]
    for sentence, start, end in zip(*(column.tolist() for column in spans[:3]), strict=True):
        found[sentence].append((start, end))
    return score_brackets(trees, found)


def f1(lesson: Lesson, weights: Weights) -> float:
    model = ContextModel(lesson.statistics, weights)
    return score(model.brackets, lesson.trees).sentence_f1


def of_kind(lessons: list[Lesson], kind: str) -> dict[str, Lesson]:
    """For each treebank, the largest stream of this kind."""
    return {lesson.treebank: lesson for lesson in lessons if lesson.kind == kind}


def fit_without(lessons: list[Lesson], treebanks: Collection[str], **options: int) -> Weights:
    print(f"Fitting without {', '.join(treebanks)}", file=sys.stderr)
    return fit([lesson for lesson in lessons if lesson.treebank not in treebanks], **options)


def f1_table(lessons: list[Lesson], left_out: dict[str, Weights]) -> str:
    def branching(trees: list[Tree]) -> float:
        return max(each.sentence_f1 for each in score_baselines(trees).values())

    measures: dict[str, Callable[[Lesson], float]] = {
        "Better of left- and right-branching": lambda each: branching(each.trees),
        "**Treebank left out of the fit**": lambda each: f1(each, left_out[each.treebank]),
        "Shipped weights, fitted on all": lambda each: f1(each, fitted_weights()),
    }
    rows, whole = [], of_kind(lessons, "whole")
    for name, measure in measures.items():
        scores = list(map(measure, whole.values()))
        rows.append([name, *(f"{each:.1f}" for each in (*scores, np.mean(scores)))])
    return table(["F1", *whole, "mean"], rows)


def keep_groups(lesson: Lesson, groups: Collection[str]) -> Lesson:
    statistics, widths = lesson.statistics, WORD_GROUPS
    columns = np.repeat([group in groups for group in widths], list(widths.values()))
    statistics = replace(
        statistics,
        word_features=statistics.word_features * columns,
        pair_features=statistics.pair_features * ("class pairs" in groups),
        phrase_features=statistics.phrase_features * ("phrases" in groups),
    )
    return replace(lesson, statistics=statistics)


def ablation_table(lessons: list[Lesson]) -> str:
    def mean_f1(groups: Collection[str]) -> str:
        reduced, scores = [keep_groups(lesson, groups) for lesson in lessons], []
        for fold in ABLATION_FOLDS:
            weights = fit_without(reduced, fold, steps=ABLATION_STEPS)
            scores += [f1(of_kind(reduced, "whole")[treebank], weights) for treebank in fold]
        return f"{np.mean(scores):.1f}"

    rows = [[group, mean_f1([group]), mean_f1({*GROUPS} - {group})] for group in GROUPS]
    rows.append(["all groups", mean_f1(GROUPS), mean_f1([])])
    return table(["Group", "F1 with only it", "F1 without it"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lessons = read_lessons(data)
    left_out = {treebank: fit_without(lessons, [treebank]) for treebank in LANGUAGES}
    fill("quality.md", f1=f1_table(lessons, left_out))
    print(ablation_table(lessons))


if __name__ == "__main__":
    main()
