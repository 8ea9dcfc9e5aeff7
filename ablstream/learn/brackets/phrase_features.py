"""Describe each public phrase, and each pair of word classes, by the company that it keeps."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.learn.brackets.tuning import PRIOR, RATIO_FLOOR
from ablstream.learn.counts import at_edge
from ablstream.text.privacy import is_public
from ablstream.trees.evidence import Evidence


def describe_phrases(evidence: Evidence, kept: Bools, mirrored: bool) -> Float64s:
    """Presence, count and cohesion, then branching and sentence edges on the left and the right.

    There is a row for each kept phrase of several words.
    """
    table, utterances, listed = evidence.phrases, evidence.utterances, np.flatnonzero(kept)
    longer = table.lengths[listed] > 1
    rows, rest = (
        listed[longer],
        listed[NgramTable(table.prefix, table.last).keep(kept).suffix[longer]],
    )
    counts = utterances[rows].astype(float)
    total = utterances[table.levels[0]].sum() + 1
    # Cohesion at a phrase's weaker end: how much likelier it is than its last or first word alone
    # would make the rest of it.
    last = utterances[table.prefix[rows]] * 1.0 * utterances[table.last[rows]]
    first = utterances[table.first[rows]] * 1.0 * utterances[rest]
    cohesion = np.log((counts + 0.5) * total / (np.maximum(first, last) + 1)) / 3

    chance = (at_edge(evidence.left, np.arange(len(evidence.words))).sum() + 1) / total
    sides = []
    for side in (evidence.left, evidence.right):
        neighbours = side[rows]
        seen = neighbours.sum(axis=1)
        variety = (np.diff(neighbours.indptr) + 0.5) / np.sqrt(seen + 0.5)  # by Heaps's law
        edge = (at_edge(side, rows) + PRIOR * chance) / (seen + PRIOR) / chance
        sides.append([np.log(variety), np.log(edge + RATIO_FLOOR) / 1.5])
    left, right = sides[::-1] if mirrored else sides
    size = np.log(np.minimum(counts, 300) + 0.5) / 3
    return np.column_stack([np.ones(len(rows)), size, cohesion, *left, *right])


def describe_class_pairs(pairs: csr_array, classes: Int32s) -> Float64s:
    """[a, b]: how b follows a, at once and one word on; how alike their company is on each side."""
    size, entries = int(classes.max()) + 1, pairs.tocoo()
    cells = classes[entries.row] * size + classes[entries.col]
    counts = np.bincount(cells, entries.data, size * size).reshape(size, size).astype(float)
    counts[~is_public(counts)] = 0  # in a small stream a class may be a single word
    usual = (counts.sum(axis=1) + 1) / (counts.sum() + size)
    before, after = (
        (side + 10 * usual) / (side.sum(axis=1, keepdims=True) + 10) for side in (counts.T, counts)
    )
    follows = [np.log(chance / usual + RATIO_FLOOR) for chance in (after, after @ after)]
    alike = [4 * np.sqrt(side) @ np.sqrt(side).T - 2.5 for side in (before, after)]
    return np.stack([follows[0] / 1.5, follows[1] * 2, *alike], axis=-1)
