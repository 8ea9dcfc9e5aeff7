"""The intent that each sampled utterance had, with which the next snapshot's intents continue."""

from dataclasses import dataclass, field
from typing import Any, Self
from zlib import crc32

import numpy as np

from ablstream.arrays import Int32s, Int64s
from ablstream.grammar.classifier import hash_sentences
from ablstream.learn.warm_start import NO_ID
from ablstream.text.sentences import Sentences


@dataclass(frozen=True, eq=False)
class Assignments:
    """By the hash of an utterance's public words. A negative id was only taken from neighbours."""

    hashes: Int64s = field(default_factory=lambda: np.zeros(0, np.int64))  # sorted
    ids: Int32s = field(default_factory=lambda: np.zeros(0, np.int32))

    @classmethod
    def from_dict(cls, stored: dict[str, Any] | None) -> Self:
        if stored is None:
            return cls()
        return cls(np.frombuffer(stored["hashes"], "<i8"), np.frombuffer(stored["ids"], "<i4"))

    def to_dict(self) -> dict[str, Any]:
        hashes, ids = self.hashes.astype("<i8"), self.ids.astype("<i4")
        return {"hashes": hashes.tobytes(), "ids": ids.tobytes()}

    def of(self, hashes: Int64s) -> Int32s:
        places = np.searchsorted(self.hashes, hashes)
        known = np.append(self.hashes, 0)[places] == hashes
        return np.where(known, np.append(self.ids, NO_ID)[places], NO_ID).astype(np.int32)


def hashes_of(sentences: Sentences) -> Int64s:
    words = np.zeros(len(sentences.words), np.uint32)
    used = np.flatnonzero(np.bincount(sentences.text)).tolist()
    words[used] = [crc32(sentences.words[word].encode()) for word in used]
    return hash_sentences(words.view(np.int32)[sentences.text], sentences.starts)
