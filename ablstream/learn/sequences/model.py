"""Learn the sequence model. docs/sequences.md explains each step."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s
from ablstream.grammar.model import Grammar
from ablstream.grammar.sequences.acceptance import SHORT
from ablstream.grammar.sequences.model import NO_SEQUENCES, SequenceModel
from ablstream.grammar.sequences.ngram_table import NgramTable
from ablstream.grammar.sequences.ngrams import RESERVED, UNKNOWN
from ablstream.learn.sequences.kneser_ney import smooth
from ablstream.learn.sequences.ngram_counts import NgramCounts, count_ngrams
from ablstream.learn.sequences.topics import find_topics
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence

_REFUSED = 0.15  # the share of new utterances that the threshold is set to refuse
_HELD_OUT, _MOST_HELD_OUT = 0.1, 3_000  # of the sample
_FEWEST_TRIALS = 20
# Below the first, nonsense would pass. Above the second, a stream of fixed commands would refuse
# some of its own.
_CUTS = (0.0, 1.8)


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnedModel(SequenceModel):
    scores: Float32s  # [sentence of the sample], before edits. It is not stored


def learn_sequences(
    evidence: Evidence,
    utterances: Utterances,
    grammar: Grammar,
    intents: Callable[[], Int32s],
    seed: int,
) -> LearnedModel:
    """`intents` waits for the sample's intents, so it is called as late as can be."""
    if not len(sample := utterances.sentences):
        empty = NO_SEQUENCES
        return LearnedModel(empty.ngrams, empty.topics, empty.cut, scores=np.zeros(0, np.float32))
    counts = count_ngrams(evidence, sample)
    partitions = _word_classes(grammar, counts.words)

    order = np.random.default_rng(seed).permutation(len(sample))
    held, rest = np.split(order, [min(int(_HELD_OUT * len(sample)), _MOST_HELD_OUT)])
    fewer = counts.without(sample.take(held))
    ngrams = smooth(fewer, partitions, _word_pairs(fewer, sample.take(rest)))
    whole = smooth(counts, partitions, _word_pairs(counts, sample))

    intent_of = intents()
    trial = SequenceModel(ngrams, find_topics(fewer, sample, intent_of, rest), 0.0)
    repeated = 1 - len(sample) / sample.weights.sum()
    cut = _threshold(trial, as_known_to(fewer.words, fewer.numbers, sample.take(held)), repeated)
    model = SequenceModel(whole, find_topics(counts, sample, intent_of, order), cut)
    scores = model.score(as_known_to(counts.words, counts.numbers, sample))
    share = np.average(~sample.holding(counts.numbers == UNKNOWN), weights=utterances.traffic)
    return LearnedModel(whole, model.topics, cut, round(float(share), 3), scores=scores)


def _word_classes(grammar: Grammar, words: list[str]) -> list[Int32s]:
    """Two ways of grouping the words: by their word classes, and by their phrase classes."""
    kinds = {word: traits[0] for word, traits in grammar.reading.get("words", {}).items()}
    homes = {m: n for n, entry in enumerate(grammar.classes.values()) for m in entry.members}
    edges = len(RESERVED)
    return [
        np.array([*range(edges), *(group.get(word, -1) + edges + 1 for word in words[edges:])])
        for group in (kinds, homes)
    ]


def _word_pairs(counts: NgramCounts, sentences: Sentences) -> Int64s:
    """Each different pair of neighbouring words, as a row."""
    text = counts.numbers[sentences.text]
    keys = np.sort(NgramTable.key(np.roll(text, 1), text))  # far quicker than np.unique
    pairs = NgramTable.from_keys(keys[np.diff(keys, prepend=-1) > 0])
    return np.column_stack([pairs.prefix, pairs.last]).astype(np.int64)


def as_known_to(words: list[str], numbers: Int32s, sentences: Sentences) -> Sentences:
    """Unknown words lose their spelling, and take turns so that two are no stutter."""
    text = numbers[sentences.text]
    places = np.flatnonzero(text == UNKNOWN)
    text[places] = len(words) + places % 2
    return Sentences([*words, " ", " "], text, sentences.weights)


def _threshold(model: SequenceModel, new: Sentences, repeated: float) -> float:
    """Short utterances are too erratic to set it. With few others, repeats make it strict."""
    likeness = model.likeness(new)[new.lengths > SHORT].clip(*_CUTS)
    enough = len(likeness) >= _FEWEST_TRIALS
    cut = np.quantile(likeness, _REFUSED) if enough else np.interp(repeated, (0, 1), _CUTS)
    return round(float(cut), 3)
