"""Parts of a word that answers leave out of a slot, as in [Mira]'s. They are kept as hashes."""

from collections import defaultdict
from collections.abc import Iterable

from ablstream.grammar.hashing import hash_word
from ablstream.grammar.model import entity_of
from ablstream.text.word_pattern import AS_TYPED

Affix = tuple[str, int, int]  # a slot without its role; letters, negative for a suffix; their hash


def affix_of(slot: str, word: str, size: int) -> Affix:
    part = word[:size] if size > 0 else word[size:]
    return entity_of(slot), size, hash_word(part.translate(AS_TYPED).lower())


class Affixes:
    def __init__(self, affixes: Iterable[Affix]) -> None:
        self._known = set(affixes)
        self.sizes = defaultdict[str, list[int]](list)  # by slot; longest first
        for slot, size in sorted({each[:2] for each in self._known}, key=lambda a: -abs(a[1])):
            self.sizes[slot].append(size)

    def size(self, slot: str, word: str, side: int) -> int:
        """Of the word's longest prefix, or suffix if `side` is -1, that leaves something."""
        for size in self.sizes.get(entity_of(slot), ()):
            if 0 < size * side < len(word) and affix_of(slot, word, size) in self._known:
                return size * side
        return 0

    def split(self, slot: str, text: str) -> tuple[str, str, str]:
        """Its prefix, the value, and its suffix."""
        start = self.size(slot, text.partition(" ")[0], 1)
        end = len(text) - self.size(slot, text[start:].rpartition(" ")[2], -1)
        return text[:start], text[start:end], text[end:]

    def stem(self, word: str) -> str:
        """By the first slot that has an affix of it."""
        stems = (self.split(slot, word)[1] for slot in self.sizes)
        return next((stem for stem in stems if stem != word), word)
