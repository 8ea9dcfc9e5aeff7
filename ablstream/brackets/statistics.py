"""What the scorer reads of a stream."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Int32s
from ablstream.brackets.vocabulary import Vocabulary
from ablstream.stored_arrays import INLINE, Array, Stored, require, within
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.sentences import BOUNDARY

STEP = 1 / 16  # features are stored as whole numbers of these
WORD_WIDTH, PHRASE_WIDTH, PAIR_WIDTH = 36, 7, 4  # features of a word, a phrase, a pair of classes
_MAX_CLASSES = 256  # the scorer has a table of their pairs

Steps = NDArray[np.int8]


class _LongerRows:
    """A table is stored without its rows of single words."""

    rows = Array("phrase")

    def encode(self, _: str, table: PhraseTable) -> dict[str, Any]:
        prefix, last = (column[table.prefix != ABSENT] for column in (table.prefix, table.last))
        return self.rows.encode("prefix", prefix) | self.rows.encode("last", last)

    def decode(self, _: str, data: Any, sizes: dict[str, int]) -> PhraseTable:
        prefix, last = (self.rows.decode(name, data, sizes) for name in ("prefix", "last"))
        words = np.arange(len(data["words"]), dtype=np.int32)
        rows = len(words) + np.arange(len(prefix))
        known = (prefix > 0) & (prefix < rows) & (last > 0) & (last < len(words))
        ordered = np.diff(prefix.astype(np.int64) * len(words) + last) > 0
        require(known.all() and ordered.all(), "the bracket model's phrases are out of order")
        return PhraseTable(np.append(np.full_like(words, ABSENT), prefix), np.append(words, last))


@dataclass(frozen=True, eq=False)
class Statistics(Stored):
    """Public words and phrases with their features.

    If `mirrored`, sentences are scored from their last word, and features say "left" for right.
    """

    mirrored: bool
    lexicon: Annotated[Vocabulary, INLINE]
    word_features: Annotated[Steps, Array("unit", WORD_WIDTH, dtype=np.int8)]
    classes: Annotated[Int32s, Array("unit")]
    pair_features: Annotated[Steps, Array("class", "class", PAIR_WIDTH, dtype=np.int8)]
    phrases: Annotated[PhraseTable, _LongerRows()]  # over `lexicon.words`, in the order written
    phrase_features: Annotated[Steps, Array("phrase", PHRASE_WIDTH, dtype=np.int8)]  # of 2+ words

    def check(self) -> None:
        require(len(self.classes) == len(self.lexicon), "the bracket model lacks words")
        require(len(self.pair_features) <= _MAX_CLASSES, "the bracket model has too many classes")
        require(within(self.classes, len(self.pair_features)), "a class is unknown")

    def without(self, blocks: Iterable[str]) -> Self:
        """A blocked word is then read by its shape, and a blocked phrase as one never seen."""
        table, words = self.phrases, self.lexicon.words
        kept = np.ones(len(table), bool)
        for block in blocks:
            *others, last = self.lexicon.units_of(block.split() or [""])
            ending = reached = np.flatnonzero(table.last == last).astype(np.int32)
            for word in reversed(others):
                reached = table.prefix[reached]
                matches = (reached != ABSENT) & (table.last[reached] == word)
                ending, reached = ending[matches], reached[matches]
            kept[ending[ending != BOUNDARY]] = False
        if kept.all():
            return self
        for level in table.levels[1:]:
            kept[level] &= kept[table.prefix[level]]
        lexicon, units = self.lexicon.keep(kept[: len(words)])
        return replace(
            self,
            lexicon=lexicon,
            word_features=self.word_features[units],
            classes=self.classes[units],
            phrases=table.keep(kept),
            phrase_features=self.phrase_features[kept[len(words) :]],
        )
