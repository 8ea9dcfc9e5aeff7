"""Kneser-Ney smoothing of pruned counts, flattened with a class model into one backoff model.

What a longer n-gram is too rare to hold is left to the shorter one, which is therefore counted
by the uses that its listed extensions to the left do not explain.
"""

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, tally
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import Ngrams
from ablstream.grammar.sequences.tuning import MOST_LISTED, ORDER
from ablstream.learn.sequences.class_backoff import favoured_pairs
from ablstream.learn.sequences.ngram_counts import NgramCounts
from ablstream.text.privacy import PUBLIC_REPEATS, PUBLIC_UTTERANCES
from ablstream.text.sentences import BOUNDARY


def smooth(ngrams: NgramCounts, classes: Int32s, pairs: Int64s) -> Ngrams:
    """`classes` is by word. `pairs` are the stream's different pairs of words."""
    size, kept = len(ngrams.words), ngrams.kept.copy()
    kept[:size] = True
    table = ngrams.table.keep(kept)
    counts, totals = _adjusted_counts(table, ngrams.counts[kept], size)
    # One use is discounted, or less where repeats bear the n-gram out.
    own = counts - 1 / (1 + ngrams.repeats[kept].clip(max=PUBLIC_REPEATS) / counts)
    own[:size] = 0
    spare = totals - tally(table.prefix[size:], own[size:], len(table))
    unigrams = counts[:size] / counts[:size].sum()

    public = table.extend(pairs[:, 0], pairs[:, 1]) >= 0
    firsts, seconds, favoured = favoured_pairs(classes, pairs, public, unigrams, spare[:size])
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
        # What a history spares goes only to the words that it has no count of.
        counted = own[level] > 0
        share = spare[history] / (1 - tally(history, lower * counted, 0)[history]).clip(1e-6)
        chances[level] = np.where(counted, own[level], share * lower) / totals[history]
    return Ngrams.from_chances(ngrams.words, table, _with_traffic(table, chances, totals, repeats))


def _adjusted_counts(table: NgramTable, raw: Float64s, size: int) -> tuple[Float64s, Float64s]:
    """Each n-gram's count, and the sum of those of all that extend it, listed or not."""
    longer = slice(size, None)
    # A listed n-gram adds no more to its suffix's count than one that is too rare to list.
    beyond = (raw[longer] - (PUBLIC_UTTERANCES - 1)).clip(0)
    explained = tally(table.suffix[longer], beyond, len(table))
    counts = (raw - explained).clip(1)
    unlisted = (raw - tally(table.prefix[longer], raw[longer], len(table))).clip(0)
    return counts, (unlisted + tally(table.prefix[longer], counts[longer], len(table))).clip(1)


def _with_traffic(
    table: NgramTable, chances: Float64s, totals: Float64s, repeats: Float64s
) -> Float64s:
    """Repeated utterances weigh on the longest histories, and leave the shorter ones general."""
    is_opening = (table.first == BOUNDARY) & (table.lengths > 1)
    rows = np.flatnonzero(is_opening | (table.lengths == ORDER))
    history = table.prefix[rows]
    flood = tally(history, repeats[rows], len(table))[history]
    share = np.minimum(flood / (flood + totals[history]), MOST_LISTED)
    chances[rows] += share * (repeats[rows] / flood.clip(1) - chances[rows])
    return chances
