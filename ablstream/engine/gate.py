"""Keep serving the last good snapshot when a new one does clearly worse on labelled utterances."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ablstream.arrays import Bools
from ablstream.grammar.snapshot import Snapshot
from ablstream.store.store import Store
from ablstream.teach.labels import read_labels
from ablstream.teach.scores import (
    OUTCOMES,
    Outcome,
    has_right_slots,
    is_exact,
    outcome,
    try_snapshot,
)
from ablstream.text.tokenizer import Tokenizer

_SIGNIFICANCE = 0.05
_SMALLEST_DROP = 0.02  # of the file's utterances: on a large file, any drop is significant
_FEWEST_UTTERANCES = 5  # with fewer, even losing them all is not significant
_MEASURES = (
    "wholly right",
    "with the right action",
    "with the right slots",
    "without a wrong action",
)
_UNJUDGED: dict[str, Any] = {
    "blocked": False,
    **dict.fromkeys(["reason", "served", "newest"]),
    "outcomes": {},
    "best": [],
}

_log = logging.getLogger(__name__)


class _Trial(NamedTuple):
    """A snapshot's results on the gate's file."""

    version: int
    passed: Bools  # [measure, utterance]
    outcomes: dict[Outcome, float]  # shares of the utterances that are labelled with an intent

    @property
    def merits(self) -> tuple[int, ...]:
        """By measure. A right action makes up for a wrong one, or doing nothing would be best."""
        exact, right, slots, harmless = self.passed.sum(axis=1).tolist()
        return exact, right, slots, harmless + right


class Gate:
    """It blocks by holding the served version, so `release` overrules it, and `forget` too.

    Each snapshot is compared with the best on each measure, so that small losses cannot add up.
    The stored verdict lists those as `best`, which keeps them from being pruned.
    """

    def __init__(self, store: Store, path: Path | None, tokenizer: Tokenizer) -> None:
        self._store, self._rows = store, read_labels(Path(path), tokenizer).rows if path else []
        self._tried: dict[int, _Trial] = {}
        self._verdict: dict[str, Any] | None = None
        if 0 < len(self._rows) < _FEWEST_UTTERANCES:
            _log.warning(
                "%s needs %d utterances or more to block anything.", path, _FEWEST_UTTERANCES
            )
        self.refresh()

    def status(self) -> dict[str, Any] | None:
        verdict = self._verdict
        if self._rows:
            return _UNJUDGED | (verdict or {})
        if verdict and verdict["blocked"]:
            return verdict | {"reason": f"{verdict['reason']}, but no gate is running now"}
        return None

    def judge(self, snapshot: Snapshot) -> None:
        """Within the transaction that stores the snapshot, and before it does."""
        store, verdict = self._store, self._store.get("gate") or {}
        if store.get("held") and not verdict.get("blocked"):
            return  # an operator's hold
        if verdict.get("blocked") and not store.get("held"):
            store.put("gate", None)  # what it held has been erased
        if not self._rows:
            return
        served, new = store.latest_version(), self._try(snapshot)
        earlier = [
            self._tried.get(version) or self._try(Snapshot.from_bytes(store.snapshot(version)))
            for version, *_ in store.snapshots()
            if version in (served, *verdict.get("best", ())) and version != new.version
        ]
        self._tried = {trial.version: trial for trial in (*earlier, new)}
        chosen, reason = new, None
        if loss := _find_loss(new, earlier):
            chosen, reason = loss
            # The served one stays, unless it came while no gate ran or the file has changed.
            if served and not _find_loss(self._tried[served], earlier):
                chosen = self._tried[served]
        store.put("held", chosen.version if reason else None)
        best = _best(earlier if reason else [*earlier, new])
        store.put(
            "gate",
            {
                "blocked": bool(reason),
                "reason": reason,
                "served": _share(chosen.passed[0]),
                "newest": _share(new.passed[0]),
                "outcomes": {"served": chosen.outcomes, "newest": new.outcomes},
                "best": sorted({trial.version for trial in best}),
            },
        )

    def refresh(self) -> None:
        """Once a transaction that may have changed the verdict is committed."""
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

    def _try(self, snapshot: Snapshot) -> _Trial:
        pairs = try_snapshot(snapshot, self._rows)
        outcomes = [outcome(*pair) for pair in pairs]
        passed = [
            [is_exact(*pair) for pair in pairs],
            [found in ("right", None) for found in outcomes],
            [has_right_slots(*pair) for pair in pairs],
            [found != "wrong" for found in outcomes],
        ]
        labelled = np.array([found for found in outcomes if found])
        shares = {kind: _share(labelled == kind) for kind in OUTCOMES if len(labelled)}
        return _Trial(snapshot.version, np.array(passed), shares)


def _best(trials: list[_Trial]) -> list[_Trial]:
    """One for each measure. Trials come oldest first, and of equals the newest is taken."""
    if not trials:
        return []
    merits = np.array([trial.merits for trial in reversed(trials)])
    return [trials[-1 - place] for place in merits.argmax(axis=0)]


def _find_loss(new: _Trial, earlier: list[_Trial]) -> tuple[_Trial, str] | None:
    """A best snapshot than which `new` is clearly worse, and how."""
    for measure, best in enumerate(_best(earlier)):
        before, after = best.passed[measure], new.passed[measure]
        if new.merits[measure] < best.merits[measure] and is_clearly_worse(before, after):
            return best, (
                f"snapshot {new.version} has {after.sum():,} of {len(after):,} utterances "
                f"{_MEASURES[measure]}, and snapshot {best.version} has {before.sum():,}"
            )
    return None


def _share(passed: Bools) -> float:
    return round(float(passed.mean()), 4)


def is_clearly_worse(before: Bools, after: Bools) -> bool:
    """A one-sided sign test on the utterances that only one of the two gets right."""
    from scipy.special import bdtr  # 13 MB that a daemon with no gate can do without

    lost, gained = int((before & ~after).sum()), int((after & ~before).sum())
    is_large = lost - gained >= _SMALLEST_DROP * len(before)
    return is_large and bool(bdtr(gained, lost + gained, 0.5) < _SIGNIFICANCE)
