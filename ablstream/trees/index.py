"""The corpus and its two trees, extended together."""

from collections.abc import Callable
from concurrent.futures import Future

import numpy as np

from ablstream.arrays import Int32s
from ablstream.text.privacy import NO_VOICES
from ablstream.text.sentences import Sentences
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Evidence
from ablstream.trees.gathering import gather_evidence
from ablstream.trees.growing_tree import GrowingTree
from ablstream.trees.suffix_tree import SuffixTree


class Index:
    """Not thread-safe: reads may overlap each other, but not `add`.

    The trees take a large batch while the next is being prepared, and a read waits for them.
    """

    def __init__(self, reserve_bytes: int = 0) -> None:
        self.corpus = Corpus(reserve_bytes)
        self._suffixes = GrowingTree(reserve_bytes // 2)
        self._prefixes = GrowingTree(reserve_bytes // 2)

    @property
    def suffixes(self) -> SuffixTree:
        return self._suffixes.whole

    @property
    def prefixes(self) -> SuffixTree:
        return self._prefixes.whole

    def settle(self) -> tuple[SuffixTree, SuffixTree]:
        """Both trees, once they hold all that the corpus does."""
        return self.suffixes, self.prefixes

    @property
    def growing_trees(self) -> dict[str, SuffixTree]:
        """For their sizes, with no wait."""
        return {"suffix": self._suffixes.so_far, "prefix": self._prefixes.so_far}

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes + self._suffixes.so_far.nbytes + self._prefixes.so_far.nbytes

    @property
    def lacks_speakers(self) -> bool:
        """Whether speakers are known, and are only one or two, so that no phrase is public."""
        if not self.corpus.by_speaker:
            return False
        speakers = self.corpus.by_speaker.records["speaker"]
        others = speakers[speakers != speakers[:1]]
        return bool(speakers.all() and (others == others[:1]).all())

    def make_room(self, batch: Sentences) -> None:
        """The slow part of `add`, which reads may overlap."""
        self.corpus.make_room(batch)
        self._suffixes.wait_for_room()
        self._prefixes.wait_for_room()

    def add(self, batch: Sentences, least_risen: int = 0) -> Future[Int32s]:
        """Returns the suffix tree's forks whose utterances rose markedly, to at least this many."""
        corpus = self.corpus
        first_new = corpus.distinct
        if batch.speakers is not None and not corpus.by_speaker:
            earlier, none = np.arange(first_new, dtype=np.int32), np.zeros(first_new, np.int64)
            heard = corpus.start_speakers().voices[earlier]
            self.suffixes.add(corpus.forwards, corpus.starts, earlier, none, first_new, 0, heard)
        touched, gains = corpus.add(batch)
        change = corpus.starts, touched, gains, first_new, least_risen
        # Only the suffix tree is asked what is public.
        heard = corpus.by_speaker.voices[touched] if corpus.by_speaker else NO_VOICES
        self._prefixes.add(len(batch.text), corpus.backwards, *change)
        return self._suffixes.add(len(batch.text), corpus.forwards, *change, heard)

    def evidence(self, rare: bool = False) -> Evidence:
        """With `rare`, it also holds phrases that only a sum with others could make public."""
        return self.gather(rare)()

    def gather(self, rare: bool) -> Callable[[], Evidence]:
        """The part of `evidence` that must not overlap `add`; it returns the rest of the work."""
        return gather_evidence(self.corpus, *self.settle(), self._prefixes.thread, rare)
