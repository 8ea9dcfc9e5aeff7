"""Spelling for speech recognisers, which refuse or ignore words that they cannot pronounce."""

import re
from pathlib import Path

from ablstream.errors import InputError
from ablstream.export.options import Options
from ablstream.export.words.lists import INEXPRESSIBLE, LeftOutError, Speller
from ablstream.export.words.spacing import Spacing
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer

_AFTER_WORD = re.compile(r"\(\d+\)$|(?<=[^\W\d])[,;].*")  # a variant's number, or columns of CSV
_COMMENTS = (";;", "##")
_LONGEST_WORD = 12  # characters joined in a script without spaces


def read_dictionary(path: Path | str, tokenizer: Tokenizer) -> dict[str, str]:
    """The first column of a CMU-style dictionary or a word list, by the grammar's spelling."""
    try:
        lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"The file {path} is not UTF-8 text.") from error
    words: dict[str, str] = {}
    for line in lines:
        if line.strip() and not line.startswith(_COMMENTS):
            word = _AFTER_WORD.sub("", line.split(None, 1)[0])
            key = word.lower() if word.isascii() and word.isalpha() else _key(word, tokenizer)
            if key == word or key not in words:
                words[key] = word
    if not words:
        raise InputError(f"The file {path} holds no words.")
    return words


def _key(word: str, tokenizer: Tokenizer) -> str:
    return Spacing(tokenizer).join(tokenizer.split(word))


def spoken_speller(
    tokenizer: Tokenizer, options: Options, unwritable: re.Pattern[str], masked: str | None = None
) -> Speller:
    """Spell a phrase as a recogniser's words. `masked` is a placeholder that the format reads."""
    spacing = Spacing(tokenizer)
    dictionary = read_dictionary(options.dictionary, tokenizer) if options.dictionary else None

    def spell_run(words: list[str]) -> list[str]:
        spoken = _look_up(words, dictionary, spacing) if dictionary else spacing.join(words).split()
        if any(unwritable.search(word) for word in spoken):
            raise LeftOutError(INEXPRESSIBLE)
        return spoken

    def spell(words: list[str]) -> str:
        spoken: list[str] = []
        start = 0
        for end, word in enumerate(words):
            if word == masked:
                spoken += [*spell_run(words[start:end]), word]
                start = end + 1
            elif word in PLACEHOLDERS:
                raise LeftOutError("with a masked detail, which cannot be pronounced")
        return " ".join(spoken + spell_run(words[start:]))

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
