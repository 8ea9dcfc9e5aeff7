"""Titles, keywords and hypotheses: public phrases that are chosen by the trees' statistics."""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, tally
from ablstream.grammar.model import Hypothesis
from ablstream.learn.edits import holding
from ablstream.learn.intents import tuning
from ablstream.learn.intents.vectors import clustering_lifts
from ablstream.learn.regression import Rows
from ablstream.text.phrase_table import ABSENT
from ablstream.text.sentences import BOUNDARY
from ablstream.text.tokenizer import Tokenizer, join_words, needs_space
from ablstream.trees.evidence import Evidence
from ablstream.trees.hypotheses import LISTED, strength_of


class Phrases:
    """The public words and phrases of the sample, numbered as the evidence's rows are."""

    def __init__(self, evidence: Evidence, tokenizer: Tokenizer) -> None:
        sentences, _, spans = evidence.draw
        self._table, self._words = table, words = evidence.phrases, evidence.words
        self._text = sentences.text
        self._join = join_words if tokenizer.name == "unicode" else " ".join
        rows = np.arange(len(table), dtype=np.float32)
        held = Rows(spans.clip(0).ravel(), spans.shape[1] * sentences.starts, rows).held()
        # Repeats count by their root: "ok" is no single vote, and no flood titles a whole topic.
        self.weights = np.sqrt(sentences.weights, dtype=np.float32)
        cells = self.weights.repeat(np.diff(held.indptr)), held.indices, held.indptr
        self.held, self._spread = csr_array(cells, held.shape), self.weights @ held
        used = np.flatnonzero(self._spread)
        lengths, counts = table.lengths[used], evidence.counts[used]
        entropies = [_entropy(side[used], counts) for side in (evidence.left, evidence.right)]

        strengths = (strength_of(evidence.utterances[used], *entropies) * (lengths > 1)).round(2)
        order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths)]
        self._ranked = used[order], counts[order], strengths[order]

        # A phrase that nearly always has the same neighbour is a piece of a longer one.
        self._freedom = np.zeros(len(table))
        self._freedom[used] = np.prod(1 - 0.5 ** np.add(entropies, 1), axis=0)

        unspaced = np.zeros(len(table), bool)
        unspaced[used[lengths == 1]] = [not needs_space(words[w], "") for w in used[lengths == 1]]
        self._freedom[unspaced] *= 1e-6  # one character is seldom a word
        # The shortest words of a language say least, as "of" does, unless they are said alone.
        is_short = np.array([len(word.encode()) < 3 for word in words])
        is_short[sentences.text[sentences.starts[:-1][sentences.lengths == 1]]] = False
        self._freedom[np.flatnonzero(is_short)] /= 4
        # A number is a value, though it be always the same, as in "out of 6".
        self._freedom[table.holding(np.array([word.isdecimal() for word in words]))] *= 1e-6
        self._unspaced = unspaced[: len(words)]

        # The evidence's longest phrases hold only a few Thai letters, and may end within a word.
        self._next = np.full((2, len(table)), ABSENT, np.int32)  # [side, row]: one letter further
        places = np.flatnonzero(spans[:, -1] != ABSENT)
        for side, step in enumerate((-1, 1)):
            is_bound = np.zeros(len(table), bool)
            is_bound[used] = entropies[side] == 0
            added = sentences.text[places + (spans.shape[1] if side else -1)]
            own = places[is_bound[spans[places, -1]] & unspaced[added]]
            self._next[side, spans[own, -1]] = spans[own + step, -1]

    def allowed(self, blocks: tuple[str, ...]) -> Bools:
        """[row]: whether it holds no blocked phrase, nor begins one that is longer than any row."""
        blocks = tuple(" ".join(block.split(" ")[: len(self._table.levels)]) for block in blocks)
        allowed, firsts = np.ones(len(self._table), bool), {b.split(" ")[0] for b in blocks}
        if blocks:
            marked = np.array([word in firsts for word in self._words])
            rows = np.flatnonzero(self._table.holding(marked) & (self._spread > 0))
            suspects = {" ".join(self._words_of(row)): row for row in rows.tolist()}
            allowed[[suspects[phrase] for phrase in holding(suspects, blocks)]] = False
        return allowed

    def hypotheses(self, allowed: Bools) -> list[Hypothesis]:
        """The strongest. Strength is as the live trees have it, but repeats do not raise it."""
        kept = np.flatnonzero(allowed[self._ranked[0]])[:LISTED]
        found = zip(*(column[kept].tolist() for column in self._ranked), strict=True)
        return [Hypothesis(" ".join(self._words_of(row)), *rest) for row, *rest in found]

    def wording_shares(self, valued: Bools) -> Float64s:
        """[word]: the share of its uses outside slots' values, whose positions are `valued`."""
        uses = tally(self._text, None, len(self._words)).clip(1)
        return tally(self._text, ~valued, len(uses)) / uses

    def information(self, counts: csr_array, sizes: Records, shares: Float64s) -> Float64s:
        """[row]: what its wording tells of the intent, or what its best word does, if that is more.

        So a phrase gains little by "to my", and nothing by holding a value too. `counts` is as for
        `titles`, `sizes` are the intents' sentences, and `shares` are the `wording_shares`.
        """
        table, spread = self._table, self._spread[: len(self._words)]
        lifts = clustering_lifts(counts[:, : len(spread)].T, spread, sizes)
        # One character is in many words, so only its rarity says how much it tells.
        lifts = np.where(self._unspaced, 1 + sizes.sum() / spread.clip(1), lifts)
        best = np.log(lifts.clip(1))[table.last] + 1e-5
        wording = best * shares[table.last]
        for level in table.levels[1:]:
            wording[level] += wording[table.prefix[level]]
            best[level] = np.maximum(best[level], best[table.prefix[level]])
        return np.maximum(wording, best)

    def titles(self, counts: csr_array, weights: Float64s, are_topics: bool = False) -> list[str]:
        """For each group, given its `counts` of sentences with each phrase. Some may have none.

        `weights` is the information, or 0 if blocked. An intent takes no title that an earlier one
        has, and gains more by a longer one.
        """
        information, allowed = np.sqrt(weights) if are_topics else weights, weights > 0
        titles, taken = [], set[int]()
        for rows in self._best(counts, self._freedom * information):
            row = min(rows, key=taken.__contains__, default=ABSENT)
            taken |= set() if are_topics else {row}
            titles.append(self._join(self._completed(row, allowed)) if rows else "")
        return titles

    def keywords(self, counts: csr_array, allowed: Bools) -> list[tuple[str, ...]]:
        best = self._best(counts[:, : len(self._words)], allowed)
        return [tuple(self._words[word] for word in words) for words in best]

    def _best(self, counts: csr_array, weights: Records) -> list[list[int]]:
        """What is common in each group and rare outside it, by the Ochiai coefficient."""
        rows, best = counts.sorted_indices(), []
        worth = rows.data / np.sqrt(self._spread[rows.indices]) * weights[rows.indices]
        for start, end in pairwise(rows.indptr.tolist()):
            own = worth[start:end].round(9)
            near = np.flatnonzero(own >= np.sort(own)[-tuning.KEYWORDS :][:1])
            chosen = near[np.argsort(-own[near], kind="stable")[: tuning.KEYWORDS]]
            best.append(rows.indices[start + chosen[own[chosen] > 0]].tolist())
        return best

    def _completed(self, row: int, allowed: Bools) -> list[str]:
        """With the letters that are always beside it, and so are as public as it is."""
        words, (before, after) = self._words_of(row), self._next[:, row]
        while before != ABSENT and allowed[before]:
            words, before = self._words_of(before)[:1] + words, self._next[0, before]
        while after != ABSENT and allowed[after]:
            words, after = words + self._words_of(after)[-1:], self._next[1, after]
        return words

    def _words_of(self, row: int) -> list[str]:
        return [self._words[word] for word in self._table.words_of(row)]


def _entropy(neighbours: csr_array, counts: Int32s | Int64s) -> Float64s:
    """Of each row, in bits. Each of its `counts` at a sentence's edge is unlike the rest."""
    uses, words, starts = neighbours.data, neighbours.indices, neighbours.indptr
    shares = uses / neighbours.sum(axis=1).repeat(np.diff(starts))
    bits, edges = -np.log2(shares.clip(1e-12)), np.flatnonzero(words == BOUNDARY)
    bits[edges] = np.log2(counts[starts.searchsorted(edges, "right") - 1].clip(1))
    return csr_array((shares * bits, words, starts), neighbours.shape).sum(axis=1)
