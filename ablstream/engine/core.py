"""Sentences in, snapshots out."""

import logging
import secrets
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any, Self

from ablstream.config import Settings
from ablstream.engine.budget import Budget
from ablstream.engine.conversations import has_chats, without_repeats
from ablstream.engine.coverage import Coverage
from ablstream.engine.memory import limit_heaps
from ablstream.engine.migration import upgrade_names, upgrade_store
from ablstream.engine.publisher import Publisher
from ablstream.engine.questions import Questions
from ablstream.engine.receipts import split_batch
from ablstream.engine.stream import Stream, pack_pieces
from ablstream.errors import EditError, InputError, SettingsError
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.counters import Counters
from ablstream.store.store import Store
from ablstream.text.admission import admit_phrase
from ablstream.text.batch import Batch, Receipt, several, speaker_names
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer
from ablstream.trees.evidence import Evidence
from ablstream.trees.hypotheses import Hypothesis
from ablstream.trees.lookup import PhraseReport, look_up

log = logging.getLogger(__name__)

_TEXTS_A_BATCH = 4_000


class Core:
    """The store and the trees, kept in step, and the snapshots made from them."""

    def __init__(self, settings: Settings | None = None, restore: bool = True) -> None:
        self.settings = settings = settings or Settings()
        limit_heaps(settings.memory_mb)
        self.store = Store(None if settings.state is None else Path(settings.state), write=True)
        self._coverage = Coverage()
        self._chatting = Lock()  # from reading the ends of chats until the new ones are stored
        self._budget = Budget.of(settings.memory_mb)
        self._stream = Stream(self.store, self._budget)
        try:
            upgrade_store(self.store)
            self.tokenizer = _fix_tokenizer(self.store, settings)
            self._speaker_key = _speaker_key(self.store)
            self._publisher = Publisher(self.store, self._stream, self.tokenizer, settings)
            self._questions = Questions(self.store)
            self.snapshots, self.remote = self._publisher.snapshots, self._publisher.remote
            if restore:
                self.restore()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stream.close()
        self.store.close()

    def restore(self) -> None:
        """Rebuild the trees from the stored sentences. Calls that need them wait until then."""
        self._stream.restore()
        with self._stream.upkeep:
            upgrade_names(self.store, self.snapshots, self._publisher.evidence)
        self._stream.opened.set()

    @property
    def ready(self) -> bool:
        return self._stream.ready

    def check(self) -> None:
        """Raise if background work has failed."""
        self._stream.check()

    def learn(self, texts: Iterable[str], speakers: Iterable[str | None] | None = None) -> Receipt:
        """Add utterances, from a list or a generator of any length, and who said each if known."""
        names = None if speakers is None else speaker_names(texts, speakers)
        texts = iter(several(texts))
        receipts = []
        while some := list(islice(texts, _TEXTS_A_BATCH)):
            speaking = list(islice(names, len(some))) if names else None
            receipts.append(self.commit(Batch(some, speakers=speaking)))
            self.index_through()
        self.catch_up()
        return Receipt.joined(receipts)

    def add(self, batch: Batch, key: str | None = None) -> Receipt:
        """Store the batch, once for each `key`, and return when both trees hold it.

        1. Its sentences, counts, positions and receipt are committed together, or not at all.
        2. The trees read it back. A crash before that loses nothing, as a restart does the same.
        """
        receipt = self.commit(batch, key)
        self.catch_up()
        return receipt

    def catch_up(self) -> None:
        """The second step of `add`, for all that is stored."""
        self.index_through()
        self._stream.index.settle()

    def index_through(self, batch: int | None = None) -> None:
        """Index the stored batches up to this one, or all. A read waits until that is finished."""
        self._stream.catch_up(self.store.batch_range()[1] if batch is None else batch)

    def commit(self, batch: Batch, key: str | None = None) -> Receipt:
        """The first step of `add`. Turns that a chat only repeats are left blank in `batch`."""
        self._stream.wait_until_ready()
        if not has_chats(batch):
            return self._commit(batch, key, {})
        chat_ends: dict[int, int] = {}
        with self._chatting:
            new = self.without_repeats(batch, chat_ends)
            receipt = self._commit(new, key, chat_ends)
        batch.texts[:] = new.texts
        return receipt

    def without_repeats(self, batch: Batch, chat_ends: dict[int, int]) -> Batch:
        """With the turns that a chat repeats blank. The caller stores `chat_ends` with the rest."""
        return without_repeats(batch, self.store, self._speaker_key, chat_ends)

    def _commit(self, batch: Batch, key: str | None, chat_ends: dict[int, int]) -> Receipt:
        pieces: list[bytes] = []
        last_slice: list[Sentences] = []

        def take(sentences: Sentences) -> None:
            pieces.extend(pack_pieces(sentences, batch.bulk))
            last_slice[:] = [sentences]

        receipt, counted = split_batch(batch, self.tokenizer, self._speaker_key, take)
        store = self.store
        with store.transaction():
            if (earlier := store.receipt(key) if key else None) is None:
                for piece in pieces:
                    store.append_batch(piece)
                store.count(counted)
                store.move(batch.positions)
                store.keep_chat_ends(chat_ends)
                if key:
                    store.keep_receipt(key, receipt)
        if pieces and not earlier and self.snapshots.latest:
            self._coverage.observe(self.snapshots.load(), last_slice[0], receipt.accepted)
        return earlier or receipt

    def positions(self) -> dict[str, Any]:
        return self.store.positions()

    def phrase(self, text: str) -> PhraseReport:
        """Live from the trees: count, branching and substitutes. A rare phrase looks unseen."""
        words = admit_phrase(text, self.tokenizer, InputError)
        self._stream.wait_until_ready()
        with self._stream.querying:
            live = look_up(self._stream.index, words)
        return self.remote.complete(live)

    def strongest(self, count: int = 20) -> list[Hypothesis]:
        with self._stream.querying:
            found = self._stream.ranking.strongest(count)
        hidden = self._publisher.edits.hidden_among([each["phrase"] for each in found])
        return [each for each in found if each["phrase"] not in hidden]

    def publish(self) -> Snapshot:
        """The newest snapshot, which is built now if anything has changed."""
        self._stream.wait_until_ready()
        self.catch_up()
        if self._stream.index.lacks_speakers and self._publisher.pending and not self.store.parts:
            log.warning("Nothing is public yet: the stream has fewer than three speakers.")
        return self._publisher.publish()

    def share(self) -> tuple[Evidence, Counters]:
        """All that this engine knows, for another to add to its own."""
        self._stream.wait_until_ready()
        with self._stream.upkeep:
            # Sentences that are stored but not yet in the trees wait for the next time.
            retained, totals = self._retained, self.store.totals
            evidence = self._publisher.evidence(rare=True)
        return evidence, replace(totals, sentences=retained + totals.forgotten)

    def room_for_export(self) -> AbstractContextManager[Any]:
        """Near the memory budget, an export takes turns with learning and rebuilding."""
        has_room = self._budget.has_room_for_export(self._stream.index.nbytes)
        return nullcontext() if has_room else self._stream.upkeep

    def held(self) -> int | None:
        """The version that is served in place of the newest, which then hides any edit."""
        return self.snapshots.held

    def hold(self, version: int) -> None:
        """Serve this version as the latest until `release`. Learning goes on."""
        self._publisher.hold(version)

    def release(self) -> None:
        """Serve the newest version as the latest again."""
        self._publisher.hold(None)

    def status(self) -> dict[str, Any]:
        """Never waits."""
        store, index, publisher = self.store, self._stream.index, self._publisher
        trees = index.growing_trees
        return store.totals.report() | {
            "retained": self._retained,
            "distinct": index.corpus.distinct,
            "vocabulary": len(index.corpus.vocabulary.words) - 1,
            "nodes": {name: len(tree) for name, tree in trees.items()},
            "hypotheses": {name: tree.fork_count - 1 for name, tree in trees.items()},
            "index_bytes": index.nbytes,
            "memory_budget_bytes": self.settings.memory_mb << 20,
            "state_bytes": store.nbytes,
            "pending": self.ready and publisher.pending,
            **publisher.status(),
            **self._coverage.status(),
        }

    @property
    def _retained(self) -> int:
        return self._stream.retained + sum(part.retained for part in self.store.parts.values())

    def _read_phrase(self, text: str) -> str:
        """A phrase to edit or erase, as it is stored."""
        words = admit_phrase(text, self.tokenizer, EditError)
        for placeholder in PLACEHOLDERS:
            if words.count(placeholder) > text.count(placeholder):
                raise EditError(
                    f"Part of the phrase is masked: only {placeholder} was ever stored. "
                    f"Write {placeholder} in its place to mean every such detail."
                )
        return " ".join(words)


def _speaker_key(store: Store) -> bytes:
    """A secret of this state's, without which a speaker's hash cannot be checked against a name."""
    if store.get("speaker_key") is None:
        with store.transaction():
            store.put("speaker_key", secrets.token_bytes(32))
    return store.get("speaker_key")


def _fix_tokenizer(store: Store, settings: Settings) -> Tokenizer:
    """How text is split and masked is fixed once the state has read something."""
    asked = {"name": settings.tokenizer, "mask": settings.mask}
    asked = {key: value for key, value in asked.items() if value is not None}
    stored = store.get("tokenizer")
    is_unused = not (store.totals.sentences or store.positions() or store.snapshots())
    if stored is None or (is_unused and stored | asked != stored):
        stored = vars(Tokenizer()) | (stored or {}) | asked
        with store.transaction():
            store.put("tokenizer", stored)
    if stored | asked != stored:
        flags = f"--tokenizer {stored['name']} --{'' if stored['mask'] else 'no-'}mask"
        raise SettingsError(
            f"{store.folder} was made with {flags}. Other choices need a new state."
        )
    return Tokenizer(**stored)
