"""Count each turn once, though every request of a chat repeats the turns before it.

A record continues an earlier one if it begins with all of that one's turns. Each record can be
continued once, so people who say the same thing each count. Only a request, which has no answer
yet, may continue one again: it was retried, or its last turn was edited.
"""

import re
from collections import ChainMap
from dataclasses import replace
from functools import cache, reduce
from hashlib import blake2b
from itertools import accumulate

from ablstream.store.store import Store
from ablstream.text.batch import Batch, ChatStart
from ablstream.text.masking import hide_addresses, hide_numbers

_SLID_TURNS = (1, 2)  # a history of limited length loses these from its start
_LEAST_OVERLAP = 3  # fewer turns than this recur by chance
_DIGIT = re.compile(r"\d")
_BASE, _PRIME = 1_000_003, 2**61 - 1


def has_chats(batch: Batch) -> bool:
    return ChatStart in set(map(type, batch.texts))


def without_repeats(batch: Batch, store: Store, key: bytes, unstored: dict[int, int]) -> Batch:
    """With repeated turns blank. `unstored` gains what `Store.keep_chat_ends` must keep with it."""
    digest = cache(lambda who, text: _digest(who, text, key))
    chats, wanted = [], []
    for at, start in enumerate(batch.texts):
        if isinstance(start, ChatStart):
            owner = digest(start.owner, "")
            turns = [digest(who, text) for _, who, text in start.turns]
            own = list(accumulate(turns, _extended, initial=owner))[1:]
            rests = (turns[count:] for count in _SLID_TURNS)
            slid = [reduce(_extended, rest, owner) for rest in rests if len(rest) >= _LEAST_OVERLAP]
            chats.append((at, start, own, slid))
            wanted += own + slid
    texts, ends = list(map(str, batch.texts)), ChainMap(unstored, store.chat_ends([*{*wanted}]))
    for at, start, own, slid in chats:
        known = [n for n, end in enumerate(own[:-1], 1) if end in ends]
        usable = [n for n in known if ends[own[n - 1]] or not start.is_answered]
        repeated = max(usable, default=0)
        if repeated and ends[own[repeated - 1]]:
            ends[own[repeated - 1]] -= 1
        elif repeated and own[-1] in ends:  # sent again
            repeated = len(own)
        for place, _, _ in start.turns[:repeated]:
            texts[at + place] = ""
        for end in (own[-1], *slid) if repeated < len(own) else ():
            ends[end] = ends.get(end, 0) + 1
    return replace(batch, texts=texts)


def _digest(who: str, text: str, key: bytes) -> int:
    """Of the masked text, or a PIN could be found by trying each."""
    text = hide_addresses(text)
    text = hide_numbers(text, keep_spaces=False) if _DIGIT.search(text) else text
    hasher = blake2b(key + f"{who}\0{text}".encode(errors="surrogatepass"), digest_size=8)
    return int.from_bytes(hasher.digest())


def _extended(conversation: int, turn: int) -> int:
    """A polynomial hash, within SQLite's integers."""
    return (conversation * _BASE + turn) % _PRIME
