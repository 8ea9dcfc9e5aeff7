"""Mend a word that is one slip away from a public word, where its neighbours agree."""

import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from ablstream.arrays import Int32s, Int64s, group_starts, kernel, ranges, wrapping_product
from ablstream.grammar.output.writing import Codes, Strings, flatten
from ablstream.grammar.sequences.ngrams import UNKNOWN, Automaton, Ngrams, step
from ablstream.grammar.sequences.tuning import LONGEST, ODDS_A_LETTER, SHORTEST, SLIP_ODDS
from ablstream.text.sentence_hash import MULTIPLIER
from ablstream.text.sentences import Sentences

_NO_WORD = re.compile(r"[\d<]")
DROPPED, CHANGED, ADDED, SWAPPED = range(4)
_ANY_LETTER = sys.maxunicode + 1  # which is no character's code

# Hashes of each word, whole and with any one letter blanked; the words' numbers; and where each
# bucket of hashes starts. The buckets are a power of two.
SlipIndex = tuple[Int64s, Int32s, Int32s]
Keep = Callable[[str], bool] | None  # whether a word must stay as it is


class Speller:
    """A noisy channel. A slip drops, adds or changes a letter, or swaps two."""

    def __init__(self, ngrams: Ngrams) -> None:
        self._ngrams = ngrams

    def correct(self, sentences: Sentences, keep: Keep) -> Sentences:
        """The same sentences, place for place."""
        ngrams, words, known = self._ngrams, sentences.words, self._ngrams.numbers
        suspects = [
            "" if w in known or not is_spelled(w) or (keep and keep(w)) else w for w in words
        ]
        if not any(suspects):
            return sentences
        meant = np.zeros(len(sentences.text), np.int32)
        typed = sentences.text, ngrams.number(words), flatten(suspects)
        if not _mend(ngrams.automaton, self._index, *typed, meant):
            return sentences
        places, text = dict(zip(words, range(len(words)), strict=True)), sentences.text.copy()
        slips = meant.nonzero()[0]
        text[slips] = [places.setdefault(ngrams.words[n], len(places)) for n in meant[slips]]
        return replace(sentences, words=list(places), text=text)

    @cached_property
    def _index(self) -> SlipIndex:
        words = self._ngrams.words
        numbers = [n for n, word in enumerate(words) if len(word) >= SHORTEST and is_spelled(word)]
        return index_slips(words, numbers)


def index_slips(words: Sequence[str], numbers: list[int]) -> SlipIndex:
    codes, starts = flatten([words[number] for number in numbers])
    lengths = np.diff(starts)
    powers = np.cumprod(np.full(lengths.max(initial=0), MULTIPLIER))[-ranges(1 - lengths, lengths)]
    whole = np.diff(np.append(0, np.cumsum(codes * powers))[starts])
    blanked = whole.repeat(lengths) + (_ANY_LETTER - codes.astype(np.int64)) * powers
    hashes = np.append(whole, blanked)
    owners = np.append(numbers, np.repeat(np.array(numbers, int), lengths)).astype(np.int32)
    size = 4 << len(hashes).bit_length()  # most are empty, as most look-ups find nothing
    buckets = hashes >> 32 & size - 1
    order = np.argsort(buckets)
    return hashes[order], owners[order], group_starts(buckets[order], size)


def is_spelled(word: str) -> bool:
    """A number or code that is one digit off is another value, and a placeholder is no word."""
    return len(word) <= LONGEST and (word.isalpha() or not _NO_WORD.search(word))


@kernel
def _mend(
    automaton: Automaton,
    index: SlipIndex,
    text: Int32s,
    numbers: Int32s,
    suspects: Strings,
    meant: Int32s,
) -> bool:
    """Fill `meant` with the model's word at each slip. Returns whether there is any."""
    (hashes, owners, buckets), (codes, starts), found = index, suspects, False
    for place in range(len(text)):
        word = codes[starts[text[place]] : starts[text[place] + 1]]
        if not len(word):
            continue
        before, after = numbers[text[place - 1]], numbers[text[place + 1]]
        best = _chance_between(automaton, before, UNKNOWN, after)
        for slip in range(4):
            letters = len(word) + (slip == DROPPED) - (slip == ADDED)
            odds = SLIP_ODDS + ODDS_A_LETTER * (letters - SHORTEST)
            for at in range(len(word) + (slip == DROPPED) - (slip == SWAPPED)):
                hashed = hash_undone(word, slip, at)
                bucket = hashed >> 32 & len(buckets) - 2
                for entry in range(buckets[bucket], buckets[bucket + 1]):
                    if hashes[entry] == hashed:
                        chance = odds + _chance_between(automaton, before, owners[entry], after)
                        if chance > best or (chance == best and owners[entry] < meant[place]):
                            best, meant[place], found = chance, owners[entry], True
    return found


@kernel
def hash_undone(word: Codes, slip: int, at: int) -> int:
    """Of the word as it was before that slip, with a letter that cannot be known blanked."""
    hashed = 0
    for letter in word[:at]:
        hashed = wrapping_product(hashed + letter, MULTIPLIER)
    if slip == SWAPPED:
        hashed = wrapping_product(hashed + word[at + 1], MULTIPLIER)
    if slip != ADDED:
        hashed = wrapping_product(
            hashed + (word[at] if slip == SWAPPED else _ANY_LETTER), MULTIPLIER
        )
    for letter in word[at + (slip != DROPPED) + (slip == SWAPPED) :]:
        hashed = wrapping_product(hashed + letter, MULTIPLIER)
    return hashed


@kernel
def _chance_between(automaton: Automaton, before: int, word: int, after: int) -> float:
    chance, state = step(automaton, before, word)
    return chance + step(automaton, state, after)[0]
