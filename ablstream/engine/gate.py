"""Keep serving the last good snapshot when a new one does clearly worse on labelled utterances."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from ablstream.arrays import Bools
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.store import Store
from ablstream.teach.files import read_file
from ablstream.teach.scores import rightness, try_snapshot
from ablstream.text.tokenizer import Tokenizer

_SIGNIFICANCE = 0.05
_SMALLEST_DROP = 0.02  # of the file's utterances: on a large file, any drop is significant
_FEWEST_UTTERANCES = 5  # with fewer, even losing them all is not significant
_MEASURES = ("wholly right", "with the right intent", "with the right slots")

_log = logging.getLogger(__name__)


class Gate:
    """It blocks by holding the served version, so `release` overrules it, and `forget` too.

    The verdict is stored with the snapshot that it is about, and outlives a restart.
    """

    def __init__(self, store: Store, path: Path | None, tokenizer: Tokenizer) -> None:
        self._store, self._rows = store, read_file(path, tokenizer) if path else []
        self._tried: dict[int, Bools] = {}
        self._verdict: dict[str, Any] | None = None
        if 0 < len(self._rows) < _FEWEST_UTTERANCES:
            _log.warning(
                "%s needs %d utterances or more to block anything.", path, _FEWEST_UTTERANCES
            )
        self.refresh()

    def status(self) -> dict[str, Any] | None:
        if self._verdict and (self._rows or self._verdict["blocked"]):
            return self._verdict
        unjudged = {"blocked": False, "reason": None, "served": None, "newest": None}
        return unjudged if self._rows else None

    def judge(self, snapshot: Snapshot) -> None:
        """Within the transaction that stores the snapshot, and before it does."""
        store = self._store
        if not self._is_holding() and self._is_blocked():
            store.put("gate", None)  # what it held has been erased
        served = store.latest_version()
        if not self._rows or served is None or (store.get("held") and not self._is_holding()):
            return
        if (before := self._tried.get(served)) is None:
            before = self._try(Snapshot.from_bytes(store.snapshot(served)))
        after = self._try(snapshot)
        self._tried = {served: before, snapshot.version: after}
        reasons = (
            f"snapshot {snapshot.version} has {new.sum():,} of {len(new):,} utterances {measure}, "
            f"and snapshot {served} has {old.sum():,}"
            for measure, old, new in zip(_MEASURES, before.T, after.T, strict=True)
            if is_clearly_worse(old, new)
        )
        reason = next(reasons, None)
        shares = {
            "served": (before if reason else after)[:, 0].mean(),
            "newest": after[:, 0].mean(),
        }
        store.put("held", served if reason else None)
        store.put(
            "gate",
            {"blocked": bool(reason), "reason": reason}
            | {key: round(float(share), 4) for key, share in shares.items()},
        )

    def reconsider(self, newest: Snapshot | None) -> None:
        """Within a transaction, after a restart: the file or the newest snapshot may be new."""
        if newest and self._is_holding():
            self.judge(newest)

    def stand_aside(self) -> None:
        """Within the transaction in which an operator holds or releases a snapshot."""
        self._store.put("gate", None)

    def refresh(self) -> None:
        """Once any of those transactions is committed."""
        before, self._verdict = self._verdict, self._store.get("gate")
        if self._verdict and self._verdict["blocked"]:
            if self._verdict != before:
                _log.warning(
                    "The gate keeps serving the older snapshot: %s. "
                    "`ablstream release` serves the newest anyway.",
                    self._verdict["reason"],
                )
        elif before and before["blocked"]:
            _log.info("The gate no longer holds an older snapshot.")

    def _is_blocked(self) -> bool:
        return bool((self._store.get("gate") or {}).get("blocked"))

    def _is_holding(self) -> bool:
        return self._is_blocked() and bool(self._store.get("held"))

    def _try(self, snapshot: Snapshot) -> Bools:
        """[utterance, measure]"""
        right = np.array([rightness(*pair) for pair in try_snapshot(snapshot, self._rows)])
        return np.column_stack([right.all(axis=1), right])


def is_clearly_worse(before: Bools, after: Bools) -> bool:
    """A one-sided sign test on the utterances that only one of the two gets right."""
    from scipy.special import bdtr  # 13 MB that a daemon with no gate can do without

    lost, gained = int((before & ~after).sum()), int((after & ~before).sum())
    is_large = lost - gained >= _SMALLEST_DROP * len(before)
    return is_large and bool(bdtr(gained, lost + gained, 0.5) < _SIGNIFICANCE)
