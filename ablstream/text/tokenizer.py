"""Split text into normalised words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import chain, compress, count, pairwise

import numpy as np
import regex

from ablstream.arrays import Int32s, ranges
from ablstream.config import TokenizerName
from ablstream.text.masking import PLACEHOLDER_OF, UNSPACED, compiled, hide_addresses, hide_numbers
from ablstream.text.private_numbers import INVISIBLE
from ablstream.text.runs import Runs, as_lines, number_runs, with_numbers
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import Spellings, lower
from ablstream.text.word_pattern import AS_TYPED, UNICODE_WORD, mark_operators

PLACEHOLDERS = tuple(PLACEHOLDER_OF.values())

_FEW_TEXTS = 8  # for which setting up a kernel costs more than it saves
_LONGEST_CACHED = 40  # characters in a run

_PLAIN = re.compile("[A-Za-z ]*")
_DIGIT = re.compile(r"\d")
_WHITESPACE_WORD = re.compile(r"\S+")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_UNSPACED_START = regex.compile(UNSPACED, regex.V1)


@dataclass(frozen=True)
class Tokenizer:
    """`unicode` drops punctuation, and splits scripts written without spaces into characters.

    `whitespace` gives exactly one word for each run of non-space characters.

    >>> Tokenizer().split("Ring me on +1 202 555 0143, I’m home at 10:30!")
    ['ring', 'me', 'on', '<number>', "i'm", 'home', 'at', '10:30']
    """

    name: TokenizerName = "unicode"
    mask: bool = True

    def split(self, text: str) -> list[str]:
        return [word for word, _, _ in self.locate(text)]

    def locate(self, text: str) -> list[tuple[str, int, int]]:
        """Each word, with its start and end in `text`."""
        text = self._read_numbers(text)
        found = _pattern(self.name).finditer(hide_addresses(text) if self.mask else text)
        return [(self.respell(_normalise(m[0])), m.start(), m.end()) for m in found]

    def number(self, texts: list[str]) -> Sentences:
        """One sentence for each text. Work is done once for each distinct run of non-spaces."""
        if len(texts) <= _FEW_TEXTS:
            return Sentences.from_words(map(self._words_in, texts))
        lines = as_lines(texts)
        marked = with_numbers(lines, len(texts))
        if changed := [(n, t) for n in marked if (t := self._read_numbers(texts[n])) != texts[n]]:
            texts = texts.copy()
            for place, rewritten in changed:
                texts[place] = rewritten
            lines = as_lines(texts)
        words_and_text = self._split_runs(number_runs(lines, self.name == "unicode"))
        return Sentences(*words_and_text, np.ones(len(texts), np.int64))

    def knowing(self, words: Iterable[str]) -> "Tokenizer":
        """One that writes any case variant of these words as it is given here.

        >>> Tokenizer().knowing(["dreißig", "ışık"]).split("DREISSIG IŞIK Füße")
        ['dreißig', 'ışık', 'füße']
        """
        return _Respelling(self.name, self.mask, Spellings(words))

    def respell(self, phrase: str) -> str:
        """For words that are already split, and joined by single spaces. See `knowing`."""
        return phrase

    def _read_numbers(self, text: str) -> str:
        """The part of the work that reaches across spaces. Offsets stay as they are."""
        if not _DIGIT.search(text):
            return text
        if self.mask:
            text = hide_numbers(text, keep_spaces=self.name == "whitespace")
        return mark_operators(text) if self.name == "unicode" else text

    def _words_in(self, text: str) -> Iterable[str]:
        if _PLAIN.fullmatch(text):
            return text.lower().split()
        return chain.from_iterable(map(self._words_of, self._read_numbers(text).split()))

    def _words_of(self, run: str) -> tuple[str, ...]:
        if run.isascii() and run.isalnum():
            return (run.lower(),)
        split = _split_run if len(run) <= _LONGEST_CACHED else _split_run.__wrapped__
        return split(run, self.name, self.mask)

    def _split_runs(self, runs: Runs) -> tuple[list[str], Int32s]:
        odd = ((run, self._words_of(runs.runs[run])) for run in runs.odd.tolist())
        pieces = {run: words for run, words in odd if words != (runs.runs[run],)}
        if not pieces:
            return runs.runs, runs.text
        is_word, sizes = np.ones(len(runs.runs), bool), np.ones(len(runs.runs), np.int32)
        is_word[list(pieces)], sizes[list(pieces)] = False, list(map(len, pieces.values()))
        numbers = dict(zip(compress(runs.runs, is_word.tolist()), count()))
        of_pieces, is_whole = np.empty(sizes.sum(), np.int32), is_word.repeat(sizes)
        of_pieces[is_whole] = np.arange(len(numbers))
        words = chain.from_iterable(pieces.values())
        of_pieces[~is_whole] = [numbers.setdefault(word, len(numbers)) for word in words]
        starts = (np.cumsum(sizes) - sizes).take(runs.text)
        return list(numbers), of_pieces.take(ranges(starts, sizes.take(runs.text)))


@dataclass(frozen=True)
class _Respelling(Tokenizer):
    spellings: Spellings = field(default_factory=Spellings)

    def respell(self, phrase: str) -> str:
        return " ".join(map(self.spellings.of, phrase.split(" ")))

    def number(self, texts: list[str]) -> Sentences:
        typed = super().number(texts)
        variants = self.spellings.variants.keys()
        if all(map(str.isascii, typed.words)) and (
            not variants or variants.isdisjoint(typed.words)
        ):
            return typed
        words = list(map(self.spellings.of, typed.words))
        # Two spellings may have become one word, which then needs one number.
        return typed if words == typed.words else typed.concatenate([replace(typed, words=words)])


def needs_space(before: str, after: str) -> bool:
    return not (_UNSPACED_START.match(before) or _UNSPACED_START.match(after))


def join_words(words: Iterable[str]) -> str:
    """The words as a person would type them.

    >>> join_words(["等", "20", "分", "钟"]), join_words(["new", "york"])
    ('等20分钟', 'new york')
    """
    pairs = pairwise(["", *words])
    return "".join(f" {word}" if last and needs_space(last, word) else word for last, word in pairs)


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase's words are in the text in a row. Both are joined by single spaces."""
    return f" {phrase} " in f" {text} "


def _pattern(name: TokenizerName) -> "re.Pattern[str] | regex.Pattern[str]":
    return _WHITESPACE_WORD if name == "whitespace" else compiled(UNICODE_WORD)


@lru_cache(1 << 15)
def _split_run(run: str, name: TokenizerName, mask: bool) -> tuple[str, ...]:
    return tuple(map(_normalise, _pattern(name).findall(hide_addresses(run) if mask else run)))


def _normalise(piece: str) -> str:
    if piece.isascii():
        return piece.lower()
    for marker, placeholder in PLACEHOLDER_OF.items():
        if marker in piece:
            return placeholder
    return lower((_INVISIBLE.sub("", piece) or piece).translate(AS_TYPED))
