"""Kneser-Ney smoothing of pruned counts, flattened with a class model into one backoff model.

What a longer n-gram is too rare to hold is left to the shorter one, which is therefore counted
by the uses that its listed extensions to the left do not explain.
"""

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import ORDER, Ngrams
from ablstream.learn.sequences.class_backoff import favoured_pairs
from ablstream.learn.sequences.ngram_counts import NgramCounts
from ablstream.text.privacy import PUBLIC_REPEATS
from ablstream.text.sentences import BOUNDARY

_DISCOUNT = 0.85  # taken from each listed n-gram's count; less where repeats bear it out
_CONTINUATION = 1.9  # what a listed n-gram adds to its suffix's count
_OVERLAP = 0.2  # the part of a listed word's chance after the shorter history that is added
_MOST_REPEATS = 0.95  # of a history's weight, so that a flood leaves room for other words


def smooth(ngrams: NgramCounts, partitions: list[Int32s], pairs: Int64s) -> Ngrams:
    """`partitions` give each word a class. `pairs` are the stream's different pairs of words."""
    size, kept = len(ngrams.words), ngrams.kept.copy()
    kept[:size] = True
    table = ngrams.table.keep(kept)
    counts, totals = _adjusted_counts(table, ngrams.counts[kept], size)
    own = counts - _DISCOUNT / (1 + ngrams.repeats[kept].clip(max=PUBLIC_REPEATS) / counts)
    own[:size] = 0
    spare = totals - tally(table.prefix[size:], own[size:], len(table))
    unigrams = counts[:size] / counts[:size].sum()

    public = table.extend(pairs[:, 0], pairs[:, 1]) >= 0
    firsts, seconds, favoured = favoured_pairs(partitions, pairs, public, unigrams, spare[:size])
    table, moved = table.with_bigrams(size, firsts, seconds)
    own, totals, spare, repeats = (
        tally(moved, values, len(table)) for values in (own, totals, spare, ngrams.repeats[kept])
    )
    chances = np.zeros(len(table))
    chances[:size] = unigrams
    # Below the bigrams is the class model, where the pairs that it does not favour share the rest.
    rest = (1 - tally(firsts, favoured, size)) / (1 - tally(firsts, unigrams[seconds], size))
    for level in table.levels[1:]:
        history, lower = table.prefix[level], chances[table.suffix[level]]
        if level.start == size:
            lower *= rest[history]
            lower[table.extend(firsts, seconds) - size] = favoured
        taken = lower * (1 - _OVERLAP) * (own[level] > 0)
        share = spare[history] / (1 - tally(history, taken, 0)[history])
        chances[level] = (own[level] + share * (lower - taken)) / totals[history]
    return Ngrams.from_chances(ngrams.words, table, _with_traffic(table, chances, totals, repeats))


def _adjusted_counts(table: NgramTable, raw: Float64s, size: int) -> tuple[Float64s, Float64s]:
    """Each n-gram's count, and the sum of those of all that extend it, listed or not."""
    longer = slice(size, None)
    explained = tally(table.suffix[longer], (raw[longer] - _CONTINUATION).clip(0), len(table))
    counts = (raw - explained).clip(1)
    unlisted = (raw - tally(table.prefix[longer], raw[longer], len(table))).clip(0)
    return counts, (unlisted + tally(table.prefix[longer], counts[longer], len(table))).clip(1)


def _with_traffic(
    table: NgramTable, chances: Float64s, totals: Float64s, repeats: Float64s
) -> Float64s:
    """Repeated utterances weigh on the longest histories, and leave the shorter ones general."""
    rows = np.flatnonzero(_has_whole_history(table))
    history = table.prefix[rows]
    flood = tally(history, repeats[rows], len(table))[history]
    share = np.minimum(flood / (flood + totals[history]), _MOST_REPEATS)
    chances[rows] += share * (repeats[rows] / flood.clip(1) - chances[rows])
    return chances


def _has_whole_history(table: NgramTable) -> Bools:
    opening = table.last == BOUNDARY
    for level in table.levels[1:]:
        opening[level] = opening[table.prefix[level]]
    return (table.lengths == ORDER) | (opening & (table.lengths > 1))
