"""The paper's four suffix tree methods, and the branching baselines.

A bracket opens after each phrase whose node is directly below the suffix tree's root. The last word
of such a phrase branches wherever the phrase does, so the nodes of single words give every opening.
The prefix tree gives the closings in the same way.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ablstream.abl.key_numbers import KeyNumbers
from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans, batches, span_counts
from ablstream.trees.index import Index

_WORDS_AT_ONCE = 1 << 18


def build_index(corpus: Iterable[Sentences]) -> Index:
    index = Index()
    for sentences in corpus:
        # The trees reserve room for the worst case, so a whole corpus at once would waste memory.
        for piece in sentences.pieces(_WORDS_AT_ONCE):
            index.add(piece)
    return index


def align_by_trees(
    sentences: Sentences, suffixes: bool, prefixes: bool, paired: bool
) -> Iterator[TypedSpans]:
    # The trees take variants of a word for one, and the paper's methods do not.
    numerals = ["", *map(str, range(1, len(sentences.words)))]
    index = build_index([replace(sentences, words=numerals)])
    words = index.corpus.vocabulary.find(numerals).clip(0)[:, None]
    opens, closes = (t.fan_out(t.locate(words), 1) > 1 for t in (index.suffixes, index.prefixes))
    return _align_at_words(sentences, opens & suffixes, closes & prefixes, paired)


def branching_baseline(sentences: Sentences, rightwards: bool) -> Iterator[TypedSpans]:
    """Every suffix of each sentence, or else every prefix."""
    marks = np.full(len(sentences.words), rightwards)
    return map(TypedSpans.without_empty, _align_at_words(sentences, marks, ~marks, paired=False))


def between_neighbours(
    sentences: Sentences, offsets: Int64s, starts: Int32s, ends: Int32s, types: KeyNumbers
) -> TypedSpans:
    """Give spans between the same two words one type, since they can replace each other.

    A whole sentence lies between two boundaries. It must come first, to be given SENTENCE_TYPE.
    """
    first_words = np.repeat(sentences.starts[:-1], np.diff(offsets))
    text = sentences.text.astype(np.uint64)
    neighbours = (text << np.uint64(32))[first_words + starts - 1] | text[first_words + ends]
    return TypedSpans(sentences, offsets, starts, ends, types.number(neighbours))


def _align_at_words(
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
