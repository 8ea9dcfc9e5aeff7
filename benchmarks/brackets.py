"""Measure the `context` selector, and rewrite the tables and the plot of docs/brackets.md.

python -m benchmarks.brackets DATA

DATA is as for benchmarks.fit_context.
"""

import argparse
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

from ablstream.abl.scoring import Score, score_baselines, score_brackets
from ablstream.abl.tree import Span, Tree
from ablstream.brackets.context import ContextModel, Spans
from ablstream.brackets.network import Weights
from ablstream.brackets.stored import fitted_weights
from ablstream.learn.brackets.statistics import learn_brackets
from ablstream.text.sentences import Sentences
from benchmarks.context.corpora import LANGUAGES, evidence_of, read_raw
from benchmarks.context.training import Lesson, fit, read_lessons
from benchmarks.pages import DOCS, fill, table

# The groups of a word's features, in the order of their columns.
WORD_GROUPS = {"frequency": 5, "shape": 3, "edges": 6, "branching": 6, "neighbours": 16}
GROUPS = (*WORD_GROUPS, "class pairs", "phrases")
ABLATION_FOLDS = (("gum", "ko"), ("de", "atis_tr", "ewt"), ("fr", "atis"))
ABLATION_STEPS = 1_000
PLOTTED_SENTENCES = 500


def score(find: Callable[[Sentences], Spans], trees: list[Tree]) -> Score:
    spans = find(Sentences.from_words(tree.words for tree in trees))
    found: list[list[Span]] = [[] for _ in trees]
    for sentence, start, end in zip(*(column.tolist() for column in spans[:3]), strict=True):
        found[sentence].append((start, end))
    return score_brackets(trees, found)


def f1(lesson: Lesson, weights: Weights, deep: bool = False) -> float:
    model = ContextModel(lesson.statistics, weights)
    return score(model.brackets, lesson.deep_trees if deep else lesson.trees).sentence_f1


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
        "Deepened: branching": lambda each: branching(each.deep_trees),
        "Deepened: left out": lambda each: f1(each, left_out[each.treebank], deep=True),
    }
    rows, whole = [], of_kind(lessons, "whole")
    for name, measure in measures.items():
        scores = list(map(measure, whole.values()))
        rows.append([name, *(f"{each:.1f}" for each in (*scores, np.mean(scores)))])
    return table(["F1", *whole, "mean"], rows)


def hypothesis_table(lessons: list[Lesson], left_out: dict[str, Weights]) -> str:
    def cell(lesson: Lesson, weights: Weights) -> str:
        found = score(ContextModel(lesson.statistics, weights).hypotheses, lesson.trees)
        return f"{found.recall:.1f} / {found.precision:.1f}"

    whole = of_kind(lessons, "whole")
    rows = [
        ["Left out", *(cell(each, left_out[name]) for name, each in whole.items())],
        ["Shipped", *(cell(each, fitted_weights()) for each in whole.values())],
    ]
    return table(["Recall / precision", *whole], rows)


def extra_table(lessons: list[Lesson], left_out: dict[str, Weights]) -> str:
    streams = [of_kind(lessons, kind)["gum"] for kind in ("whole", "larger")]
    rows = [
        [name, *(f"{f1(stream, weights):.1f}" for stream in streams)]
        for name, weights in (("Left out", left_out["gum"]), ("Shipped", fitted_weights()))
    ]
    return table(["F1 on gum", "Alone", "After the prose stream"], rows)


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


def plot_growth(data: Path, lessons: list[Lesson], left_out: dict[str, Weights]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for name, lesson in of_kind(lessons, "whole").items():
        trees = Random(0).sample(lesson.trees, len(lesson.trees))
        stream = [tree.words for tree in trees]
        if name == "gum":
            stream += Random(0).sample(raw := read_raw(data, "prose"), len(raw))
        doubling = (PLOTTED_SENTENCES << k for k in range(20))
        sizes = [*(size for size in doubling if size < 0.8 * len(stream)), len(stream)]
        scores = []
        for size in sizes:
            model = learn_brackets(evidence_of(stream[:size]))
            model = replace(model, weights=left_out[name])
            scores.append(score(model.brackets, trees[:PLOTTED_SENTENCES]).sentence_f1)
        label = "gum, then prose" if name == "gum" else name
        axes.semilogx(sizes, scores, marker="o", markersize=4, label=label)
    axes.set(xlabel="Sentences in the stream", ylabel="F1, treebank left out of the fit")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(DOCS / "images/brackets-growth.png", dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lessons = read_lessons(data)
    left_out = {treebank: fit_without(lessons, [treebank]) for treebank in LANGUAGES}
    plot_growth(data, lessons, left_out)
    fill(
        "brackets.md",
        f1=f1_table(lessons, left_out),
        hypotheses=hypothesis_table(lessons, left_out),
        extra=extra_table(lessons, left_out),
    )
    fill("brackets.md", ablation=ablation_table(lessons))


if __name__ == "__main__":
    main()
