"""What is commoner in the newest utterances than in the rest of the trees, by a G-test.

T. Dunning, "Accurate methods for the statistics of surprise and coincidence", 1993.
"""

from collections.abc import Callable, Iterator
from math import log
from typing import Any, NamedTuple

import numpy as np
import scipy
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, grouped, ranges
from ablstream.text.privacy import PUBLIC_VOICES
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.trees.corpus import NEWEST, Corpus
from ablstream.trees.index import Index
from ablstream.trees.public_nodes import are_public

WINDOW = 1_000  # utterances. Shorter windows see a burst sooner, and longer ones a faint rise
_WINDOWS = (WINDOW // 16, WINDOW // 4, WINDOW, WINDOW * 4, NEWEST)
_FALSE_ALARMS = 0.05  # a bound on the chance that one look at a steady stream finds something
_LEAST_ODDS_RATIO = 2  # enough text makes any drift significant
_LONGEST = 8

# For a window's length: each feature's share of the earlier text, and how much text that rests on.
Usual = Callable[[int], tuple[Float64s, float]]


class Rise(NamedTuple):
    strength: float
    feature: int
    recent: int
    expected: float
    window: int


class Newest:
    """The last utterances that counted, newest first. Only making it must not overlap intake."""

    def __init__(self, corpus: Corpus, most: int) -> None:
        self.corpus, self.weights = corpus, corpus.weights[: corpus.distinct].copy()
        entries = corpus.newest()[::-1][: min(most, self.weights.sum() // 2)]
        self.said, speakers = corpus.told_in(entries)
        own = corpus.hashes[self.said]
        voices = own if speakers is None else np.where(speakers, speakers, own)
        self._voices = np.unique(voices, return_inverse=True)[1]

    def sentences(self, said: Records) -> Sentences:
        corpus = self.corpus
        starts = corpus.starts[said]
        text = corpus.forwards[ranges(starts, corpus.starts[said + 1] - starts)]
        return Sentences(corpus.vocabulary.words, text, np.ones(len(said), np.int64))

    def before(self, window: int) -> tuple[Int64s, float]:
        """The rows of the utterances that are new in a window, and how much text came before it.

        Past floods, and the repeats that outlive the memory budget, swell the trees' counts. So
        it is at most the text in which the other utterances would arrive at the window's pace.
        """
        said, rows, repeats = np.unique(self.said[:window], return_index=True, return_counts=True)
        new = rows[repeats >= self.weights[said]]
        paced = (len(self.weights) - len(new)) * window / max(len(new), 1)
        return new, max(min(self.weights.sum() - window, paced), 1)

    def rising(self, held: csr_array, usual: Usual) -> list[Rise]:
        """Strongest first. `held` counts features, with a row for each of the newest utterances."""
        rises: list[Rise] = []
        last, newer = 0, np.zeros(held.shape[1])
        for window in sorted({min(window, held.shape[0]) for window in _WINDOWS} - {0}):
            counts, (shares, size) = held[:window].sum(axis=0), usual(window)
            # G exceeds 2x with a chance under exp(-x), by Chernoff; Bonferroni shares that out.
            tests = len(_WINDOWS) * max(int(np.count_nonzero(counts)), 1)
            threshold = 2 * log(tests / _FALSE_ALARMS)
            suspects = g_test(counts, window, shares, size) > threshold
            if window > WINDOW:  # it must not reach back to what is over
                if (g_test(counts - newer, window - last, newer / last, last) > threshold).any():
                    break
                suspects &= newer > shares * last
            found = np.flatnonzero(suspects)
            recent, clumping = self._fair_counts(held[:window][:, found])
            strengths = g_test(recent / clumping, window / clumping, shares[found], size)
            for strength, feature, count in zip(strengths, found, recent, strict=True):
                if strength > threshold:
                    expected = round(float(shares[feature]) * window, 2)
                    rises.append(Rise(strength, int(feature), int(count), expected, window))
            last, newer = window, counts
        return sorted(rises, reverse=True)

    def _fair_counts(self, held: csr_array) -> tuple[Records, Records]:
        """With no voice above the third loudest; and Kish's design effect of voices that repeat."""
        cells, size = held.tocoo(), held.shape[1]
        heard = csr_array((cells.data, (cells.col, self._voices[cells.row])), (size, NEWEST))
        features = np.repeat(np.arange(size), np.diff(heard.indptr))
        counts = heard.data[np.lexsort((-heard.data, features))]
        is_third = np.arange(len(counts)) - heard.indptr[features] == PUBLIC_VOICES - 1
        counts = np.minimum(counts, np.bincount(features, counts * is_third, size)[features])
        total, squares = (np.bincount(features, each, size) for each in (counts, counts**2))
        return total, squares.clip(1) / total.clip(1)


class Phrases:
    """Those that recur in the newest utterances. Only `read` must not overlap intake."""

    def __init__(self, newest: Newest) -> None:
        self._newest, sentences = newest, newest.sentences(newest.said)
        text, self._levels, rows, columns = sentences.text, [], [], []
        places = np.flatnonzero(text)
        phrases, size = np.zeros(len(places), np.int64), 0
        for length in range(1, _LONGEST + 1):
            last = text[places + length - 1]
            _, phrases = grouped(phrases * (int(text.max(initial=0)) + 1) + last)
            kept = (np.bincount(phrases)[phrases] >= PUBLIC_VOICES) & (last != BOUNDARY)
            places, (distinct, phrases) = places[kept], grouped(phrases[kept])
            starts = np.empty(len(distinct), np.int64)
            starts[phrases] = places
            self._levels.append(text[starts[:, None] + np.arange(length)])
            rows.append(sentences.sentence_of[places])
            columns.append(size + phrases)
            size += len(distinct)
        cells = np.concatenate(rows), np.concatenate(columns)
        self._held = csr_array((np.ones(len(cells[0]), np.int32), cells), (len(sentences), size))

    def read(self, index: Index) -> None:
        corpus, tree = index.corpus, index.suffixes
        found = np.concatenate([tree.locate(level) for level in self._levels])
        codes = np.concatenate([corpus.vocabulary.hold_codes(level) for level in self._levels])
        self._public = are_public(corpus, tree, found, codes)
        self._counts, self._utterances = tree.nodes["count"][found], tree.utterances(found)
        self._total, self._distinct = corpus.weights[: corpus.distinct].sum(), corpus.distinct

    def rising(self, are_blocked: Callable[[Records], Bools]) -> Iterator[tuple[str, Rise]]:
        """Public ones, strongest first. Each is mostly in utterances that none before it is in."""
        newest = self._newest
        rises = [r for r in newest.rising(self._held, self._usual) if self._public[r.feature]]
        holders, told = self._held.tocsc(), np.zeros(len(newest.said), bool)
        suspects = np.unique(holders[:, [rise.feature for rise in rises]].indices)
        told[suspects] = are_blocked(newest.said[suspects])
        texts = {rise.feature: f" {self._text(rise.feature)} " for rise in rises}

        given: list[str] = []

        def rows_of(rise: Rise) -> Int32s:
            return holders.indices[holders.indptr[rise.feature] : holders.indptr[rise.feature + 1]]

        def is_news(rise: Rise) -> bool:
            rows = rows_of(rise)
            text = texts[rise.feature]
            is_piece = any(text in other or other in text for other in given)
            return not is_piece and bool(2 * told[rows[rows < rise.window]].mean() < 1)

        for core in filter(is_news, rises):
            wholes = (r for r in rises if r.window == core.window and 2 * r.recent > core.recent)
            wholes = (r for r in wholes if texts[core.feature] in texts[r.feature] and is_news(r))
            whole = max(wholes, key=lambda rise: texts[rise.feature].count(" "))
            told[rows_of(core)] = True
            given.append(texts[whole.feature])
            yield given[-1].strip(), whole

    def _usual(self, window: int) -> tuple[Float64s, float]:
        """The greater of the shares of traffic and of different utterances: a flood thins one."""
        new, size = self._newest.before(window)
        traffic = (self._counts - self._held[:window].sum(axis=0)) / max(self._total - window, 1)
        utterances = self._utterances - self._held[new].sign().sum(axis=0)
        return np.maximum(traffic, utterances / max(self._distinct - len(new), 1)).clip(0), size

    def _text(self, feature: int) -> str:
        for level in self._levels:
            if feature < len(level):
                break
            feature -= len(level)
        return " ".join(self._newest.corpus.vocabulary.words[word] for word in level[feature])


def g_test(counts: Records, window: Any, shares: Float64s, size: float) -> Float64s:
    """Of `counts` in `window` utterances against `shares` of `size`; 0 unless the odds doubled."""
    now, before = np.minimum(counts / window, 1), np.minimum(shares, 1)
    both = (now * window + before * size) / (window + size)
    sides = ((now, window), (before, size))
    rel_entr = scipy.special.rel_entr
    half = sum(n * (rel_entr(p, both) + rel_entr(1 - p, 1 - both)) for p, n in sides)
    return np.where(now * (1 - before) > _LEAST_ODDS_RATIO * before * (1 - now), 2 * half, 0)
