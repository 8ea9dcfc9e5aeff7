"""The retained stream: the stored sentences, and the trees that follow them."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from math import inf
from threading import Event, Lock, RLock
from typing import NamedTuple

from ablstream.arrays import Bools
from ablstream.engine.budget import Budget
from ablstream.errors import StateError
from ablstream.store.counters import Counters
from ablstream.store.store import Store
from ablstream.text.packing import pack_sentences, unpack_sentences
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence
from ablstream.trees.history import History
from ablstream.trees.hypotheses import Ranking
from ablstream.trees.index import Index
from ablstream.trees.lookup import has_withdrawn
from ablstream.trees.priority_sampling import SAMPLE_WORDS

# Queries wait for the pieces that the trees are at work on.
PIECE_WORDS = 32_000
# Reading a batch back costs about as much as this many more bytes in it would.
_BATCH_OVERHEAD = 1024
_SLACK_BYTES = 4 << 20
_BYTES_A_NEWEST_WORD = 800  # about twice what an unseen word costs the index


class Rebuilt(NamedTuple):
    """New trees, and the stored form of their sentences, to replace all up to `through`."""

    ranking: Ranking
    batches: list[bytes]
    through: int
    dropped: int


class Stream:
    """The store is the queue: sentences are committed, and then read back into the trees.

    Locks are taken in this order:
    1. `upkeep`, for long jobs that need much memory: rebuilding, compacting, learning.
    2. `_indexing`, to add to the trees or to copy from them.
    3. `querying`, while the trees change and for short reads, which so never wait for a copy.
    """

    def __init__(self, store: Store, budget: Budget) -> None:
        self._store, self._budget = store, budget
        self.upkeep, self._indexing, self.querying = RLock(), Lock(), Lock()
        self.ranking = Ranking(Index(budget.full))
        self.retained = 0
        self.is_ending = False  # the trees go once they are next copied from
        self.indexed = store.batch_range()[0]  # the last batch in the trees
        self._load = self._compacted_load = 0  # the work of reading the store back
        self._worker = ThreadPoolExecutor(1, "upkeep")
        self._job: Future[None] | None = None
        self._failure: Exception | None = None
        self.opened = Event()  # set once the state is restored, or closed
        self._is_closed = False

    @property
    def index(self) -> Index:
        return self.ranking.index

    @property
    def ready(self) -> bool:
        return self.opened.is_set() and not self._is_closed

    def wait_until_ready(self) -> None:
        self.opened.wait()
        self._check_open()
        self.check()

    def close(self) -> None:
        self._is_closed = True
        self.opened.set()
        self._worker.shutdown(wait=False)

    def check(self) -> None:
        """Raise if the trees or the background job have failed."""
        if self._failure:
            raise self._failure
        if (job := self._job) and job.done():
            job.result()

    def restore(self) -> None:
        """Read the whole store, which must hold as many sentences as were counted."""
        self.catch_up(self._store.batch_range()[1])
        with self._indexing:
            self.index.settle()
            if self.retained != (counted := self._store.counters.retained):
                raise self._store.damage(f"it holds {self.retained:,} sentences of {counted:,}")

    def catch_up(self, through: int) -> None:
        """Return once the trees hold the batches up to this number."""
        while self.indexed < through:
            if (job := self._job) and self.index.nbytes > self._budget.full:
                job.result()
            with self._indexing:
                if self.indexed < through:
                    self._index_piece(through)
                    self._start_upkeep()

    def evidence(self, rare: bool = False, of: Rebuilt | None = None) -> Evidence:
        with nullcontext() if of else self._indexing:
            finish = (of or self).ranking.index.gather(rare)
        if self.is_ending and not of:
            self.ranking = Ranking(Index())
        evidence, most = finish(), self._budget.sample_words
        return evidence if rare or most >= SAMPLE_WORDS else evidence.sampled(most)

    def rebuild_without(self, unwanted: Callable[[History], Bools]) -> Rebuilt | None:
        """New trees without the entries marked, or None if none is. The caller holds `upkeep`."""
        whole, through = self._freeze()
        marked = unwanted(whole)
        return self._rebuild(whole, through, whole.keep(~marked), inf) if marked.any() else None

    def has_withdrawn(self, rebuilt: Rebuilt, phrase: str) -> bool:
        with self.querying:  # intake goes on
            return has_withdrawn(self.index, rebuilt.ranking.index, phrase)

    def _rebuild(self, whole: History, through: int, history: History, room: float) -> Rebuilt:
        """New trees of as much of `history` as fits, newest first. Intake goes on meanwhile."""
        ranking, taken = Ranking(Index(self._budget.full)), 0
        for piece in history.keep(slice(None, None, -1)).pieces(PIECE_WORDS):
            if ranking.index.nbytes >= room:
                break
            self._check_open()
            ranking.add(piece)
            taken += len(piece)
        corpus, kept = ranking.index.corpus, history.keep(slice(len(history.said) - taken, None))
        corpus.reverse_recency(kept)
        batches = pack_pieces(kept)
        return Rebuilt(ranking, batches, through, int(whole.weights.sum()) - corpus.retained)

    @contextmanager
    def replacing(self, rebuilt: Rebuilt) -> Iterator[None]:
        """Store the rebuilt sentences, in one transaction with the block, and swap the trees."""
        reached, load = rebuilt.through, 0

        def follow() -> None:
            nonlocal reached, load
            target = self.indexed
            while reached < target:
                sentences, reached, more = self._read(reached, target)
                rebuilt.ranking.add(sentences)
                load += more

        follow()
        with self._indexing:
            follow()
            with self._store.transaction():
                self._store.replace_batches(rebuilt.through, rebuilt.batches)
                self._store.count(Counters(forgotten=rebuilt.dropped, changes=1))
                yield
            with self.querying:
                self.ranking = rebuilt.ranking
            self.retained = self.index.corpus.retained
            self._compacted_load = _load_of(rebuilt.batches)
            self._load = self._compacted_load + load

    def _index_piece(self, through: int) -> None:
        self.check()
        try:
            sentences, reached, load = self._read(self.indexed, through)
            self.index.make_room(sentences)
            with self.querying:
                self.ranking.add(sentences)
        except Exception as error:
            # The trees may hold part of the piece, so only a restart can make them right.
            self._failure = error
            raise
        self.indexed, self.retained = reached, self.index.corpus.retained
        self._load += load

    def _start_upkeep(self) -> None:
        if self._job and not (self._job.done() and not self._job.exception()):
            return
        corpus = self.index.corpus
        least_load = 4 * int(corpus.starts[corpus.distinct]) + 8 * corpus.distinct
        if self.index.nbytes > self._budget.crowded:
            self._job = self._worker.submit(self._evict)
        elif self._load > 2 * max(least_load, self._compacted_load) + _SLACK_BYTES:
            self._job = self._worker.submit(self._compact)

    def _evict(self) -> None:
        with self.upkeep:
            if self.index.nbytes > self._budget.crowded:  # `forget` may have made room meanwhile
                # The newest keep their order, but must leave room for their own earlier repeats.
                history, through = self._freeze(self._budget.kept / _BYTES_A_NEWEST_WORD)
                with self.replacing(self._rebuild(history, through, history, self._budget.kept)):
                    pass

    def _compact(self) -> None:
        """Store each distinct sentence once, so that repeats and tiny batches take no space."""
        with self.upkeep:
            replaced = self._load
            history, through = self._freeze()
            batches = pack_pieces(history)
            with self._indexing, self._store.transaction():
                self._store.replace_batches(through, batches)
                self._compacted_load = _load_of(batches)
                self._load += self._compacted_load - replaced

    def _freeze(self, newest_words: float = inf) -> tuple[History, int]:
        with self._indexing:
            return self.index.corpus.history(newest_words), self.indexed

    def _read(self, after: int, through: int) -> tuple[Sentences, int, int]:
        """About one piece of what follows a batch, the last batch read, and their load."""
        self._check_open()
        batches: list[bytes] = []
        size = 0
        while after + len(batches) < through and size < 2 * PIECE_WORDS:
            batches.append(self._store.batch(after + len(batches) + 1))
            size += len(batches[-1])
        with self._store.decoding():
            parts = [unpack_sentences(batch) for batch in batches]
        sentences = parts[0] if len(parts) == 1 else Sentences.concatenate(parts)
        return sentences, after + len(batches), _load_of(batches)

    def _check_open(self) -> None:
        if self._is_closed:
            raise StateError("The engine is closed.")


def pack_pieces(sentences: Sentences | History, bulk: int = 1) -> list[bytes]:
    return [pack_sentences(piece) for piece in sentences.pieces(bulk * PIECE_WORDS)]


def _load_of(batches: list[bytes]) -> int:
    return sum(len(batch) + _BATCH_OVERHEAD for batch in batches)
