"""The public words that each intent favours, by which a foreign topic is told from a known one."""

import numpy as np

from ablstream.arrays import Int32s, Int64s, grouped, rank_within, tally
from ablstream.grammar.sequences.acceptance import Topics, importance_of
from ablstream.grammar.sequences.ngrams import STEPS, UNKNOWN
from ablstream.grammar.sequences.tuning import INTENTS_A_WORD
from ablstream.learn.sequences.ngram_counts import NgramCounts
from ablstream.text.privacy import vouch
from ablstream.text.sentences import Sentences


def find_topics(
    ngrams: NgramCounts, sample: Sentences, intent_of: Int32s, chosen: Int64s
) -> Topics:
    """From the `chosen` sentences of the sample."""
    size, intents = len(ngrams.words), int(intent_of.max(initial=0)) + 1
    counts = ngrams.counts[:size].clip(1)
    rarity = np.round(-STEPS * np.log(counts / counts.sum())).astype(np.int32)

    text = ngrams.numbers[sample.take(chosen).text].astype(np.int64)
    sentences = np.repeat(chosen, sample.lengths[chosen] + 1)
    counted = (text > UNKNOWN) & (intent_of[sentences] >= 0)
    text, sentences = text[counted], sentences[counted]
    cells, groups = grouped(text * intents + intent_of[sentences])
    public = vouch(sample, sentences, groups, len(cells))
    words, intent = np.divmod(cells[public], intents)
    weights = np.sqrt(np.bincount(groups)[public]) * importance_of(rarity)[words]
    weights /= np.sqrt(tally(intent, weights**2, intents))[intent]

    kept = rank_within(words, -weights) < INTENTS_A_WORD
    columns = (np.bincount(words[kept], minlength=size), intent[kept], weights[kept] * STEPS)
    return Topics(rarity, *(column.round().astype(np.int32) for column in columns))
