"""Split text into normalised words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from unicodedata import normalize

import numpy as np
import regex

from ablstream.arrays import Int32s, ranges
from ablstream.config import TokenizerName
from ablstream.text.masking import (
    EMAIL,
    INVISIBLE,
    LETTER,
    NUMBER,
    PLACEHOLDER_OF,
    UNSPACED,
    URL,
    hide_addresses,
    hide_all_numbers,
    hide_numbers,
)
from ablstream.text.sentences import BOUNDARY, Sentences, numbering

PLACEHOLDERS = tuple(PLACEHOLDER_OF.values())

_INNER = rf"[{LETTER}_\u00ad\u200c\u200d\u2060]"
_JOINER = r"(?:['’‘ʼ&.\-\u2010\u2011]|(?<=\d)[:,/](?=\d))"
_UNICODE_WORD = regex.compile(
    r"\x1b\[[0-9;]*+[A-Za-z](*SKIP)(*FAIL)"  # a terminal's colour code, as logs have them
    rf"|\p{{Sc}}?(?!\p{{M}}){LETTER}{_INNER}*+(?:{_JOINER}{LETTER}{_INNER}*+)*+"
    rf"(?:(?:\+\+|[+#%])(?![{LETTER}{NUMBER}]))?"
    rf"|{UNSPACED}\p{{M}}*+"
    rf"|{EMAIL}+|{URL}+|{NUMBER}+|{'|'.join(PLACEHOLDERS)}"
    r"|(?=\p{Emoji_Presentation}|\p{Extended_Pictographic}\ufe0f)\X",
    regex.V1,
)
_WHITESPACE_WORD = re.compile(r"\S+")
_INVISIBLE = re.compile(f"[{INVISIBLE}]")
_PLAIN_PUNCTUATION = str.maketrans("’‘ʼ“”\u2010\u2011", "'''\"\"--")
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
        if self.mask:
            text = hide_addresses(hide_numbers(text, self._by_spaces))
        return [(_normalise(m[0]), m.start(), m.end()) for m in self._pattern.finditer(text)]

    def number(self, texts: list[str]) -> Sentences:
        """One sentence for each text. Work is done once for each distinct run of non-spaces."""
        if self.mask:
            texts = hide_all_numbers(texts, self._by_spaces)
        runs = numbering()
        run_text = _numbers(runs, chain.from_iterable([*text.split(), ""] for text in texts))
        pieces_of_run = [
            [run] if run.isascii() and run.isalnum() else self._pieces(run) for run in runs
        ]
        pieces_of_run[BOUNDARY] = [""]
        pieces, words = numbering(), numbering()
        piece_text = _numbers(pieces, chain.from_iterable(pieces_of_run))
        word_of_piece = _numbers(words, map(_normalise, pieces))
        sizes = np.fromiter(map(len, pieces_of_run), np.int64)
        places = ranges((np.cumsum(sizes) - sizes)[run_text], sizes[run_text])
        text = word_of_piece[piece_text][places]
        return Sentences(list(words), text, np.ones(len(texts), np.int64))

    @property
    def _by_spaces(self) -> bool:
        return self.name == "whitespace"

    @property
    def _pattern(self) -> "re.Pattern[str] | regex.Pattern[str]":
        return _WHITESPACE_WORD if self._by_spaces else _UNICODE_WORD

    def _pieces(self, run: str) -> list[str]:
        return self._pattern.findall(hide_addresses(run) if self.mask else run)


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


def _numbers(numbers: dict[str, int], strings: Iterable[str]) -> Int32s:
    return np.fromiter(map(numbers.__getitem__, strings), np.int32)


def _normalise(piece: str) -> str:
    if piece.isascii():
        return piece.lower()
    for marker, placeholder in PLACEHOLDER_OF.items():
        if marker in piece:
            return placeholder
    visible = _INVISIBLE.sub("", piece) or piece
    # Folding İ leaves a second dot on the i.
    folded = normalize("NFD", visible).casefold().replace("i\u0307", "i")
    return normalize("NFC", folded.translate(_PLAIN_PUNCTUATION))
