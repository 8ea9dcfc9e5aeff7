"""Find a phrase to erase or block, also where punctuation joins it to something else."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product

import numpy as np
import regex

from ablstream.arrays import Bools
from ablstream.text.masking import PLACEHOLDER_OF, UNSPACED
from ablstream.text.sentences import Sentences
from ablstream.text.spans import batches
from ablstream.text.spelling import fold

_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_PART = regex.compile(rf"{_LETTER}+|\p{{N}}+|{UNSPACED}\p{{M}}*|[^\s\p{{P}}]", regex.V1)
# Korean joins its particles to a name. One syllable alone begins too many other words.
_TAKES_PARTICLES = regex.compile(r"\p{Hangul}{2}")
_MAY_JOIN = regex.compile(r"[\P{L}\p{Hangul}]")
_MARKERS = {placeholder: marker for marker, placeholder in PLACEHOLDER_OF.items()}
_PLACEHOLDER = regex.compile("|".join(_MARKERS))


class Mention:
    """Texts are words joined by single spaces.

    >>> ostrow = Mention("ostrow")
    >>> [ostrow(text) for text in ("ostrow's pin", "mr.ostrow", "ostrow-hale", "ostrowski")]
    [True, True, True, False]
    >>> Mention("김민수")("김민수에게 전화해"), Mention("이")("이메일 보내")
    (True, False)
    """

    def __init__(self, phrase: str) -> None:
        self.phrase = phrase
        self._parts = _parts(phrase)
        self._spaced = f" {' '.join(self._parts)}"
        if not (self._parts and _TAKES_PARTICLES.match(self._parts[-1])):
            self._spaced += " "
        # Punctuation at either end tells one thing from another, as in "-18" and "c#".
        plain = _plain(phrase)
        self._exact = "" if _PART.match(plain[0]) and _PART.match(plain[-1]) else plain

    def __call__(self, text: str) -> bool:
        if self._exact not in _plain(text):
            return False
        return not self._parts or self._spaced in f" {in_parts(text)} "

    def could_be_made_of(self, texts: list[str]) -> bool:
        """Whether the texts hold each of the phrase's parts, in any order."""
        return all(any(map(Mention(part).quickly, texts)) for part in self._parts or [self.phrase])

    def quickly(self, text: str) -> bool:
        """The same answer, for searches in which it is nearly always no."""
        return max(self._parts, key=len, default="") in _plain(text) and self(text)

    def among(self, sentences: Sentences) -> Bools:
        found = np.ones(len(sentences), bool)
        for part in self._parts or [self.phrase]:
            marked = np.fromiter(map(Mention(part).quickly, sentences.words), bool)
            found &= sentences.holding(marked)
        if [self._spaced.strip()] != self._parts or self._exact:
            suspects = np.flatnonzero(found)
            for some in batches(sentences.lengths[suspects] + 1):
                found[suspects[some]] = [self(" ".join(s)) for s in sentences.take(suspects[some])]
        return found


def with_compounds(phrases: Collection[str], words: Iterable[str]) -> set[str]:
    """The phrases, and each form of them in which one of `words` joins more to an end.

    >>> sorted(with_compounds(["ann ostrow"], ["ostrow's", "ann-ostrow", "ann's", "ostrowski"]))
    ['ann ostrow', "ann ostrow's", 'ann-ostrow']
    """
    compounds = defaultdict(list)
    for word in filter(_MAY_JOIN.search, set(words)) if phrases else ():
        for part in set(_stems(word)):
            compounds[part].append(word)
    found = set(phrases)
    for phrase in phrases:
        mention, own, parts = Mention(phrase), phrase.split(" "), _stems(phrase) or [""]
        found.update(filter(mention, compounds[parts[0]]))
        if len(own) > 1:
            firsts = [w for w in compounds[parts[0]] if mention(" ".join([w, *own[1:]]))]
            lasts = [w for w in compounds[parts[-1]] if mention(" ".join([*own[:-1], w]))]
            for first, last in product({own[0], *firsts} - found, {own[-1], *lasts} - found):
                found.add(" ".join([first, *own[1:-1], last]))
    return found


def in_parts(text: str) -> str:
    return " ".join(_parts(text))


def _plain(text: str) -> str:
    """A placeholder becomes one character, so that "email" is no part of "<email>"."""
    return fold(_PLACEHOLDER.sub(lambda found: _MARKERS[found[0]], text) if "<" in text else text)


def _stems(text: str) -> list[str]:
    return [stem[0] if (stem := _TAKES_PARTICLES.match(part)) else part for part in _parts(text)]


def _parts(text: str) -> list[str]:
    """Runs of letters, runs of digits, and single symbols."""
    return _PART.findall(_plain(text))
