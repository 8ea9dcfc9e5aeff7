"""Words and utterances as hashes, which is all that a snapshot holds of private answers.

Snapshots store these, so a change makes a new stored format.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar
from zlib import crc32

import numpy as np

from ablstream.arrays import Int32s, Int64s, Records, tally
from ablstream.grammar.sequences.tuning import LONGEST
from ablstream.stored_arrays import Array
from ablstream.text.privacy import is_code
from ablstream.text.sentence_hash import hash_spans
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold

NO_HASHES = np.zeros(0, np.int64)
_ANY_CODE = 1

Label = TypeVar("Label", bound=Any)


def hash_word(word: str) -> int:
    """Of 31 bits, and the same for every case variant."""
    return crc32(fold(word).encode()) >> 1


def hash_utterances(sentences: Sentences) -> Int64s:
    """By which a taught utterance is known again. Codes are all alike, or one could be guessed."""
    return hash_sentences(sentences, list(map(_hash_without_code, sentences.words)))


def hash_whole(sentences: Sentences) -> Int64s:
    """Of the words as they are spelled, codes included. A state stores these, and no snapshot."""
    words = np.zeros(len(sentences.words), np.uint32)
    used = np.flatnonzero(np.bincount(sentences.text)).tolist()
    words[used] = [crc32(sentences.words[word].encode()) for word in used]
    return hash_sentences(sentences, words.view(np.int32))


def hash_sentences(sentences: Sentences, word_hashes: Sequence[int] | Int32s) -> Int64s:
    text = np.asarray(word_hashes, np.int32).take(sentences.text)
    return hash_spans(text, sentences.starts[:-1], sentences.lengths + 1)


def agreed(hashes: Iterable[int], labels: Iterable[Label]) -> tuple[list[Label], Int64s]:
    """The labels and their hashes, without each hash that has another label too.

    They are in the order of the labels, so that nothing but the hashes depends on the words.
    """
    given = list(labels)
    kinds = sorted(set(given))
    ranks = np.fromiter(map({kind: n for n, kind in enumerate(kinds)}.get, given), np.int64)
    digests, which = np.unique(np.fromiter(hashes, np.int64), return_inverse=True)
    chosen = np.zeros(len(digests), np.int64)
    chosen[which] = ranks
    kept = np.flatnonzero(tally(which, chosen[which] != ranks, len(digests)) == 0)
    kept = kept[np.argsort(chosen[kept], kind="stable")]
    return list(map(kinds.__getitem__, chosen[kept].tolist())), digests[kept]


class Halves(Array):
    """Annotates stored hashes. They are cut in two, as a number in JSON has 53 bits."""

    def encode(self, name: str, array: Records) -> dict[str, Any]:
        return super().encode(name, array.astype("<i8").view("<i4").reshape(-1, 2))

    def decode(self, name: str, data: Any, sizes: dict[str, int]) -> Records:
        return super().decode(name, data, sizes).astype("<i4").view("<i8").ravel().astype(np.int64)


def remembered(call: Callable[[str], Any]) -> Callable[[str], Any]:
    """Only for words of a usual length: a record may be one word, and would fill the memory."""
    return _Results(call).__getitem__


class _Results(dict[str, Any]):
    """A word that is there costs no call of Python's, as it would with a guard around lru_cache."""

    def __init__(self, call: Callable[[str], Any]) -> None:
        self._call = call

    def __missing__(self, word: str) -> Any:
        result = self._call(word)
        if len(self) >> 15:
            self.clear()
        if len(word) <= LONGEST:
            self[word] = result
        return result


@remembered
def _hash_without_code(word: str) -> int:
    return _ANY_CODE if is_code(word) else hash_word(word)
