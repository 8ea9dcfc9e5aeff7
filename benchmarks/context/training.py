"""Fit the network's weights by Adam, on small batches drawn from many streams at once."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ablstream.abl.tree import Tree
from ablstream.arrays import Float32s, Int32s
from ablstream.brackets import chart
from ablstream.brackets.network import SHAPES, Weights
from ablstream.brackets.statistics import Statistics
from ablstream.learn.brackets.direction import should_mirror
from ablstream.learn.brackets.statistics import measure_statistics
from ablstream.text.sentences import Sentences
from benchmarks.context.corpora import LANGUAGES, Stream, streams_of
from benchmarks.context.gradient import gradient
from benchmarks.context.inputs import Inputs, read_inputs

STEPS = 5_000
KIND_SHARES = {"whole": 0.6, "smaller": 1.0, "larger": 2.0, "rewritten": 2.5}
TREEBANK_SHARES = {"atis": 0.4, "atis_tr": 0.7, "ewt": 0.6}  # 1 for the others
DEEP_SHARE = 0.4  # users' idea of a tree is unknown, so the fit aims between both styles
STREAMS_A_STEP = 4
SENTENCES_A_STREAM = 8
LONGEST = 40
LEARNING_RATE = 0.02
DECAY = 0.05
DROPOUT = 0.05
SHIFT_NOISE = 0.35  # moves a feature for a whole stream, as another language would
WORD_NOISE = 0.15


@dataclass(frozen=True)
class Lesson:
    """A stream, ready to be drawn from."""

    treebank: str
    kind: str
    statistics: Statistics
    trees: list[Tree]
    deep_trees: list[Tree]
    units: list[Int32s]  # of each sentence that is fitted on
    wanted: list[Float32s]  # its chart

    @classmethod
    def from_stream(cls, stream: Stream) -> Self:
        mirrored = should_mirror(stream.evidence)
        statistics = measure_statistics(stream.evidence, mirrored)
        both = zip(stream.trees, stream.deep_trees, strict=True)
        pairs = [pair for pair in both if 2 < len(pair[0].words) <= LONGEST]
        sentences = Sentences.from_words(tree.words for tree, _ in pairs)
        text = statistics.lexicon.units_of(sentences.words)[sentences.text]
        wanted = [
            (1 - DEEP_SHARE) * _cells(tree, mirrored) + DEEP_SHARE * _cells(deep, mirrored)
            for tree, deep in pairs
        ]
        units = np.split(text, sentences.starts[1:-1])
        return cls(
            stream.treebank, stream.kind, statistics, stream.trees, stream.deep_trees, units, wanted
        )


def read_lessons(data: Path) -> list[Lesson]:
    lessons: list[Lesson] = []
    for treebank in LANGUAGES:
        print(f"Learning streams from {treebank}", file=sys.stderr)
        lessons += map(Lesson.from_stream, streams_of(data, treebank))
    return lessons


def fit(lessons: Sequence[Lesson], steps: int = STEPS, seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    alike = Counter((each.treebank, each.kind) for each in lessons)
    shares = [
        TREEBANK_SHARES.get(each.treebank, 1)
        * KIND_SHARES[each.kind]
        / alike[each.treebank, each.kind]
        for each in lessons
    ]
    # Every sentence counts the same in F1, but a long one has more brackets to learn from.
    chances = [np.cumsum([1 / len(units) for units in each.units]) for each in lessons]

    weights = _initial_weights(random)
    means, squares = ([np.zeros_like(matrix) for matrix in weights] for _ in range(2))
    plan = random.choice(len(lessons), (steps, STREAMS_A_STEP), p=shares / np.sum(shares))
    for step, chosen in enumerate(plan, 1):
        parts, wanted = zip(*(_draw(lessons[n], chances[n], random) for n in chosen), strict=True)
        inputs = Inputs(*map(np.concatenate, zip(*parts, strict=True)))
        masks = [_dropout(len(matrix), random) for matrix in weights[:-1]] + [np.float32(1)]
        slopes = gradient(
            Weights(*map(np.multiply, weights, masks)), inputs, np.concatenate(wanted)
        )
        slopes = map(np.multiply, slopes, masks)
        rate = LEARNING_RATE * min(step / 50, 1 - step / steps)
        for matrix, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            matrix -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6) + DECAY * matrix)
    return weights


def _initial_weights(random: np.random.Generator) -> Weights:
    matrices = (random.normal(0, 0.7 / (shape[0] - 1) ** 0.5, shape) for shape in SHAPES.values())
    return Weights(*(matrix.astype(np.float32) for matrix in matrices))


def _dropout(rows: int, random: np.random.Generator) -> Float32s:
    """Silences some of a layer's inputs for one step, but never its bias."""
    kept = (random.random(rows - 1) >= DROPOUT) / (1 - DROPOUT)
    return np.append(kept, 1).astype(np.float32)[:, None]


def _draw(
    lesson: Lesson, chances: np.ndarray, random: np.random.Generator
) -> tuple[Inputs, Float32s]:
    drawn = np.searchsorted(chances, random.uniform(0, chances[-1], SENTENCES_A_STREAM)).tolist()
    units = [lesson.units[n] for n in drawn]
    lengths = np.array([len(each) - 1 for each in units])
    inputs = read_inputs(lesson.statistics, np.concatenate(units), lengths)
    words = inputs.words
    words += SHIFT_NOISE * random.standard_normal(words.shape[1], np.float32)
    words += WORD_NOISE * random.standard_normal(words.shape, np.float32)
    scored = reversed(drawn) if lesson.statistics.mirrored else drawn
    return inputs, np.concatenate([lesson.wanted[n] for n in scored])


def _cells(tree: Tree, mirrored: bool) -> Float32s:
    length = len(tree.words)
    cells = np.zeros(length * (length - 1) // 2, np.float32)
    for start, end in tree.spans:
        if end - start > 1:
            start, end = (length - end, length - start) if mirrored else (start, end)
            cells[chart.cell_of(length, start, end)] = 1
    return cells
