"""The one place where learning keeps a result, from edit to edit and from snapshot to snapshot."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from ablstream.arrays import Records, are_among

TOLERANCE = 0.04  # the share of its utterances that may change before something is learned again

T = TypeVar("T")
Item = TypeVar("Item")


class Reading(NamedTuple):
    """The utterances that a step is learned from."""

    hashes: Records  # sorted
    traffic: float
    tolerance: float = TOLERANCE

    def drift(self, later: "Reading") -> float:
        """The share of the different utterances that changed, or of the traffic if that is more.

        It is 1 at the tolerance.
        """
        fewer, more = sorted((self.hashes, later.hashes), key=len)
        shared = np.count_nonzero(are_among(fewer, more))
        busier = abs(later.traffic - self.traffic) / max(later.traffic, self.traffic, 1)
        return max((len(more) - shared) / max(len(more), 1), busier) / self.tolerance


NOTHING = Reading(np.zeros(0), 0)  # for a step that holds whatever the stream does


class _Step(NamedTuple):
    inputs: Any
    reading: Reading | None
    result: Any
    drift: float = 0.0  # when it was last asked for
    owed: float = 0.0  # its drifts at earlier snapshots, added up

    @property
    def is_due(self) -> bool:
        return self.owed + self.drift > 1


class Memo:
    """A step is done again when its `inputs` differ, or when its `reading` has drifted too far.

    Drift counts anew at each snapshot, so the least change is learned in the end. A step with no
    reading belongs to one model. Threads may share a memo, but not a key.
    """

    def __init__(self, basis: frozenset[Any] = frozenset()) -> None:
        self._basis = basis
        self._steps: dict[Hashable, _Step] = {}
        self._inherited: dict[Hashable, _Step] = {}  # and not yet asked for

    def successor(self, basis: frozenset[Any]) -> Self:
        """For the next model. It inherits nothing unless its `basis` holds all of this one's."""
        memo = type(self)(basis)
        if self._basis <= basis:
            steps = self._steps.copy().items()
            memo._inherited = {key: _aged(step) for key, step in steps if step.reading}
        return memo

    def get(
        self, key: Hashable, inputs: Any, work: Callable[[], T], reading: Reading | None = None
    ) -> T:
        if (result := self.find(key, inputs, reading)) is None and key not in self._steps:
            self.keep(key, inputs, result := work(), reading)
        return result

    def find(self, key: Hashable, inputs: Any, reading: Reading | None = None) -> Any:
        """The result, or None if it must be learned."""
        step = self._inherited.pop(key, None) or self._steps.pop(key, None)
        if step and step.reading and reading:
            step = step._replace(drift=step.reading.drift(reading))
        if not step or step.is_due or step.inputs != inputs:
            return None
        self._steps[key] = step
        return step.result

    def each(
        self,
        key: Hashable,
        items: list[Item],
        work: Callable[[list[Item]], Iterable[T]],
        reading: Reading | None = None,
    ) -> list[T]:
        """A result for each item. If the list has only grown, `work` is given just the new ones."""
        done, results = self.find(key, None, reading) or ([], [])
        if items[: len(done)] != done:
            done, results = [], []
        results = [*results, *work(items[len(done) :])]
        self.keep(key, None, (items, results), reading)
        return results

    def keep(self, key: Hashable, inputs: Any, result: Any, reading: Reading | None = None) -> None:
        self._steps[key] = _Step(inputs, reading, result)

    @property
    def is_behind(self) -> bool:
        return any(step.drift for step in self._steps.copy().values())

    def wait(self) -> bool:
        """Count a snapshot that was left out for want of new text. Is any step now due?"""
        self._steps = {key: _aged(step) for key, step in self._steps.items()}
        return any(step.is_due for step in self._steps.values())


def _aged(step: _Step) -> _Step:
    return step._replace(owed=step.owed + step.drift)
