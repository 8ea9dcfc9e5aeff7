"""Words and utterances as hashes, which is all that a snapshot holds of private answers.

Snapshots store these, so a change makes a new stored format.
"""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from ablstream.arrays import Int32s, Int64s, kernel
from ablstream.text.privacy import is_code
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold

_ANY_CODE = 1


def hash_word(word: str) -> int:
    """Of 31 bits, and the same for every case variant."""
    return crc32(fold(word).encode()) >> 1


def hash_utterances(sentences: Sentences) -> Int64s:
    """By which a taught utterance is known again. Codes are all alike, or one could be guessed."""
    return hash_sentences(sentences, list(map(_hash_without_code, sentences.words)))


def hash_sentences(sentences: Sentences, word_hashes: Sequence[int] | Int32s) -> Int64s:
    hashes = np.empty(len(sentences), np.int64)
    _hash_each(sentences.text, sentences.starts, np.asarray(word_hashes, np.int32), hashes)
    return hashes


@lru_cache(maxsize=1 << 14)
def _hash_without_code(word: str) -> int:
    return _ANY_CODE if is_code(word) else hash_word(word)


@kernel
def _hash_each(text: Int32s, starts: Int64s, words: Int32s, hashes: Int64s) -> None:
    for sentence in range(len(hashes)):
        digest = starts[sentence + 1] - starts[sentence]
        for position in range(starts[sentence], starts[sentence + 1]):
            digest = (digest ^ words[text[position]]) * 0x1E3779B97F4A7C15
            digest ^= digest >> 29
        hashes[sentence] = digest
