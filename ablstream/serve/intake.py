"""The queue between posted sentences and the engine.

One thread empties it. Requests that arrive during a commit share the next one, so many small
requests cost few writes to disk. A second thread indexes one commit while the next is made.
"""

import asyncio
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from fastapi import Request

from ablstream import limits
from ablstream.serve.bodies import Body
from ablstream.serve.replies import stopping
from ablstream.sources.formats.records import BadRecord
from ablstream.text.batch import Batch, Receipt, Rejection

if TYPE_CHECKING:
    from ablstream.engine.engine import Engine

_POST_BYTES = 512  # what one costs besides its body


class _Post(NamedTuple):
    body: Body
    key: str | None
    outcome: asyncio.Future[Receipt | Exception]
    is_alone: bool  # a key stands for one commit, and a packed body's size is unknown


def _answer(
    group: list[_Post], outcomes: list[Receipt | Exception], indexed: asyncio.Future[None]
) -> None:
    failure = indexed.exception()
    for post, outcome in zip(group, outcomes, strict=True):
        post.outcome.set_result(failure if isinstance(failure, Exception) else outcome)


def _next_group(posts: deque[_Post]) -> list[_Post]:
    group = [posts.popleft()]
    size = len(group[0].body.content)
    while posts and not (group[0].is_alone or posts[0].is_alone):
        size += len(posts[0].body.content)
        if size > limits.BATCH_BYTES:
            break
        group.append(posts.popleft())
    return group


class Intake:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self._posts: deque[_Post] = deque()
        self._thread = ThreadPoolExecutor(1, "http-intake")
        self._indexer = ThreadPoolExecutor(1, "http-indexing")
        self._committing: asyncio.Task[None] | None = None
        self._closed = False
        self._overheard: list[Body] = []
        self._overheard_bytes = 0  # until they are committed
        self.dropped = 0

    async def add(self, request: Request, key: str | None) -> Receipt:
        """Returns once queries see the sentences. Raises BadRecord as Body.decode does."""
        body = await Body.read(request, self._engine.settings)
        if self._closed:
            raise stopping()
        post = _Post(body, key, asyncio.Future(), bool(key) or body.is_packed)
        self._posts.append(post)
        if not self._committing or self._committing.done():
            self._committing = asyncio.create_task(self._commit_all(self._posts))
        outcome = await asyncio.shield(post.outcome)
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def overhear(self, body: Body) -> None:
        """Keep it for `flush`, if there is room. Nobody waits for it or hears of its fate."""
        size = len(body.content) + _POST_BYTES
        if self._overheard_bytes + size > limits.MAX_WAITING_BYTES:
            self.dropped += 1
        else:
            self._overheard_bytes += size
            self._overheard.append(body)

    async def flush(self) -> None:
        """Commit what was overheard together, as a commit for each would slow the answers."""
        bodies, self._overheard = self._overheard, []
        posts = [_Post(body, None, asyncio.Future(), body.is_packed) for body in bodies]
        await self._commit_all(deque(posts))
        for post in posts:
            self.dropped += isinstance(await post.outcome, Exception)
            self._overheard_bytes -= len(post.body.content) + _POST_BYTES

    def close(self) -> None:
        """Turn away what still waits. A commit that has begun is finished and answered."""
        self._closed = True
        while self._posts:
            self._posts.pop().outcome.set_result(stopping())

    async def _commit_all(self, posts: deque[_Post]) -> None:
        loop = asyncio.get_running_loop()
        while posts:
            group = _next_group(posts)
            outcomes = await loop.run_in_executor(self._thread, self._commit, group)
            indexed = loop.run_in_executor(self._indexer, self._engine.index_through)
            indexed.add_done_callback(partial(_answer, group, outcomes))

    def _commit(self, group: list[_Post]) -> list[Receipt | Exception]:
        joined, sizes = Batch([]), []
        faults: dict[int, Exception] = {}
        for place, post in enumerate(group):
            try:
                batch = post.body.decode()
            except BadRecord as bad:  # the whole body counts as one rejected record
                batch, faults[place] = Batch([""], [Rejection(0, bad.reason, bad.detail)]), bad
            except Exception as error:
                batch, faults[place] = Batch([]), error
            joined.extend(batch)
            sizes.append(len(batch.texts))
        # A body that was refused whole must not use up its key: it may be mended and sent again.
        key = None if faults else group[0].key
        try:
            receipts = self._divide(self._engine.commit(joined, key), joined, sizes)
        except Exception as error:
            return [error] * len(group)
        return [faults.get(place, receipt) for place, receipt in enumerate(receipts)]

    def _divide(self, whole: Receipt, joined: Batch, sizes: list[int]) -> list[Receipt]:
        """Each request's share of the receipt for their joined batch."""
        if len(sizes) == 1:
            return [whole]
        receipts = []
        for part in Batch(joined.texts, whole.rejections).cut(sizes):
            skipped = 0
            if whole.skipped:
                rejected = {rejection.record for rejection in part.rejections}
                kept = (text for place, text in enumerate(part.texts) if place not in rejected)
                skipped = sum(not self._engine.tokenizer.split(text) for text in kept)
            accepted = len(part.texts) - len(part.rejections) - skipped
            receipts.append(Receipt(accepted, skipped, part.rejections))
        return receipts
