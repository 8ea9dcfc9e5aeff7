"""Speakers as 64-bit numbers: a keyed hash, and below it a short tag that needs no key.

Only the tag leaves the state, in evidence. Millions of names share each tag, yet speakers whose
tags differ are different people on every shard, which is all that a sum of evidence must know.
"""

from collections.abc import Sequence
from hashlib import blake2b
from zlib import crc32

import numpy as np

from ablstream.arrays import Hashes

UNKNOWN = 0
TAGS = 1 << 10
# A speaker's voice is the low bits of their number, with this one set. Lower voices are utterances.
KNOWN_VOICE = 1 << 30


def hash_speakers(names: Sequence[str], key: bytes) -> Hashes:
    """The empty name is UNKNOWN."""
    keyed, digests, tags = blake2b(key=key, digest_size=8), [], []
    places = {name: place for place, name in enumerate(dict.fromkeys(["", *names]))}
    for name in places:
        hasher = keyed.copy()
        hasher.update(encoded := name.encode(errors="surrogatepass"))
        digests.append(hasher.digest())
        tags.append(crc32(encoded))
    hashes = np.frombuffer(b"".join(digests), "<u8") & ~np.uint64(TAGS - 1)
    hashes |= np.array(tags, np.uint64) % np.uint64(TAGS)
    hashes[0] = UNKNOWN
    return hashes[np.fromiter(map(places.__getitem__, names), np.int64, len(names))]
