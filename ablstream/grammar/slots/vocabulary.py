"""What the tagger knows of words and classes, as the values of its features."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from struct import Struct
from typing import Annotated

import numpy as np

from ablstream.arrays import Bools, Int32s
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.hashing import hash_word
from ablstream.grammar.slots.features import GRAINS, OF_WORD, UNKNOWN, Text
from ablstream.stored_arrays import Array, Stored, require
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold
from ablstream.text.word_shapes import shape_of

PREFIX_LETTERS, SUFFIX_LETTERS = 4, 3

_pack = Struct(f"={OF_WORD}i").pack


@dataclass(frozen=True, eq=False)
class TaggerVocabulary(Stored):
    """Spells only public words. One that it does not know has its shape and its affixes."""

    # Of the private words that have weights. They are numbered before `words`.
    hashes: Annotated[Int32s, Array("hash")]
    words: list[str]
    shapes: list[str]  # the empty shape first
    word_classes: Annotated[Int32s, Array("word, then shape", len(GRAINS))]
    prefixes: list[str]
    suffixes: list[str]
    classes: Annotated[Int32s, Array("class")]  # sorted ids

    def check(self) -> None:
        fits = len(self.word_classes) == len(self.words) + len(self.shapes)
        require(self.shapes and fits, "the tagger lacks shapes or word classes")

    def knows(self, word: str) -> bool:
        return fold(word) in self._numbers[0] or hash_word(word) in self._hashed

    def text(
        self,
        sentences: Sentences,
        phrases: Segmentation,
        intents: Int32s,
        described: Iterable[bytes],
    ) -> Text:
        """`described` has the attributes of each of the sentences' words."""
        return Text(
            sentences.starts,
            sentences.text,
            np.frombuffer(b"".join(described), np.int32).reshape(-1, OF_WORD),
            phrases.offsets,
            phrases.ends,
            phrases.classes,
            self.classes,
            intents,
        )

    def describe_public(self, sentences: Sentences, public: Bools) -> list[bytes]:
        """A word that is not public is known only by its shape."""
        words, plain = sentences.words, self._describe_shape("")  # as any word of letters alone is
        described = [plain] * len(words)
        for word in np.flatnonzero(np.bincount(sentences.text)).tolist():
            if public[word]:
                described[word] = self.describe(words[word])
            elif not words[word].isalpha():
                described[word] = self._describe_shape(words[word])
        return described

    def describe(self, word: str) -> bytes:
        """The word's attributes, packed."""
        words, shapes, prefixes, suffixes = self._numbers
        folded, shape = fold(word), shapes.get(shape_of(word), 2)
        affixes = (
            prefixes.get(folded[:PREFIX_LETTERS], UNKNOWN),
            suffixes.get(folded[-SUFFIX_LETTERS:], UNKNOWN),
        )
        if number := words.get(folded):
            classes = self._classes_of[number - 2]
            return _pack(number + len(self.hashes), shape, *classes, *affixes)
        if number := self._hashed.get(hash_word(word)):
            return self._describe_shape(word, number)
        return _pack(UNKNOWN, shape, *self._classes_of[len(self.words) + shape - 2], *affixes)

    def _describe_shape(self, word: str, number: int = UNKNOWN) -> bytes:
        """The attributes of a private word, whose weights must not tell of its letters."""
        shape = self._numbers[1].get(shape_of(word), 2)
        classes = self._classes_of[len(self.words) + shape - 2]
        return _pack(number, shape, *classes, UNKNOWN, UNKNOWN)

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        lists = (map(fold, self.words), self.shapes, self.prefixes, self.suffixes)
        return [dict(zip(each, count(2))) for each in lists]

    @cached_property
    def _hashed(self) -> dict[int, int]:
        return dict(zip(self.hashes.tolist(), count(2)))

    @cached_property
    def _classes_of(self) -> list[list[int]]:
        return self.word_classes.tolist()
