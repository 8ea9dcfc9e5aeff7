"""Find values where no class has them: phrases that replace each other, and change nothing else.

"tampa" and "salt lake city" have the same words before them, the same after, and the same in the
rest of their utterances. "balance" and "name" share only the first two. A phrase is any run of
tokens, so a script without spaces needs no dictionary.
"""

from itertools import count
from math import isqrt

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Int64s, Records, grouped, ranges, tally
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.text.privacy import PUBLIC_UTTERANCES
from ablstream.text.sentences import BOUNDARY, Sentences


def find_values(sentences: Sentences, public: Bools, seed: int) -> Bools:
    """[position]: whether it is in a phrase with many substitutes. `public` marks the words."""
    text, (starts, lengths, phrases) = sentences.text, _commonest(sentences, public)
    size, ends = phrases.max(initial=-1) + 1, starts + lengths
    one = np.zeros(size, np.int64)  # a use of each
    one[phrases] = np.arange(len(phrases))

    # Contexts are compared by random projection.
    random = np.random.default_rng(seed).standard_normal
    words = unit_rows(random((len(sentences.words), tuning.DIMENSIONS), np.float32))
    sides = (
        _table(phrases, text[at], size, len(words)).sqrt() @ words for at in (starts - 1, ends)
    )
    # What opens an utterance says what is asked, so it must be the more alike.
    opening = tally(phrases, text[starts - 1] == BOUNDARY, size) / np.bincount(phrases)
    needed = np.interp(opening, (0, 0.5), (tuning.SAME_CONTEXT, 1)).astype(np.float32)
    before, after = (side @ side.T > needed[:, None] for side in map(unit_rows, sides))
    framed = before & after  # [phrase, other]: in a list of names, that is every pair
    has_rivals = np.count_nonzero(framed, axis=1) > tuning.RIVALS

    uses = tally(text, None, len(words)).clip(1)
    rarity = np.sqrt(np.log(len(sentences) / uses).clip(0))
    holders = _table(phrases, sentences.sentence_of[starts], size, len(sentences))
    bags = _table(sentences.sentence_of, text, len(sentences), len(words))
    owners, own = np.arange(size).repeat(lengths[one]), text[ranges(starts[one], lengths[one])]
    own_uses = _table(owners, own, size, len(words)) * holders.sum(axis=1)[:, None]
    edges = text[starts[one]], text[ends[one] - 1]

    # A rare city is often said with one other, which makes its rests unlike any. So values that
    # have been found are left out of the rests, and more are sought among their substitutes.
    is_value, valued = np.zeros(size, bool), np.zeros(len(text), bool)
    while True:
        weights = rarity * tally(text, ~valued, len(words)) / uses
        weighted = words * weights.astype(np.float32)[:, None]
        rests = unit_rows(holders @ (bags @ weighted) - own_uses @ weighted)
        those = np.flatnonzero(is_value | ~is_value.any())
        these = np.flatnonzero(~is_value & has_rivals)
        alike = framed[these][:, those] & (rests[these] @ rests[those].T > needed[these, None])
        # What they all begin or end with is their frame, and a few that differ may be opposites.
        kinds = [_kinds(alike, edge[those]) for edge in edges]
        found = np.zeros(size, bool)
        found[these] = (np.minimum(*kinds) >= tuning.RIVALS) & (np.maximum(*kinds) > tuning.RIVALS)
        if not found.any():
            return valued
        is_value |= found
        valued[ranges(starts[found[phrases]], lengths[found[phrases]])] = True


def _commonest(sentences: Sentences, public: Bools) -> tuple[Int64s, Int64s, Int64s]:
    """The start, length and rank of each use of the phrases with most uses for their length.

    A value is at most half of its utterances, and opens fewer than half.
    """
    text, sizes = sentences.text, sentences.lengths[sentences.sentence_of]
    is_word = public[text] & (text != BOUNDARY)
    starts, floor, most = np.flatnonzero(is_word), 0.0, isqrt(tuning.MOST_CELLS)
    keys, worths, found = np.zeros_like(starts), np.zeros(0), list[Int64s]()
    for length in count(1):
        keys = grouped(keys * len(sentences.words) + text[starts + length - 1])[1]
        uses = np.bincount(keys)
        often = uses >= max(floor * length, PUBLIC_UTTERANCES)
        often &= tally(keys, sizes[starts], 0) >= 2 * length * uses
        kept = often & (2 * tally(keys, text[starts - 1] == BOUNDARY, 0) < uses)
        numbers = (np.cumsum(kept) - 1 + len(worths))[keys]
        found.append(np.array([starts, np.full_like(keys, length), numbers])[:, kept[keys]])
        worths = np.append(worths, uses[kept] / length)
        floor = np.sort(worths)[:-most].max(initial=0)
        if not (going := often[keys] & is_word[starts + length]).any():
            break
        starts, keys = starts[going], keys[going]
    starts, lengths, numbers = np.hstack(found)
    ranks = np.argsort(-worths, kind="stable").argsort()[numbers]
    kept = ranks < most
    return starts[kept], lengths[kept], ranks[kept]


def _kinds(marked: Bools, words: Records) -> Int64s:
    """[row]: how many different words its marked columns have."""
    order = np.argsort(words)
    firsts = np.flatnonzero(np.diff(words[order], prepend=-1))
    return np.logical_or.reduceat(marked.T[order], firsts).sum(axis=0)


def _table(rows: Records, columns: Records, *shape: int) -> csr_array:
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape)
