"""What a corpus was told, oldest first, with repeats added up in all but the newest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Hashes, Int64s, Records
from ablstream.text.sentences import Sentences
from ablstream.text.spans import batches


class History(NamedTuple):
    """An entry for each distinct sentence, or for each of its speakers if any is known.

    Then comes one for each of the newest utterances, so that their order outlives a rebuild.
    """

    sentences: Sentences
    said: Records  # each entry's sentence
    weights: Int64s
    speakers: Hashes | None

    def keep(self, kept: Bools | Int64s | slice) -> "History":
        speakers = None if self.speakers is None else self.speakers[kept]
        return History(self.sentences, self.said[kept], self.weights[kept], speakers)

    def said_by(self, speaker: int) -> Bools:
        if self.speakers is None:
            return np.zeros(len(self.said), bool)
        return self.speakers == np.uint64(speaker)

    def pieces(self, words: int) -> Iterator[Sentences]:
        """Self-contained runs of entries, each of about this many words."""
        for entries in batches(self.sentences.lengths[self.said] + 1, words):
            _, said, weights, speakers = self.keep(entries)
            piece = replace(self.sentences.take(said), weights=weights, speakers=speakers)
            yield piece.without_unused_words()
