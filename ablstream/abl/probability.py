"""ABL's probabilities of a hypothesis, counted over the hypotheses of the whole corpus."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ablstream.abl.key_numbers import KeyNumbers
from ablstream.arrays import Float32s, Hashes, Int32s
from ablstream.text.spans import TypedSpans

_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_INVERSE = np.uint64(pow(int(_MULTIPLIER), -1, 2**64))


def leaf_costs(corpus: Sequence[TypedSpans]) -> Iterator[Float32s]:
    """-log of the share of all spans that have the same words, for each span of each batch."""
    total = sum(np.count_nonzero(batch.first_rows()) for batch in corpus)
    for counts in _count(_hash_words(batch)[batch.first_rows()] for batch in corpus):
        yield np.log(total / counts, dtype=np.float32)


def branch_costs(corpus: Sequence[TypedSpans]) -> Iterator[Float32s]:
    """-log of the share of its type's spans that have the same words, for its best type."""
    together = _count(_hash_words(b) + b.types.astype(np.uint64) * _MULTIPLIER for b in corpus)
    of_types = _count(batch.types for batch in corpus)
    for batch, part, whole in zip(corpus, together, of_types, strict=True):
        costs = np.log(whole / part, dtype=np.float32)
        yield np.minimum.reduceat(costs, np.flatnonzero(batch.first_rows()))


def _count(batches: Iterable[Hashes | Int32s]) -> Iterator[Int32s]:
    """For each key of each batch, how often it is in all of them."""
    table = KeyNumbers()
    numbered = [table.number(keys) for keys in batches]
    counts = np.zeros(len(table), np.int32)
    for numbers in numbered:
        np.add.at(counts, numbers, np.int32(1))
    return (counts[numbers] for numbers in numbered)


def _hash_words(hypotheses: TypedSpans) -> Hashes:
    """A 64-bit polynomial hash of each row's words, the same in every batch of a process."""
    sentences = hypotheses.sentences
    words = np.fromiter(map(hash, sentences.words), np.int64, len(sentences.words))
    powers, inverses = (np.full(len(sentences.text), f).cumprod() for f in (_MULTIPLIER, _INVERSE))
    terms = words.view(np.uint64)[sentences.text] * powers
    before = terms.cumsum() - terms
    starts, ends = hypotheses.positions()
    return (before[ends] - before[starts]) * inverses[starts]
