"""ABL's probabilities of a hypothesis, counted over the hypotheses of the whole corpus."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ablstream.abl.key_numbers import KeyNumbers
from ablstream.arrays import Float32s, Int32s, Int64s
from ablstream.text.sentence_hash import MULTIPLIER, hash_spans
from ablstream.text.spans import TypedSpans


def leaf_costs(corpus: Sequence[TypedSpans]) -> Iterator[Float32s]:
    """-log of the share of all spans that have the same words, for each span of each batch."""
    total = sum(np.count_nonzero(batch.first_rows()) for batch in corpus)
    for counts in _count(_hash_words(batch)[batch.first_rows()] for batch in corpus):
        yield np.log(total / counts, dtype=np.float32)


def branch_costs(corpus: Sequence[TypedSpans]) -> Iterator[Float32s]:
    """-log of the share of its type's spans that have the same words, for its best type."""
    together = _count(_hash_words(b) + b.types * np.int64(MULTIPLIER) for b in corpus)
    of_types = _count(batch.types for batch in corpus)
    for batch, part, whole in zip(corpus, together, of_types, strict=True):
        costs = np.log(whole / part, dtype=np.float32)
        yield np.minimum.reduceat(costs, np.flatnonzero(batch.first_rows()))


def _count(batches: Iterable[Int64s | Int32s]) -> Iterator[Int32s]:
    """For each key of each batch, how often it is in all of them."""
    table = KeyNumbers()
    numbered = [table.number(keys) for keys in batches]
    counts = np.zeros(len(table), np.int32)
    for numbers in numbered:
        np.add.at(counts, numbers, np.int32(1))
    return (counts[numbers] for numbers in numbered)


def _hash_words(hypotheses: TypedSpans) -> Int64s:
    """Of each row's words, the same in every batch of a process."""
    sentences = hypotheses.sentences
    words = np.fromiter(map(hash, sentences.words), np.int64, len(sentences.words))
    starts, ends = hypotheses.positions()
    return hash_spans(words[sentences.text], starts, ends - starts)
