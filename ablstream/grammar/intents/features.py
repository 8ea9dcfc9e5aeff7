"""An utterance as a bag of features: its words, their stems, its word pairs and its classes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress, repeat
from typing import Annotated, Self

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, find_sorted, kernel
from ablstream.grammar.classes.segmentation import Columns, Segmentation
from ablstream.stored_arrays import Array, Stored, require
from ablstream.text.sentences import Sentences

COLUMNS = 4
WORD, STEM, PAIR, CLASS = range(COLUMNS)
NO_FEATURE = 0
STEM_LETTERS = 4

_Texts = tuple[Int32s, Int64s, Int32s, Int32s]


@dataclass(frozen=True, eq=False)
class Features(Stored):
    """Features are numbered in the order of these fields. `words[0]`, the boundary, is none."""

    words: list[str]
    stems: list[str]
    pairs: Annotated[Int64s, Array("pair", dtype=np.int64)]  # first * len(words) + second, sorted
    classes: Annotated[Int64s, Array("class", dtype=np.int64)]  # the numbers in their ids, sorted

    @cached_property
    def firsts(self) -> Int64s:
        """The first feature of each column, and the number of all."""
        return np.cumsum([0, len(self.words), len(self.stems), len(self.pairs), len(self.classes)])

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def of(self, sentences: Sentences, phrases: Segmentation) -> Int32s:
        """[position, column]. A pair stands at its second word, and a class at its first."""
        words, stems = self.number(sentences.words), self._stem_features
        # A misspelt or inflected word often keeps the stem of a known one.
        stem_of = [stems.get(word[:STEM_LETTERS], NO_FEATURE) for word in sentences.words]
        found = np.zeros((len(sentences.text), COLUMNS), np.int32)
        texts = sentences.text, sentences.starts, words, np.array(stem_of, np.int32)
        _list_features(texts, phrases[:], self._tables, found)
        return found

    def number(self, words: list[str]) -> Int32s:
        """Each word's feature, or -1."""
        return np.fromiter(map(self._word_features.get, words, repeat(-1)), np.int32, len(words))

    def without(self, blocks: tuple[str, ...]) -> tuple[Self, Bools]:
        """Without the blocked words and pairs, and the stems that only those words had.

        Also says which features are kept.
        """
        blocked = [self.number(block.split(" ")) for block in blocks]
        blocked = [block for block in blocked if block.min() > 0 and len(block) <= 2]
        words = np.ones(len(self.words), bool)
        words[[block[0] for block in blocked if len(block) == 1]] = False
        spelled = list(compress(self.words, words.tolist()))
        begun = {word[:STEM_LETTERS] for word in spelled}.difference(blocks)
        stems = np.array([stem in begun for stem in self.stems], bool)
        first, second = np.divmod(self.pairs, len(words))
        keys = [int(block[0]) * len(words) + int(block[1]) for block in blocked if len(block) == 2]
        pairs = words[first] & words[second] & ~np.isin(self.pairs, keys)
        number = np.cumsum(words) - 1
        renumbered = (number[first] * len(spelled) + number[second])[pairs]
        features = type(self)(spelled, list(compress(self.stems, stems)), renumbered, self.classes)
        return features, np.concatenate([words, stems, pairs, np.ones(len(self.classes), bool)])

    def check(self) -> None:
        require(self.words[:1] == [""], "the classifier lacks the boundary")
        require((np.diff(self.pairs) > 0).all(), "the classifier's pairs are out of order")

    @cached_property
    def _word_features(self) -> dict[str, int]:
        return {word: feature for feature, word in enumerate(self.words)}

    @cached_property
    def _stem_features(self) -> dict[str, int]:
        return {stem: feature for feature, stem in enumerate(self.stems, len(self.words))}

    @cached_property
    def _tables(self) -> tuple[Int64s, ...]:
        first_pairs = np.searchsorted(self.pairs, np.arange(len(self.words) + 1) * len(self.words))
        return self.pairs, first_pairs, self.classes, self.firsts


@kernel
def _list_features(
    texts: _Texts, phrases: Columns, tables: tuple[Int64s, ...], found: Int32s
) -> None:
    text, starts, words, stems = texts
    phrase_offsets, phrase_starts, _, phrase_classes = phrases
    pairs, first_pairs, classes, firsts = tables
    before = np.int64(0)
    for position in range(len(text)):
        word = np.int64(words[text[position]])
        found[position, WORD], found[position, STEM] = word * (word > 0), stems[text[position]]
        if min(before, word) >= 0:
            key = before * firsts[STEM] + word
            pair = find_sorted(pairs, first_pairs[before], first_pairs[before + 1], key)
            found[position, PAIR] = firsts[PAIR] + pair if pair >= 0 else NO_FEATURE
        before = word
    for sentence in range(len(starts) - 1):
        for phrase in range(phrase_offsets[sentence], phrase_offsets[sentence + 1]):
            place = find_sorted(classes, 0, len(classes), phrase_classes[phrase])
            if place >= 0:
                found[starts[sentence] + phrase_starts[phrase], CLASS] = firsts[CLASS] + place
