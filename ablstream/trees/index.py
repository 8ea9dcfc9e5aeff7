"""The corpus and its two trees, extended together."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np

from ablstream.arrays import Int32s
from ablstream.text.sentences import Sentences
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Evidence
from ablstream.trees.gathering import gather_evidence
from ablstream.trees.suffix_tree import SuffixTree

# Below this many words, waking a thread costs more than it saves.
_WORDS_FOR_A_THREAD = 500


class Index:
    """Not thread-safe: reads may overlap each other, but not `add`.

    The prefix tree takes a large batch on its own thread, while the next is being prepared.
    """

    def __init__(self, reserve_bytes: int = 0) -> None:
        self.corpus = Corpus(reserve_bytes)
        self.suffixes = SuffixTree(reserve_bytes // 2)
        self._prefixes = SuffixTree(reserve_bytes // 2)
        self._helper = ThreadPoolExecutor(1, "prefix-tree")
        self._mirroring: Future[Int32s] | None = None

    @property
    def prefixes(self) -> SuffixTree:
        self.settle()
        return self._prefixes

    def settle(self) -> None:
        """Return once the prefix tree holds all that the suffix tree does."""
        if self._mirroring:
            self._mirroring.result()

    @property
    def growing_trees(self) -> dict[str, SuffixTree]:
        """For their sizes, with no wait."""
        return {"suffix": self.suffixes, "prefix": self._prefixes}

    @property
    def nbytes(self) -> int:
        return self.corpus.nbytes + self.suffixes.nbytes + self._prefixes.nbytes

    @property
    def lacks_speakers(self) -> bool:
        """Whether speakers are known, and are only one or two, so that no phrase is public."""
        if not self.corpus.by_speaker:
            return False
        speakers = self.corpus.by_speaker.records["speaker"]
        others = speakers[speakers != speakers[:1]]
        return bool(speakers.all() and (others == others[:1]).all())

    def add(self, batch: Sentences, least_risen: int = 0) -> Int32s:
        """Returns the suffix tree's forks whose utterances rose markedly, to at least this many."""
        corpus = self.corpus
        first_new = corpus.distinct
        if batch.speakers is not None and not corpus.by_speaker:
            earlier, none = np.arange(first_new, dtype=np.int32), np.zeros(first_new, np.int64)
            heard = corpus.start_speakers().voices
            self.suffixes.add(corpus.forwards, corpus.starts, earlier, none, first_new, 0, heard)
        change = (*corpus.add(batch), first_new, least_risen)
        # Only the suffix tree is asked what is public.
        heard_too = (*change, corpus.by_speaker.voices) if corpus.by_speaker else change
        mirror = partial(self.prefixes.add, corpus.backwards, corpus.starts, *change)
        if len(batch.text) < _WORDS_FOR_A_THREAD:
            mirror()
        else:
            self._mirroring = self._helper.submit(mirror)
        return self.suffixes.add(corpus.forwards, corpus.starts, *heard_too)

    def evidence(self, rare: bool = False) -> Evidence:
        """With `rare`, it also holds phrases that only a sum with others could make public."""
        return self.gather(rare)()

    def gather(self, rare: bool) -> Callable[[], Evidence]:
        """The part of `evidence` that must not overlap `add`; it returns the rest of the work."""
        return gather_evidence(self.corpus, self.suffixes, self.prefixes, self._helper, rare)
