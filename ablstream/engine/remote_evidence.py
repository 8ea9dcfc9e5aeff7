"""Evidence that was gathered elsewhere: by shards, or by a backfill."""

from collections.abc import Iterator
from itertools import product
from threading import Lock
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from ablstream.errors import EditError
from ablstream.store.counters import Counters
from ablstream.store.store import Store
from ablstream.text.mentions import Mention
from ablstream.text.phrase_table import ABSENT
from ablstream.trees.evidence import Evidence
from ablstream.trees.evidence_format import unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from ablstream.trees.lookup import Branching, PhraseReport
from ablstream.trees.substitutes import CONTEXTS_A_SIDE, Fillers, Substitute, rank_substitutes

_FILLERS = 200  # read in each context


class RemoteEvidence:
    """Each part is stored under a name, and replaces the one that had that name before."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._summing = Lock()
        self._summed: dict[str, Counters] = {}  # what `_sum` was made of
        self._sum: Evidence | None = None

    def put(
        self,
        name: str,
        packed: bytes,
        counters: Counters,
        positions: dict[str, Any],
        chat_ends: dict[int, int] | None = None,
    ) -> None:
        unpack_evidence(packed)
        with self._store.transaction():
            self._store.put_evidence(name, packed, counters)
            self._store.count(Counters(changes=1))
            self._store.move(positions)
            self._store.keep_chat_ends(chat_ends or {})

    def total(self) -> Evidence:
        """The sum of the parts, with the rare phrases that more evidence could make public."""
        with self._summing:
            if (parts := self._store.parts) != self._summed or self._sum is None:
                self._sum = sum_evidence((evidence for _, evidence in self._read()), rare=True)
                self._summed = parts
            return self._sum

    def check_erasable(self, mention: Mention) -> None:
        for name, evidence in self._read():
            is_row = evidence.row_of(mention.phrase.split(" ")) != ABSENT
            is_word = any(map(mention.quickly, evidence.words))
            if is_row or is_word or mention.among(evidence.sample).any():
                raise EditError(
                    f"The evidence from {name} holds the phrase, and its sentences are not here to "
                    "erase. Forget it on every shard first, or backfill a new state without it."
                )

    def check_speakers_erasable(self) -> None:
        for name, evidence in self._read():
            if evidence.sample.voices is not None:
                raise EditError(
                    f"The evidence from {name} does not say who said what. Forget the speaker on "
                    "every shard instead, or backfill a new state without them."
                )

    def complete(self, live: PhraseReport) -> PhraseReport:
        """Add what the parts knew about a phrase when they were last summed."""
        if not self._store.parts:
            return live
        evidence = self._sum or self.total()
        row = evidence.row_of(live["phrase"].split(" "))
        if row == ABSENT or not evidence.public[row]:
            return live
        report = live.copy()
        report["count"] += int(evidence.counts[row])
        report["utterances"] += int(evidence.utterances[row])
        if evidence.utterances[row] > live["utterances"]:
            report["left"] = _branching(evidence.left, row)
            report["right"] = _branching(evidence.right, row)
            report["substitutes"] = _substitutes(evidence, row)
        return report

    def _read(self) -> Iterator[tuple[str, Evidence]]:
        return ((name, unpack_evidence(packed)) for name, packed in self._store.evidence())


def _branching(neighbours: csr_array, row: int) -> Branching:
    counts = neighbours[[row]].data
    shares = counts / counts.sum()
    return Branching(distinct=len(shares), entropy=round(float(shares @ -np.log2(shares)), 3))


def _substitutes(evidence: Evidence, row: int) -> list[Substitute]:
    """Evidence counts each side apart, so the rarer side stands for a phrase's whole context."""

    def beside_commonest(neighbours: csr_array) -> np.ndarray:
        own = neighbours[[row]]
        return neighbours[:, own.indices[np.argsort(-own.data)[:CONTEXTS_A_SIDE]]].toarray().T

    contexts = []
    for before, after in product(beside_commonest(evidence.left), beside_commonest(evidence.right)):
        shared = np.minimum(before, after) * evidence.public
        rows = np.flatnonzero(shared)
        rows = rows[np.argsort(-shared[rows])[:_FILLERS]]
        phrases = [tuple(evidence.phrases.words_of(other)) for other in rows.tolist()]
        shared = shared[rows].clip(0, shared[row] or None)
        contexts.append(Fillers(phrases, shared, evidence.utterances[rows], evidence.counts[rows]))
    return rank_substitutes(evidence.spell(row), evidence.utterances[row], contexts, evidence.words)
