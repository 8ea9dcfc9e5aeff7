"""A tree that grows on a thread of its own."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ablstream.arrays import Int32s
from ablstream.trees.suffix_tree import SuffixTree

MOST_BEHIND = 2  # batches. With only one, each tree would often wait for the other
_WORDS_FOR_A_THREAD = 500  # below which waking it costs more than it saves


class GrowingTree:
    def __init__(self, reserve_bytes: int) -> None:
        self.so_far = SuffixTree(reserve_bytes)
        self.thread = ThreadPoolExecutor(1, "tree")
        self._jobs: list[Future[Int32s]] = []

    @property
    def whole(self) -> SuffixTree:
        for job in self._jobs:
            job.result()
        return self.so_far

    def wait_for_room(self) -> None:
        for job in self._jobs[: 1 - MOST_BEHIND]:
            job.result()

    def add(self, words: int, *change: Any) -> Future[Int32s]:
        """`change` is for `SuffixTree.add`, and comes from a batch of so many words."""
        self.wait_for_room()
        earlier, job = self._jobs[1 - MOST_BEHIND :], Future[Int32s]()

        def grow() -> Int32s:
            for each in earlier:  # after a failure, the tree lacks what this batch relies on
                each.result()
            return self.so_far.add(*change)

        if words < _WORDS_FOR_A_THREAD:
            job.set_result(grow())
        else:
            job = self.thread.submit(grow)
        self._jobs = [*earlier, job]
        return job
