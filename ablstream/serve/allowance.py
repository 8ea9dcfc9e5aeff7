"""A bound on the memory that request bodies hold, from their first byte until their answer."""

import asyncio
import time

from fastapi import HTTPException
from starlette.types import Message, Receive

from ablstream import limits
from ablstream.serve.replies import RETRY_SOON

_REQUEST_BYTES = 8 * 1024  # what a request costs besides its body
# An upload that takes longer than this over so many bytes gives way to one that needs its room.
_PACE_SECONDS, _PACE_BYTES = 1.0, 64 * 1024


class Allowance:
    """Used on the event loop only."""

    def __init__(self) -> None:
        self.held = 0
        self.arriving: set[Upload] = set()


class Upload:
    """A request's body. `receive` raises 429 when there is no room, and 408 when it stalls."""

    def __init__(self, allowance: Allowance, receive: Receive) -> None:
        self._allowance, self._receive = allowance, receive
        self.held = self._paced = 0
        self.due = time.monotonic() + _PACE_SECONDS
        self.timeout: asyncio.Timeout | None = None  # while it waits for its sender
        self._whole = False

    def close(self) -> None:
        self._allowance.arriving.discard(self)
        self._allowance.held -= self.held

    def give_up(self) -> None:
        if self.timeout and not self.timeout.expired():
            self.timeout.reschedule(0)

    async def receive(self) -> Message:
        if self._whole:
            return await self._receive()
        self._allowance.arriving.add(self)
        try:
            async with asyncio.timeout(limits.STALL_SECONDS) as self.timeout:
                message = await self._receive()
        except TimeoutError:
            cause = "The body stopped arriving. Nothing was stored."
            raise HTTPException(408, cause, {"Connection": "close"}) from None
        finally:
            self.timeout = None
        size = len(message.get("body", b"")) + (0 if self.held else _REQUEST_BYTES)
        await self._take(size)
        if self.held >= self._paced + _PACE_BYTES:
            self._paced, self.due = self.held, time.monotonic() + _PACE_SECONDS
        if not message.get("more_body"):
            self._whole = True
            self._allowance.arriving.remove(self)
        return message

    async def _take(self, size: int) -> None:
        deadline = time.monotonic() + 2 * _PACE_SECONDS
        while self._allowance.held + size > limits.MAX_WAITING_BYTES:
            others, now = self._allowance.arriving - {self}, time.monotonic()
            if not others or now > deadline:
                raise HTTPException(429, "The daemon is behind. Nothing was stored.", RETRY_SOON)
            if slow := [each for each in others if each.timeout and now > each.due]:
                max(slow, key=lambda each: each.held).give_up()
            await asyncio.sleep(0.01)
        self._allowance.held += size
        self.held += size
