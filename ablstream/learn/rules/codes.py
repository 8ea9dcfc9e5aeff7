"""Private codes in rules: each stands in a slot that is made for such values, or in its own."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ablstream.arrays import Bools, Int64s
from ablstream.grammar.model import PhraseClass
from ablstream.learn.rules.corpus import RARE, Corpus, Spans, find_phrases
from ablstream.text.privacy import are_codes
from ablstream.text.word_shapes import pattern_of

_DIGIT = re.compile(r"\d")


class Codes:
    """The corpus's private codes, known by their patterns: 9999 or AA999."""

    def __init__(self, corpus: Corpus) -> None:
        words, text = corpus.raw.words, corpus.raw.text
        rare = np.flatnonzero(corpus.sentences.text == RARE)
        used, which = np.unique(text[rare], return_inverse=True)
        spelled = [words[word] for word in used.tolist()]
        is_code = are_codes(spelled)
        shapes = [pattern_of(spelled[n]) for n in np.flatnonzero(is_code)]
        patterns, numbers = np.unique(np.array(shapes, str), return_inverse=True)
        self._corpus = corpus
        self._patterns: list[str] = patterns.tolist()
        self._places: Int64s = rare[is_code[which]]
        self._shapes: Int64s = numbers[np.cumsum(is_code)[which[is_code[which]]] - 1]

    def held_by(self, spans: Spans) -> Bools:
        before, after = np.searchsorted(self._places, [spans.starts, spans.starts + spans.lengths])
        return after > before

    def fitting(self, lists: Mapping[int, PhraseClass]) -> Spans:
        """Where each list's patterns fit, labelled by the list."""
        words, text = self._corpus.numbers, self._corpus.sentences.text.copy()
        text[self._places] = len(words) + self._shapes
        numbers = words | {pattern: n for n, pattern in enumerate(self._patterns, len(words))}
        return find_phrases(text, numbers, {n: entry.patterns for n, entry in lists.items()})

    def without_strays(self, spans: Spans, classes: Sequence[PhraseClass]) -> Spans:
        """The segmenter may read a code into any class, and with the words around it."""
        able = {n: c for n, c in enumerate(classes) if c.patterns and (c.name or _is_numeric(c))}
        fits = self.fitting(able)
        named = np.array([bool(entry.name) for entry in classes], bool)
        allowed = set(zip(*fits.take((fits.lengths == 1) | named[fits.labels]), strict=True))
        kept = ~self.held_by(spans)
        kept[~kept] = [span in allowed for span in zip(*spans.take(~kept), strict=True)]
        return spans.take(kept)

    def outside(self, spans: Spans) -> tuple[Spans, list[str]]:
        """The codes in none of these spans, labelled by their patterns where those are public."""
        ends = np.append(spans.starts + spans.lengths, 0)
        loose = ends[np.searchsorted(spans.starts, self._places, "right") - 1] <= self._places
        places = self._places[loose]
        found = self._corpus.common(self._shapes[loose], self._corpus.sentence_of[places])
        codes = Spans(places, np.ones_like(places), found.groups).take(found.groups >= 0)
        return codes, [self._patterns[shape] for shape in found.keys.tolist()]

    def patterns(self, spans: Spans) -> defaultdict[int, list[str]]:
        """For each label, the public patterns of its values that are one code."""
        spans, size = spans.take((spans.lengths == 1) & self.held_by(spans)), len(self._patterns)
        keys = spans.labels * size + self._shapes[np.searchsorted(self._places, spans.starts)]
        patterns = defaultdict(list)
        for key in self._corpus.common(keys, self._corpus.sentence_of[spans.starts]).keys.tolist():
            patterns[key // size].append(self._patterns[key % size])
        return patterns


def has_digit(text: str) -> bool:
    return bool(_DIGIT.search(text))


def _is_numeric(entry: PhraseClass) -> bool:
    """Whether most uses of its listed values, if it has any, hold a digit."""
    return sum(uses if has_digit(text) else -uses for text, uses in entry.members.items()) >= 0
