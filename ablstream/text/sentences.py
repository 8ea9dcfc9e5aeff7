"""Sentences as numbered words: the form in which they are stored, indexed and sampled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Hashes, Int32s, Int64s, ranges

BOUNDARY = 0  # the number of the empty word, which ends every sentence
HIDDEN = " "  # a word that no text holds, which stands for any that may not be known


def numbering() -> defaultdict[str, int]:
    """A dict that gives each new word the next number, with the boundary as 0."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    numbers[""]
    return numbers


@dataclass(frozen=True, eq=False)
class Sentences:
    """Self-contained: `text` indexes `words`, and holds BOUNDARY after each sentence."""

    words: list[str]
    text: Int32s
    weights: Int64s  # how often each sentence was seen
    speakers: Hashes | None = None  # who said each, if any is known: see text/speakers.py
    voices: Int32s | None = None  # a pair for each sentence of a sample, if any speaker is known

    @classmethod
    def from_words(cls, sentences: Iterable[Iterable[str]]) -> Self:
        """Number words as they are written. For one text, NumPy calls are most of the cost."""
        numbers, text, starts, lengths = {"": BOUNDARY}, [], [0], []
        for words in sentences:
            text += [numbers.setdefault(word, len(numbers)) for word in words]
            text.append(BOUNDARY)
            starts.append(len(text))
            lengths.append(starts[-1] - starts[-2] - 1)
        size, columns = len(lengths), np.array(starts + lengths + [1] * len(lengths), np.int64)
        made = cls(list(numbers), np.array(text, np.int32), columns[2 * size + 1 :])
        vars(made).update(starts=columns[: size + 1], lengths=columns[size + 1 : 2 * size + 1])
        return made

    @classmethod
    def concatenate(cls, parts: Sequence["Sentences"]) -> Self:
        numbers = numbering()
        text = [np.fromiter(map(numbers.__getitem__, p.words), np.int32)[p.text] for p in parts]
        weights, speakers = np.concatenate([part.weights for part in parts]), None
        if any(part.speakers is not None for part in parts):
            speakers = np.concatenate([part.all_speakers for part in parts])
        return cls(list(numbers), np.concatenate(text), weights, speakers)

    @property
    def all_speakers(self) -> Hashes:
        return np.zeros(len(self), np.uint64) if self.speakers is None else self.speakers

    @cached_property
    def starts(self) -> Int64s:
        """Sentence i is `text[starts[i] : starts[i + 1] - 1]`."""
        return np.concatenate(([0], np.flatnonzero(self.text == BOUNDARY) + 1))

    @cached_property
    def lengths(self) -> Int64s:
        return self.starts[1:] - self.starts[:-1] - 1

    @cached_property
    def sentence_of(self) -> Int64s:
        """[position]"""
        return np.repeat(np.arange(len(self)), self.lengths + 1)

    def __len__(self) -> int:
        return len(self.weights)

    def __iter__(self) -> Iterator[list[str]]:
        words = list(map(self.words.__getitem__, self.text.tolist()))
        return (words[start : end - 1] for start, end in pairwise(self.starts.tolist()))

    def take(self, chosen: NDArray[Any]) -> Self:
        """The sentences at these indices, in that order, with the same numbering."""
        starts = self.starts[chosen]
        text = self.text[ranges(starts, self.starts[chosen + 1] - starts)]
        speakers, voices = (a if a is None else a[chosen] for a in (self.speakers, self.voices))
        return type(self)(self.words, text, self.weights[chosen], speakers, voices)

    def without_unused_words(self) -> Self:
        used = np.zeros(len(self.words), bool)
        used[BOUNDARY] = True
        used[self.text] = True
        if used.all():
            return self
        renumbered = np.cumsum(used, dtype=np.int32) - np.int32(1)
        words = list(map(self.words.__getitem__, np.flatnonzero(used).tolist()))
        return replace(self, words=words, text=renumbered[self.text])

    def anonymised(self, public: Bools) -> Self:
        """With HIDDEN, as the last word, in place of each that is not public."""
        words = [self.words[word] for word in np.flatnonzero(public).tolist()]
        numbers = np.where(public, np.cumsum(public) - 1, len(words)).astype(np.int32)
        return replace(self, words=[*words, HIDDEN], text=numbers[self.text])

    def pieces(self, words: int) -> Iterator[Self]:
        """Self-contained runs of sentences, each of about this many words."""
        if len(self.text) <= words:
            yield self.without_unused_words()
            return
        cuts = np.searchsorted(self.starts, np.arange(0, len(self.text), words))
        for start, end in pairwise(np.unique([*cuts, len(self)])):
            yield self.take(np.arange(start, end)).without_unused_words()

    def holding(self, marked: Bools) -> Bools:
        """Which sentences hold any of the marked words."""
        found = np.zeros(len(self), bool)
        places = np.flatnonzero(marked[self.text])
        found[np.searchsorted(self.starts, places, side="right") - 1] = True
        return found
