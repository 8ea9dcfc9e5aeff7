"""What the scorer reads of a stream."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Int32s
from ablstream.brackets.vocabulary import Vocabulary
from ablstream.text.phrase_table import PhraseTable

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
