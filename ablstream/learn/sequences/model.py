"""Learn the sequence model. docs/methods.md has an outline."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, distinct
from ablstream.grammar.model import Grammar
from ablstream.grammar.sequences.acceptance import SHORT
from ablstream.grammar.sequences.model import NO_SEQUENCES, SequenceModel
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN
from ablstream.grammar.sequences.tuning import CUTS, HELD_OUT, REFUSED
from ablstream.learn.sequences.kneser_ney import smooth
from ablstream.learn.sequences.ngram_counts import NgramCounts
from ablstream.learn.sequences.topics import find_topics
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import Sentences


class Scored(NamedTuple):
    model: SequenceModel
    scores: Float32s  # [sentence of the sample], before edits


def learn_sequences(
    counted: Callable[[], NgramCounts],
    utterances: Utterances,
    grammar: Grammar,
    intents: Callable[[], Int32s],
    seed: int,
) -> SequenceModel:
    """`intents` waits for the sample's intents, so it is called as late as can be."""
    if not len(sample := utterances.sentences):
        return NO_SEQUENCES
    counts = counted()
    classes = _word_classes(grammar, counts.words)

    order = np.random.default_rng(seed).permutation(len(sample))
    held, rest = np.split(order, [int(HELD_OUT * len(sample))])
    fewer = counts.without(sample.take(held))
    ngrams = smooth(fewer, classes, _word_pairs(fewer, sample.take(rest)))
    whole = smooth(counts, classes, _word_pairs(counts, sample))

    intent_of = intents()
    trial = SequenceModel(ngrams, find_topics(fewer, sample, intent_of, rest), 0.0)
    repeated = 1 - len(sample) / sample.weights.sum()
    new = sample.take(held)
    cut = _threshold(trial, Sentences(fewer.words, fewer.numbers[new.text], new.weights), repeated)
    share = np.average(~sample.holding(counts.numbers == UNKNOWN), weights=utterances.traffic)
    topics = find_topics(counts, sample, intent_of, order)
    return SequenceModel(whole, topics, cut, round(float(share), 3))


def _word_classes(grammar: Grammar, words: list[str]) -> Int32s:
    """The boundary and the unknown word have one each, and so do the words that have none."""
    known, edges = grammar.reading.get("words", {}), len(RESERVED)
    own = (known[word][0] + edges + 1 if word in known else edges for word in words[edges:])
    return np.array([*range(edges), *own])


def _word_pairs(counts: NgramCounts, sentences: Sentences) -> Int64s:
    """Each different pair of neighbouring words, as a row."""
    text = counts.numbers[sentences.text]
    pairs = NgramTable.from_keys(distinct(NgramTable.key(np.roll(text, 1), text)))
    return np.column_stack([pairs.prefix, pairs.last]).astype(np.int64)


def _threshold(model: SequenceModel, new: Sentences, repeated: float) -> float:
    """Short utterances are too erratic to set it. With few others, repeats make it strict."""
    likeness = model.likeness(new)[new.lengths > SHORT].clip(*CUTS)
    enough = len(likeness) * REFUSED >= 1
    cut = np.quantile(likeness, REFUSED) if enough else np.interp(repeated, (0, 1), CUTS)
    return round(float(cut), 3)
