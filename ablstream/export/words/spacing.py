"""Where spaces go, so that an export matches text as it is typed."""

from dataclasses import dataclass
from unicodedata import category

from ablstream.text.tokenizer import Tokenizer, join_words, needs_space


@dataclass(frozen=True)
class Spacing:
    """Two phrases have a space between them when the first wants one after, the second before."""

    tokenizer: Tokenizer

    @property
    def _always(self) -> bool:
        # Words that were split at whitespace had whitespace between them, in any script.
        return self.tokenizer.name == "whitespace"

    def join(self, words: list[str]) -> str:
        spaced = " ".join(words)
        return spaced if self._always or spaced.isascii() else join_words(words)

    def before(self, phrase: str) -> bool:
        return self._always or needs_space("a", phrase)

    def after(self, phrase: str) -> bool:
        letters = (letter for letter in reversed(phrase) if category(letter)[0] != "M")
        return self._always or needs_space(next(letters, phrase), "a")
