"""Mend a word that is one slip away from a public word, where its neighbours agree."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from ablstream.arrays import Int32s, kernel
from ablstream.grammar.ngrams import UNKNOWN, Automaton, Ngrams, step
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold

_SHORTEST, _LONGEST = 4, 30  # letters of a word that may be meant
# The log odds of one given slip against a rare word of that spelling. They grow with each letter
# past the shortest, as a long word is seldom near a known one by chance.
_SLIP_ODDS, _ODDS_A_LETTER = 2.3, 1.4
_CACHED = 1 << 16


class Speller:
    """A noisy channel. A slip drops, adds or changes a letter, or swaps two."""

    def __init__(self, ngrams: Ngrams) -> None:
        self._ngrams = ngrams
        self._lengths = np.fromiter(map(len, ngrams.words), np.int32)
        self._candidates, self._index = lru_cache(_CACHED)(self._near), cache(self._of_length)

    def correct(self, sentences: Sentences, keep: Container[str]) -> Sentences:
        """The same sentences, place for place. Words in `keep`, which are folded, stay."""
        ngrams, words, known = self._ngrams, sentences.words, self._ngrams.numbers
        near = [
            (typed, meant)
            for typed, word in enumerate(words)
            if word not in known
            for meant in self._candidates(word)
            if fold(word) not in keep
        ]
        if not near:
            return sentences
        places = dict(zip(words, range(len(words)), strict=True))
        slips = [(t, m, places.setdefault(ngrams.words[m], len(places))) for t, m in near]
        text, first = sentences.text.copy(), np.full(len(words), len(near), np.int32)
        candidates, numbers = np.array(slips, np.int32), ngrams.number(words)
        _mend(ngrams.automaton, self._lengths, numbers, candidates, first, sentences.text, text)
        return replace(sentences, words=list(places), text=text)

    def _near(self, word: str) -> tuple[int, ...]:
        size, found = len(word), set[int]()
        if size <= _LONGEST and _is_spelled(word):
            keys = _shortened(word)
            for length, tried in ((size - 1, keys[1:]), (size, keys[1:]), (size + 1, keys[:1])):
                found.update(*filter(None, map(self._index(length).get, tried)))
        return tuple(sorted(n for n in found if _one_slip_apart(word, self._ngrams.words[n])))

    def _of_length(self, length: int) -> dict[str, list[int]]:
        """Two words that are one slip apart share a key."""
        index = defaultdict(list)
        for number in np.flatnonzero(self._lengths == length).tolist():
            if length >= _SHORTEST and _is_spelled(word := self._ngrams.words[number]):
                for key in _shortened(word):
                    index[key].append(number)
        return index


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


@kernel
def _mend(
    automaton: Automaton,
    lengths: Int32s,
    numbers: Int32s,
    candidates: Int32s,
    first: Int32s,
    typed: Int32s,
    mended: Int32s,
) -> None:
    """A candidate is a typed word, the model's word that may be meant, and its place in `words`."""
    for index in range(len(candidates) - 1, -1, -1):
        first[candidates[index, 0]] = index
    for place in range(len(typed)):
        index = first[typed[place]]
        if index == len(candidates):
            continue
        before, after = numbers[typed[place - 1]], numbers[typed[place + 1]]
        best = _chance_between(automaton, before, UNKNOWN, after)
        while index < len(candidates) and candidates[index, 0] == typed[place]:
            meant = candidates[index, 1]
            chance = _chance_between(automaton, before, meant, after)
            chance += _SLIP_ODDS + _ODDS_A_LETTER * (lengths[meant] - _SHORTEST)
            if chance > best:
                best, mended[place] = chance, candidates[index, 2]
            index += 1


@kernel
def _chance_between(automaton: Automaton, before: int, word: int, after: int) -> float:
    chance, state = step(automaton, before, word)
    return chance + step(automaton, state, after)[0]
