"""Part utterances that differ in one word of their wording, such as "turn on" and "turn off".

Without labels, nothing tells opposites from synonyms. So both are parted: a person can give two
intents one name, but cannot give one intent two.
"""

import numpy as np
import regex

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, ranges, tally
from ablstream.learn.intents import tuning
from ablstream.text.sentences import BOUNDARY, HIDDEN, Sentences

_LEADING = regex.compile(r"\p{Logical_Order_Exception}")  # a vowel written before its consonant


def split_rivals(sentences: Sentences, valued: Bools, labels: Int32s) -> Int32s:
    """The sentences are anonymous, and `valued` marks the positions in slots."""
    text, words = sentences.text.copy(), sentences.words
    # Such a vowel is no optional word: in Thai it is all that tells "on" from "off".
    leading = np.flatnonzero(np.array([bool(_LEADING.fullmatch(word)) for word in words])[text])
    leading = leading[text[leading + 1] != BOUNDARY]
    text[leading] = text[leading + 1] = text[leading + 1] + len(words)
    text[valued | np.equal(words, HIDDEN)[sentences.text]] = -1
    labels, size = labels.copy(), int(labels.max()) + 1
    waiting = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    for rows in waiting:
        if (leaving := _with_one_rival(text, sentences.starts, rows)) is not None:
            labels[rows[leaving]], size = size, size + 1
            waiting += rows[leaving], rows[~leaving]
    return labels


def _with_one_rival(text: Int32s, starts: Int64s, rows: Int64s) -> Bools | None:
    """The rows that hold a common word, in whose place nearly all the others have one of a few.

    In `text`, wording is positive, the boundary 0, and any other word -1.
    """
    lengths, rare = starts[rows + 1] - starts[rows], tuning.RIVAL_SHARE
    places = ranges(starts[rows], lengths)
    words = text[places]
    counts = np.bincount(words[words > 0])
    common = np.flatnonzero(counts >= rare * len(rows))
    if len(common) < 2:
        return None
    common = common[np.argsort(-counts[common], kind="stable")[:24]]
    stands = words == common[:, None]
    holds = np.logical_or.reduceat(stands, np.cumsum(lengths) - lengths, axis=1)
    shared = holds.astype(np.float32) @ holds.T.astype(np.float32)
    spread = shared.diagonal()
    rivals = shared <= rare * np.minimum.outer(spread, spread)
    # Most clusters have no word whose rivals could cover them, wherever those stand.
    rivals &= (spread + rivals @ spread >= (1 - rare) * len(rows))[:, None]
    if not rivals.any():
        return None
    inseparable = shared >= (1 - rare) * np.maximum.outer(spread, spread)
    for step in (-1, 1):
        shares, (ones, others) = _neighbours(words, stands, inseparable, step), np.nonzero(rivals)
        rivals[ones, others] = np.minimum(shares[ones], shares[others]).sum(axis=1) >= 1 - rare
    covered = (rivals @ holds | holds).mean(axis=1) * rivals.any(axis=1)
    covered *= rivals.sum(axis=1) < tuning.RIVALS
    best = np.lexsort((spread, covered))[-1]
    return holds[best] if covered[best] >= 1 - rare else None


def _neighbours(words: Int32s, stands: Bools, inseparable: Bools, step: int) -> Float64s:
    """[common word, neighbour]: the shares of what stands on one side of it.

    A rival may be several words, as most Chinese verbs are, so its own other words are passed over.
    """
    owners, places = np.nonzero(stands)
    number = np.where(stands.any(axis=0), stands.argmax(axis=0), -1)
    onward = np.ones(len(places), bool)
    while onward.any():
        places = (places + step * onward) % len(words)
        onward = (number[places] >= 0) & inseparable[owners, number[places]]
    seen, columns = np.unique(words[places], return_inverse=True)
    counts = tally(owners * len(seen) + columns, None, len(stands) * len(seen))
    return counts.reshape(len(stands), -1) / stands.sum(axis=1, keepdims=True)
