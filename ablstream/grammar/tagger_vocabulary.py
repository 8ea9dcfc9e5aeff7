"""What the tagger knows of words and classes, as the values of its features."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from struct import Struct
from typing import Any, Self

import numpy as np

from ablstream.arrays import Bools, Int32s
from ablstream.grammar.segmentation import Segmentation
from ablstream.grammar.tagger_features import OF_WORD, Text
from ablstream.stored_arrays import decode_array, encode_array, require
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold
from ablstream.text.word_shapes import shape_of

PREFIX_LETTERS, SUFFIX_LETTERS = 4, 3

_UNKNOWN = 1  # of any attribute; 0 is a sentence's edge, and what is known counts from 2
_pack = Struct(f"={OF_WORD}i").pack
_LISTS = ("words", "shapes", "prefixes", "suffixes")


@dataclass(frozen=True, eq=False)
class TaggerVocabulary:
    """Holds public words and taught ones. Any other word is known by its shape and its affixes."""

    words: list[str]
    shapes: list[str]  # the empty shape first
    word_classes: Int32s  # [word, then shape]: its KIND, COARSE and FINE
    prefixes: list[str]
    suffixes: list[str]
    classes: Int32s  # sorted ids
    _described: dict[str, bytes] = field(default_factory=dict, init=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        arrays = {name: encode_array(getattr(self, name)) for name in ("word_classes", "classes")}
        return {name: getattr(self, name) for name in _LISTS} | arrays

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        words, shapes, prefixes, suffixes = (strings(data, name) for name in _LISTS)
        require(shapes, "the tagger has no shapes")
        word_classes = decode_array(data, "word_classes", np.int32, len(words) + len(shapes), 3)
        classes = decode_array(data, "classes", np.int32, None)
        return cls(words, shapes, word_classes, prefixes, suffixes, classes)

    def text(
        self,
        sentences: Sentences,
        phrases: Segmentation,
        intents: Int32s,
        public: Bools | None = None,
    ) -> Text:
        if public is None:
            described = [self._described.get(w) or self._describe(w) for w in sentences.words]
        else:
            words, described = sentences.words, [bytes(4 * OF_WORD)] * len(sentences.words)
            for word in np.flatnonzero(np.bincount(sentences.text)).tolist():
                describe = self._describe if public[word] else self._describe_shape
                described[word] = describe(words[word])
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

    def _describe(self, word: str) -> bytes:
        """The word's attributes, packed."""
        words, shapes, prefixes, suffixes = self._numbers
        folded = fold(word)
        number, shape = words.get(folded, _UNKNOWN), shapes.get(shape_of(word), 2)
        described = _pack(
            number,
            shape,
            *self._classes_of[(len(self.words) + shape if number == _UNKNOWN else number) - 2],
            prefixes.get(folded[:PREFIX_LETTERS], _UNKNOWN),
            suffixes.get(folded[-SUFFIX_LETTERS:], _UNKNOWN),
        )
        if number != _UNKNOWN:
            self._described[word] = described
        return described

    def _describe_shape(self, word: str) -> bytes:
        """The attributes of a word of which nothing else may be known."""
        number = self._numbers[1].get(shape_of(word), 2)
        classes = self._classes_of[len(self.words) + number - 2]
        return _pack(_UNKNOWN, number, *classes, _UNKNOWN, _UNKNOWN)

    @cached_property
    def _numbers(self) -> list[dict[str, int]]:
        lists = (map(fold, self.words), self.shapes, self.prefixes, self.suffixes)
        return [dict(zip(each, count(2))) for each in lists]

    @cached_property
    def _classes_of(self) -> list[list[int]]:
        return self.word_classes.tolist()


def strings(data: Any, name: str) -> list[str]:
    values = data[name]
    require(type(values) is list and set(map(type, values)) <= {str}, f"{name} must hold text")
    return values
