"""Mend a word that is one slip away from a public word, where its neighbours agree."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from ablstream.arrays import Float64s, Int32s, ranges
from ablstream.grammar.ngrams import UNKNOWN, Ngrams
from ablstream.text.sentences import Sentences

_SHORTEST, _LONGEST = 4, 30  # letters of a word that may be meant
_CANDIDATES = 4
# The odds of one given slip against those of a rare word of that spelling. They grow with each
# letter, as a long word is seldom near a known one by chance.
_SLIP_ODDS, _ODDS_A_LETTER = 10.0, 4.0
_CACHED = 1 << 16


class Speller:
    """A noisy channel. A slip drops, adds or changes a letter, or swaps two."""

    def __init__(self, ngrams: Ngrams) -> None:
        self._ngrams = ngrams
        self._candidates = lru_cache(_CACHED)(self._near)

    def correct(self, sentences: Sentences, keep: Container[str]) -> Sentences:
        """The same sentences, place for place, with the words that were meant."""
        known = self._ngrams.numbers
        near = {
            number: found
            for number, word in enumerate(sentences.words)
            if word not in known and word not in keep and (found := self._candidates(word))
        }
        if not near:
            return sentences
        sizes = np.zeros(len(sentences.words), np.int64)
        sizes[list(near)] = list(map(len, near.values()))
        places = np.flatnonzero(sizes.astype(bool)[sentences.text])
        typed = sentences.text[places]
        meant = np.concatenate(list(near.values()))[
            ranges((sizes.cumsum() - sizes)[typed], sizes[typed])
        ]
        places = np.repeat(places, sizes[typed])
        odds = self._odds(sentences, places, meant)
        best = np.lexsort((-odds, places))[np.flatnonzero(np.diff(places, prepend=-1))]
        best = best[odds[best] > 1]

        numbers = dict(zip(sentences.words, range(len(sentences.words)), strict=True))
        text, spellings = sentences.text.copy(), self._ngrams.words
        text[places[best]] = [
            numbers.setdefault(spellings[word], len(numbers)) for word in meant[best].tolist()
        ]
        return replace(sentences, words=list(numbers), text=text)

    def _odds(self, sentences: Sentences, places: Int32s, meant: Int32s) -> Float64s:
        """That each word was meant at its place, rather than a rare one."""
        numbers = self._ngrams.number(sentences.words)
        before, after = numbers[sentences.text[places - 1]], numbers[sentences.text[places + 1]]
        rare = np.full(len(places), UNKNOWN)
        firsts = np.concatenate([before, meant, before, rare])
        seconds = np.concatenate([meant, after, rare, after])
        chances = self._ngrams.bigram_chances(firsts, seconds).reshape(4, -1)
        return chances[0] * chances[1] / (chances[2] * chances[3]) * self._slip_odds[meant]

    def _near(self, word: str) -> tuple[int, ...]:
        if not (_SHORTEST - 1 <= len(word) <= _LONGEST and _is_spelled(word)):
            return ()
        words, index = self._ngrams.words, self._index
        found = {number for key in _shortened(word) for number in index.get(key, ())}
        near = sorted(number for number in found if _one_slip_apart(word, words[number]))
        return tuple(sorted(near, key=self._ngrams.costs.__getitem__)[:_CANDIDATES])

    @cached_property
    def _index(self) -> dict[str, list[int]]:
        """Two words that are one slip apart share a key."""
        index = defaultdict(list)
        for number, word in enumerate(self._ngrams.words):
            if _SHORTEST <= len(word) <= _LONGEST and _is_spelled(word):
                for key in _shortened(word):
                    index[key].append(number)
        return index

    @cached_property
    def _slip_odds(self) -> Float64s:
        lengths = np.array(list(map(len, self._ngrams.words))).clip(max=_LONGEST)
        return _SLIP_ODDS * _ODDS_A_LETTER ** (lengths - _SHORTEST)


def _is_spelled(word: str) -> bool:
    """A number or code that is one digit off is another value, and a placeholder is no word."""
    return word.isalpha() or not any(letter.isdigit() or letter == "<" for letter in word)


def _shortened(word: str) -> list[str]:
    return [word, *[word[:place] + word[place + 1 :] for place in range(len(word))]]


def _one_slip_apart(typed: str, meant: str) -> bool:
    """For words that share a key."""
    if len(typed) != len(meant):
        return True
    first, *rest = (place for place in range(len(typed)) if typed[place] != meant[place])
    return not rest or (
        rest == [first + 1] and typed[first : first + 2] == meant[first : first + 2][::-1]
    )
