"""Spelling for speech recognisers, which refuse or ignore words that they cannot pronounce."""

import re
from collections.abc import Callable
from itertools import groupby
from pathlib import Path

from ablstream.abl.input_file import reading
from ablstream.errors import InputError
from ablstream.export.words.lists import INEXPRESSIBLE, LeftOutError
from ablstream.export.words.spacing import Spacing
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer

_AFTER_WORD = re.compile(r"\(\d+\)$|(?<=[^\W\d])[,;].*")  # a variant's number, or columns of CSV
_COMMENTS = (";;", "##")
_LONGEST_WORD = 12  # characters joined in a script without spaces

File = Path | str | None


def read_dictionary(path: Path | str, tokenizer: Tokenizer) -> dict[str, str]:
    """The first column of a CMU-style dictionary or a word list, by the grammar's spelling."""
    with reading(path) as file:
        lines = list(file)
    spacing, words = Spacing(tokenizer), dict[str, str]()
    for line in lines:
        if line.strip() and not line.startswith(_COMMENTS):
            word = _AFTER_WORD.sub("", line.split(None, 1)[0])
            is_plain = word.isascii() and word.isalpha()
            key = word.lower() if is_plain else spacing.join(tokenizer.split(word))
            if key == word or key not in words:
                words[key] = word
    if not words:
        raise InputError(f"The file {path} holds no words.")
    return words


def spoken_spelling(
    tokenizer: Tokenizer, path: File, unwritable: re.Pattern[str], masked: str | None = None
) -> Callable[[list[str]], str]:
    """Spell a phrase as a recogniser's words. `masked` is a placeholder that the format reads."""
    spacing = Spacing(tokenizer)
    dictionary = read_dictionary(path, tokenizer) if path else None

    def spell(words: list[str]) -> str:
        if masked in words:
            runs = groupby(words, lambda word: word == masked)
            return " ".join(" ".join(run) if kept else spell([*run]) for kept, run in runs)
        if any(word in PLACEHOLDERS for word in words):
            raise LeftOutError("with a masked detail, which cannot be pronounced")
        spoken = _look_up(words, dictionary, spacing) if dictionary else spacing.join(words).split()
        if any(map(unwritable.search, spoken)):
            raise LeftOutError(INEXPRESSIBLE)
        return " ".join(spoken)

    return spell


def _look_up(words: list[str], dictionary: dict[str, str], spacing: Spacing) -> list[str]:
    """Where a script has no spaces, take the longest run of characters that is a word."""
    spoken = []
    start = 0
    while start < len(words):
        longest = 1 if spacing.after(words[start]) else min(_LONGEST_WORD, len(words) - start)
        for end in range(start + longest, start, -1):
            if word := dictionary.get("".join(words[start:end])):
                break
        else:
            raise LeftOutError("with a word that is not in the dictionary")
        spoken.append(word)
        start = end
    return spoken
