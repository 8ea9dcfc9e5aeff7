"""The product's own bracket model, as one more way to align and to select."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from ablstream.abl.crossing import greatest_total
from ablstream.abl.key_numbers import KeyNumbers
from ablstream.abl.tree_methods import between_neighbours, build_index
from ablstream.arrays import Bools
from ablstream.brackets.selection import Spans
from ablstream.learn.brackets.statistics import learn_brackets
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans, batches, span_counts
from ablstream.text.tokenizer import Tokenizer

_LEAST_CHANCE = 1e-4  # less counts as this, so that a span is still kept if it crosses nothing


class ContextMethod:
    """Its statistics ignore case, as the daemon's do."""

    def __init__(self, corpus: Iterable[Sentences]) -> None:
        self._model = learn_brackets(build_index(map(_folded, corpus)).evidence(), None)

    def align(self, sentences: Sentences, selected: bool = False) -> Iterator[TypedSpans]:
        """The graded hypotheses, likeliest first; or with `selected`, the brackets of `parse`."""
        types, folded = KeyNumbers(), _folded(sentences)
        find = self._model.brackets if selected else self._model.hypotheses
        for chosen in batches(span_counts(sentences.lengths)):
            spans = find(folded.take(chosen).without_unused_words())
            yield _with_whole_sentences(sentences.take(chosen), spans, types)

    def choose(self, spans: TypedSpans) -> Bools:
        """The non-crossing set with the most expected correct brackets."""
        graded = self._model.hypotheses(_folded(spans.sentences), threshold=_LEAST_CHANCE)
        size, first_words = len(spans.sentences.text), spans.sentences.starts[graded.sentence]
        # Both keys rise with a span's start and then fall with its end, as `graded` is sorted.
        known = (first_words + graded.start) * size - (first_words + graded.end)
        starts, ends = spans.positions()
        wanted = starts * size - ends
        places = np.searchsorted(known, wanted)
        is_known = np.append(known, size * size)[places] == wanted
        chances = np.append(graded.probability, 0.0)[places] * is_known
        return greatest_total(spans, np.maximum(chances, _LEAST_CHANCE))


def _folded(sentences: Sentences) -> Sentences:
    folded = Tokenizer("whitespace", mask=False).number(sentences.words[1:])
    return replace(sentences, words=["", *(word for (word,) in folded)])


def _with_whole_sentences(sentences: Sentences, spans: Spans, types: KeyNumbers) -> TypedSpans:
    order = np.lexsort((-spans.probability, spans.sentence))
    offsets = np.searchsorted(spans.sentence, np.arange(len(sentences) + 1))
    starts = np.insert(spans.start[order], offsets[:-1], 0)
    ends = np.insert(spans.end[order], offsets[:-1], sentences.lengths)
    return between_neighbours(sentences, offsets + np.arange(len(offsets)), starts, ends, types)
