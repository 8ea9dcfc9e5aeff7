"""Build snapshots while intake goes on, and publish each one atomically."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from operator import call
from threading import RLock
from typing import Any, NamedTuple, TypeVar

from ablstream.config import Settings
from ablstream.engine.gate import Gate
from ablstream.engine.memory import release_memory
from ablstream.engine.remote_evidence import RemoteEvidence
from ablstream.engine.snapshot_history import SnapshotHistory
from ablstream.engine.stream import Rebuilt, Stream
from ablstream.errors import EditError, InputError
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.values.model import Values
from ablstream.learn.answers import Answer, Row, load_answers
from ablstream.learn.assistant.examples import typical_of
from ablstream.learn.assistant.tuning import EXAMPLES
from ablstream.learn.composer import Composer
from ablstream.learn.edits import Edits
from ablstream.learn.intents.encoder import Encoder
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.memo import NOTHING, Memo
from ablstream.learn.model import Learner, Previous
from ablstream.store.store import Store
from ablstream.text.tokenizer import Tokenizer
from ablstream.trees.evidence import Evidence
from ablstream.trees.evidence_sum import sum_evidence

Rows = list[Row]  # answers as they are stored
T = TypeVar("T")

_NICENESS = 10 if sys.platform == "linux" else 0  # elsewhere it would hold for the whole process


class Draft(NamedTuple):
    snapshot: Snapshot
    composer: Composer
    changes: int  # that it takes into account
    edits: Edits
    answers: Rows


class Publisher:
    """A snapshot, what it was made with and the pruning of old versions are one transaction.

    The last model stays in memory, so an edit or an answer is served without learning again, even
    while the next model is being learned. `publishing` is taken after the stream's `upkeep`.
    """

    def __init__(
        self, store: Store, stream: Stream, tokenizer: Tokenizer, settings: Settings
    ) -> None:
        self._store, self._stream = store, stream
        self._settings, self._tokenizer = settings, tokenizer
        self.snapshots, self.remote = SnapshotHistory(store), RemoteEvidence(store)
        self._gate = Gate(store, settings.gate, tokenizer)
        self.rows: Rows = store.get("answers", [])  # replaced, and never changed
        self._values = Values.from_dict(store.get("values", {}))
        self.published_changes: int = store.get("published_changes", 0)
        if store.get("behind"):  # the memo that would catch up is gone
            self.published_changes = -1
        self.seconds: float | None = store.get("snapshot_seconds")
        self.failures = 0
        self.is_erasing = False  # nothing that was learned before may be published
        self.publishing = RLock()
        self._composer: Composer | None = None
        self._encoder = Encoder(settings.encoder) if settings.encoder else None

    @property
    def edits(self) -> Edits:
        return replace(Edits.from_dict(self._store.get("edits", {})), values=self._values)

    @property
    def answers(self) -> list[Answer]:
        with self.composing() as (composer, _):
            return _load(composer, self.rows)

    @property
    def pending(self) -> bool:
        return self.changes() != self.published_changes

    def status(self) -> dict[str, Any]:
        latest = self.snapshots.latest
        return {
            "snapshot": latest and latest.version,
            "held": self.snapshots.held,
            "snapshot_created": latest and latest.created,
            "snapshot_seconds": self.seconds,
            "snapshot_failures": self.failures,
            "gate": self._gate.status(),
            "answers": len(self.rows),
        }

    def changes(self) -> int:
        """A number that grows whenever learning would see something new."""
        return self._store.totals.changes + self._stream.indexed

    def evidence(self, rare: bool = False, of: Rebuilt | None = None) -> Evidence:
        """Of the trees, or of those rebuilt, and of other machines. The caller holds `upkeep`."""
        if not self._store.parts:
            return self._stream.evidence(rare, of)
        return sum_evidence([self.remote.total(), self._stream.evidence(True, of)], rare)

    def publish(self) -> Snapshot:
        """The newest snapshot, which is learned now if the stream has changed."""
        with self._counting_failures():
            while True:
                with self._stream.upkeep:
                    if not self.pending and (newest := self.snapshots.newest()):
                        return newest
                    if not self.is_erasing and (snapshot := self._learn_and_publish()):
                        if not self._stream.is_ending:
                            release_memory()
                        return snapshot
                time.sleep(0.01)

    def rest(self, for_good: bool = False) -> None:
        """Count a snapshot that no new text called for. If the last is behind, one falls due."""
        with self.publishing:
            memo = self._composer.model.memo if self._composer else Memo()
            if memo.is_behind if for_good else memo.wait():
                self.published_changes = -1

    def prepare(self) -> None:
        """Have a model in memory. After a restart that takes learning again."""
        self._stream.wait_until_ready()
        if self._composer is None and self._settings.gate:
            with self.publishing:
                newest = self.snapshots.newest()  # whoever else is loading it needs the store
                with self._store.transaction():
                    if newest:  # the gate's file may be new
                        self._gate.judge(newest)
                self._refresh()
        if self._composer is None and (self.pending or not self.snapshots.list()):
            self.publish()
        if self._composer is None:
            with self._stream.upkeep:
                self._composer = self._composer or self.draft(self.edits, self.rows).composer

    @contextmanager
    def composing(self) -> Iterator[tuple[Composer, Snapshot]]:
        """The model in memory and the newest snapshot. Nobody else publishes meanwhile."""
        self.prepare()
        with self.publishing:
            newest = self.snapshots.newest()
            assert self._composer and newest
            yield self._composer, newest

    def change(self, edits: Edits | None = None, answers: Rows | None = None) -> Snapshot:
        """Replace the stored edits or answers and publish, both or neither."""
        with self.composing() as (composer, newest), self._counting_failures():
            old_edits, old_answers = self.edits, self.rows
            edits = edits or old_edits
            answers = old_answers if answers is None else answers
            if (edits, answers) == (old_edits, old_answers):
                return newest
            return self._publish(self._compose(composer, self.published_changes, edits, answers))

    def typical(self, label: str, snapshot: Snapshot) -> list[str]:
        """Stored utterances of that intent, even if a name has taken it over. They are private."""
        with self.composing() as (composer, newest):
            utterances = composer.model.utterances
            if label in snapshot.grammar.intents:
                chosen = typical_of(label, snapshot, utterances.anonymous, snapshot is not newest)
            else:
                chosen = composer.model.discovery.members(label)[:EXAMPLES]
            return list(map(" ".join, utterances.sentences.take(chosen)))

    def hold(self, version: int | None) -> None:
        with self.publishing:
            with self._store.transaction():
                if version is not None:
                    self._store.snapshot(version)
                self._store.put("held", version)
                self._store.put("gate", None)  # an operator overrules it
            self._refresh()

    def draft(
        self, edits: Edits, answers: Rows, rebuilt: Rebuilt | None = None, memo: Memo | None = None
    ) -> Draft:
        """Learn. The caller holds `upkeep`, and `publishing` too if it is to `write` this draft."""
        # Sentences that are stored but not yet in the trees are left for the next snapshot.
        started, changes, store = time.perf_counter(), self.changes(), self._store
        newest = self.snapshots.newest()
        previous = Previous(*map(store.get, Previous._fields))
        brackets = newest.context if newest else None
        era = store.totals.changes + bool(rebuilt)  # a rebuild is counted once it is stored
        # Trees that keep up have no text waiting at most instants, so this looks over a while.
        indexed, evidence = self._stream.indexed, self.evidence(of=rebuilt)
        run = _giving_way if indexed < store.batch_range()[1] else call
        model = run(self._learner.learn, evidence, previous, brackets, edits, memo, era)
        del evidence  # composing needs its memory
        draft = run(self._compose, Composer(model), changes, edits, answers)
        self.seconds = time.perf_counter() - started
        return draft

    def write(self, draft: Draft) -> None:
        """Within a transaction."""
        store, is_learned = self._store, draft.composer is not self._composer
        store.put("edits", draft.edits.to_dict())
        if draft.answers is not self.rows:
            store.put("answers", draft.answers)
        if draft.edits.values is not self._values:
            store.put("values", draft.edits.values.to_dict())
        taught = {row.get("intent") for row in draft.answers}
        store.put("intent_ids", self._learner.intent_ids.to_dict(taught))
        if is_learned:
            for key, value in draft.composer.model.left._asdict().items():
                store.put(key, value)
            store.put("published_changes", draft.changes)
            store.put("behind", draft.composer.model.memo.is_behind)
            store.put("snapshot_seconds", self.seconds)
        encodings = draft.composer.model.encodings
        if is_learned or encodings.size != store.get("encoded"):
            store.put("encodings", encodings.to_dict())
            store.put("encoded", encodings.size)
        store.put("outdated", False)
        store.put("lexicon", draft.composer.lexicon and draft.composer.lexicon.to_dict())
        self._gate.judge(draft.snapshot)
        self.snapshots.add(draft.snapshot, is_learned, self._settings.keep_snapshots)

    def announce(self, draft: Draft) -> Snapshot:
        """Once that transaction is committed."""
        self._composer, self.rows = draft.composer, draft.answers
        self._values = draft.edits.values
        self._refresh(draft.snapshot)
        self.published_changes = self._store.get("published_changes")
        return draft.snapshot

    def _learn_and_publish(self) -> Snapshot | None:
        """None if the draft was overtaken. One begun before a call to `forget` is never seen."""
        newest = self.snapshots.list()[-1:]
        memo = self._composer.model.memo if self._composer and not self._stream.is_ending else None
        draft = self.draft(self.edits, self.rows, None, memo)
        with self.publishing:
            if self.is_erasing:
                return None
            if self.snapshots.list()[-1:] != newest:  # someone edited or taught meanwhile
                edits, served = self.edits, self._composer
                relied_on = edits.kept_classes.difference(
                    draft.edits.names, draft.composer.model.grammar.classes
                )
                if served and not relied_on.isdisjoint(served.model.grammar.classes):
                    return None
                draft = self._compose(draft.composer, draft.changes, edits, self.rows)
            return self._publish(draft)

    def _publish(self, draft: Draft) -> Snapshot:
        with self._store.transaction():
            self.write(draft)
        return self.announce(draft)

    @cached_property
    def _learner(self) -> Learner:
        """First asked for under `upkeep`, when the state is up to date."""
        ids = IntentIds(self._store.get("intent_ids"))
        return Learner(self._tokenizer, ids, self._encoder, self._settings.seed)

    def _compose(self, composer: Composer, changes: int, edits: Edits, answers: Rows) -> Draft:
        version = max((info.version for info in self.snapshots.list()), default=0) + 1
        last = newest.grammar if (newest := self.snapshots.newest()) else None
        snapshot = composer.compose(edits, _load(composer, answers), version, last)
        snapshot.to_bytes()  # now, and not while the store is locked
        return Draft(snapshot, composer, changes, edits, answers)

    def _refresh(self, published: Snapshot | None = None) -> None:
        self.snapshots.refresh(published)
        self._gate.refresh()

    @contextmanager
    def _counting_failures(self) -> Iterator[None]:
        try:
            yield
        except (EditError, InputError):
            raise
        except Exception:
            self.failures += 1
            raise


def _giving_way(work: Callable[..., T], *arguments: Any) -> T:
    """On a thread that, like those it starts, lets intake and requests have the cores first."""
    with ThreadPoolExecutor(1, "learning", os.nice, (_NICENESS,)) as pool:
        return pool.submit(work, *arguments).result()


def _load(composer: Composer, rows: Rows) -> list[Answer]:
    return composer.model.memo.each("loaded", rows, load_answers, NOTHING)
