"""What the scorer reads of a stream."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Int32s
from ablstream.brackets.vocabulary import Vocabulary
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.sentences import BOUNDARY

STEP = 1 / 16  # features are stored as whole numbers of these
WORD_WIDTH, PHRASE_WIDTH, PAIR_WIDTH = 36, 7, 4  # features of a word, a phrase, a pair of classes

Steps = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Statistics:
    """Public words and phrases with their features.

    If `mirrored`, sentences are scored from their last word, and features say "left" for right.
    """

    mirrored: bool
    lexicon: Vocabulary
    word_features: Steps  # [unit, feature]
    classes: Int32s  # [unit]
    pair_features: Steps  # [class, class, feature]
    phrases: PhraseTable  # over `lexicon.words`, always in the order written
    phrase_features: Steps  # [row after those of single words, feature]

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
