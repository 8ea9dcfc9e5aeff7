"""Private codes in rules, which are known only by their patterns: 9999 or AA999."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from ablstream.arrays import Bools
from ablstream.learn.rules.corpus import RARE, Corpus, Spans, find_phrases
from ablstream.text.privacy import are_codes
from ablstream.text.word_shapes import pattern_of


class Codes:
    """`spans` are labelled by their `patterns`."""

    def __init__(self, corpus: Corpus) -> None:
        rare = np.flatnonzero(corpus.sentences.text == RARE)
        used, which = np.unique(corpus.raw.text[rare], return_inverse=True)
        spelled = [corpus.raw.words[word] for word in used.tolist()]
        is_code = are_codes(spelled)
        shapes = [pattern_of(spelled[n]) for n in np.flatnonzero(is_code)]
        patterns, numbers = np.unique(np.array(shapes, str), return_inverse=True)
        places, which = rare[is_code[which]], which[is_code[which]]
        self._corpus = corpus
        self.patterns: list[str] = patterns.tolist()
        self.spans = Spans(places, np.ones_like(places), numbers[np.cumsum(is_code)[which] - 1])

    def held_by(self, spans: Spans) -> Bools:
        bounds = np.searchsorted(self.spans.starts, [spans.starts, spans.starts + spans.lengths])
        return bounds[1] > bounds[0]

    def find(self, lists: Mapping[int, Iterable[str]]) -> Spans:
        """Where each list's phrases and patterns stand, labelled by the list."""
        numbers, text = dict(self._corpus.numbers), self._corpus.sentences.text.copy()
        shapes = np.array([numbers.setdefault(pattern, len(numbers)) for pattern in self.patterns])
        text[self.spans.starts] = shapes[self.spans.labels]
        return find_phrases(text, numbers, lists)

    def patterns_of(self, spans: Spans) -> defaultdict[int, tuple[str, ...]]:
        """For each label, the public patterns of its values that are one code."""
        spans, size = spans.take((spans.lengths == 1) & self.held_by(spans)), len(self.patterns)
        shapes = self.spans.labels[np.searchsorted(self.spans.starts, spans.starts)]
        keys, holders = spans.labels * size + shapes, self._corpus.raw.sentence_of[spans.starts]
        patterns = defaultdict[int, tuple[str, ...]](tuple)
        for key in self._corpus.common(keys, holders).keys.tolist():
            patterns[key // size] += (self.patterns[key % size],)
        return patterns
