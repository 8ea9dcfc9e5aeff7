"""The corpus's words. Case variants are one word, which is spelled as it was most often typed."""

from collections import Counter
from hashlib import blake2b
from itertools import repeat

import numpy as np

from ablstream.arrays import Bools, Int32s, Records, grown
from ablstream.text.privacy import are_codes
from ablstream.text.spelling import fold

UNSEEN = -1

_BYTES_A_WORD = 200  # a str, an int, a dict entry, a list entry and the arrays' entries


class Vocabulary:
    """The arrays have spare room at their ends. Hashes agree between processes."""

    def __init__(self) -> None:
        self.words = [""]
        self.numbers = {"": 0}  # of every spelling seen, and of its folded form
        self.hashes = np.zeros(1, np.int64)
        self.codes = np.zeros(1, bool)
        self.nbytes = 0
        self._uses = np.zeros(1)
        self._contested = np.zeros(1, bool)
        self._spellings: dict[int, Counter[str]] = {}  # of the contested words

    def find(self, words: list[str]) -> Int32s:
        return np.array([self.numbers.get(fold(word), UNSEEN) for word in words], np.int32)

    def hold_codes(self, phrases: Int32s) -> Bools:
        return np.logical_or.reduce(self.codes[phrases], axis=1)

    def learn(self, words: list[str]) -> Int32s:
        """The words' numbers. New words get the next ones."""
        numbers = np.fromiter(map(self.numbers.get, words, repeat(UNSEEN)), np.int32, len(words))
        if len(unseen := np.flatnonzero(numbers == UNSEEN)):
            numbers[unseen] = self._add([words[place] for place in unseen.tolist()])
        return numbers

    def count(self, words: list[str], numbers: Int32s, uses: Records) -> None:
        """Respell the words for which another spelling has taken the lead."""
        np.add.at(self._uses, numbers, uses)
        for place in np.flatnonzero(self._contested[numbers]).tolist():
            spellings = self._spellings[number := int(numbers[place])]
            spellings[words[place]] += int(uses[place])
            self.words[number] = max(spellings, key=lambda each: (spellings[each], each))

    def _add(self, spellings: list[str]) -> list[int]:
        known, numbers, digests = len(self.words), [], []
        self._uses = grown(self._uses, known + len(spellings))
        self._contested = grown(self._contested, known + len(spellings))
        for spelling in spellings:
            number = self.numbers.setdefault(folded := fold(spelling), len(self.words))
            if number == len(self.words):
                self.words.append(spelling)
                digests.append(blake2b(folded.encode(), digest_size=8).digest())
            self.numbers[spelling] = number
            numbers.append(number)
            self.nbytes += _BYTES_A_WORD + len(spelling) * (1 if spelling.isascii() else 4)
        # A folded form may be typed later, and would not be seen as new then.
        for spelling, number in zip(spellings, numbers, strict=True):
            if not (spelling.isascii() or spelling == fold(spelling) or self._contested[number]):
                self._contested[number] = True
                self._spellings[number] = Counter({self.words[number]: int(self._uses[number])})
                self.nbytes += 2 * _BYTES_A_WORD
        size = len(self.words)
        self.hashes, self.codes = grown(self.hashes, size), grown(self.codes, size)
        self.hashes[known:size] = np.frombuffer(b"".join(digests), "<i8")
        self.codes[known:size] = are_codes(self.words[known:])
        return numbers


def public_first(words: list[str], public: Bools) -> Int32s:
    """The public words' numbers by spelling, then the others'. The boundary stays first."""
    shown = sorted(np.flatnonzero(public).tolist(), key=words.__getitem__)
    return np.concatenate([shown, np.flatnonzero(~public)]).astype(np.int32)
