"""Hypotheses from the places where brackets open and close: the suffix tree methods and baselines.

A hypothesis's type stands for the word before it and the word after it, since parts between the
same two words can replace each other. The whole sentence lies between two boundaries.
"""

from collections.abc import Iterator

import numpy as np

from ablstream.abl.key_numbers import KeyNumbers
from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans, batches, span_counts


def between_neighbours(
    sentences: Sentences, offsets: Int64s, starts: Int32s, ends: Int32s, types: KeyNumbers
) -> TypedSpans:
    """Type these spans. A whole sentence must come first, to be given SENTENCE_TYPE."""
    first_words = np.repeat(sentences.starts[:-1], np.diff(offsets))
    text = sentences.text.astype(np.uint64)
    neighbours = (text << np.uint64(32))[first_words + starts - 1] | text[first_words + ends]
    return TypedSpans(sentences, offsets, starts, ends, types.number(neighbours))


def align_at_words(
    sentences: Sentences, opens_after: Bools, closes_before: Bools, paired: bool
) -> Iterator[TypedSpans]:
    """Brackets open after, and close before, the marked words of the vocabulary.

    In order: the whole sentence, each opening with the sentence's end, each closing with its
    start, and if `paired` each opening with each later closing.
    """
    types = KeyNumbers()
    sizes = span_counts(sentences.lengths) if paired else 2 * sentences.lengths + 1
    for chosen in batches(sizes):
        batch = sentences.take(chosen)
        offsets = np.zeros(len(batch) + 1, np.int64)
        starts, ends = np.empty((2, sizes[chosen].sum()), np.int32)
        opens, closes = opens_after[batch.text], closes_before[batch.text]
        _list_spans(batch.starts, opens, closes, paired, offsets, starts, ends)
        yield between_neighbours(batch, offsets, starts[: offsets[-1]], ends[: offsets[-1]], types)


def branching_baseline(sentences: Sentences, rightwards: bool) -> Iterator[TypedSpans]:
    """Every suffix of each sentence, or else every prefix."""
    marks = np.full(len(sentences.words), rightwards)
    for hypotheses in align_at_words(sentences, marks, ~marks, paired=False):
        yield hypotheses.without_empty()


@kernel
def _list_spans(
    first_words: Int64s,
    opens: Bools,
    closes: Bools,
    paired: bool,
    offsets: Int64s,
    starts: Int32s,
    ends: Int32s,
) -> None:
    row = 0
    for sentence in range(len(first_words) - 1):
        first = first_words[sentence]
        length = first_words[sentence + 1] - first - 1
        for start in range(length + 1):
            if start == 0 or opens[first + start - 1]:
                starts[row], ends[row] = start, length
                row += 1
        for end in range(length):
            if closes[first + end]:
                starts[row], ends[row] = 0, end
                row += 1
        for start in range(1, length if paired else 0):
            if opens[first + start - 1]:
                for end in range(start + 1, length):
                    if closes[first + end]:
                        starts[row], ends[row] = start, end
                        row += 1
        offsets[sentence + 1] = row
