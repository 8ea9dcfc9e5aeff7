"""Aligned columns as rules: which parts are optional, and where any words may stand."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Int64s, tally
from ablstream.learn.rules.alignment import MOST_PARTS, PLACES, Alignment
from ablstream.learn.rules.anchors import Phrases
from ablstream.learn.rules.corpus import Corpus, Spans, hash_spans
from ablstream.learn.rules.fillers import Edges
from ablstream.learn.rules.guards import choose_guards
from ablstream.learn.rules.tokens import Tokens

_OFTEN = 0.25  # a part is optional if this share of the members say something else, or nothing
_SOMETIMES = 0.05  # or if this share say nothing there
_UNLISTED = 0.1  # a gap takes any words if this share of the members need that
_MOST_WILDCARDS = 3  # of a rule
_OF_CHOICES = ("rules", "places", "starts", "lengths", "uses")


@dataclass(frozen=True, eq=False)
class RuleTable:
    """A choice is a run of tokens. Choices are sorted by rule and place, commonest first."""

    topics: Int64s  # [rule]
    skipped: Int64s  # [rule, place]
    guards: Bools  # [rule, place]
    rules: Int64s  # [choice]
    places: Int64s
    starts: Int64s
    lengths: Int64s
    uses: Int64s
    steps: Int64s  # rows of rule, choice, next choice and uses, where -1 is an end of the utterance

    @classmethod
    def of(cls, tokens: Tokens, phrases: Phrases, aligned: Alignment, fillers: Edges) -> Self:
        corpus, count, size = tokens.corpus, len(aligned.anchors), len(phrases.starts)
        sentences, begins, ends = aligned.sentences, aligned.begins, aligned.ends
        members, parts = np.nonzero(begins >= 0)
        first, last = begins[members, parts], ends[members, parts]
        cells = aligned.rules[members] * PLACES + 2 * parts + 1
        read = corpus.common(
            cells * size + phrases.spans[first, last - first - 1], sentences[members]
        )

        def among_members(marked: Bools, offset: int) -> tuple[np.ndarray, Int64s]:
            """[rule, place]: the share of members marked, and their uses, if that is public."""
            rows, columns = np.nonzero(marked)
            keys = aligned.rules[rows] * PLACES + 2 * columns + offset
            found = corpus.common(keys, sentences[rows])
            counts, uses = (tally(found.keys, w, count * PLACES) for w in found[-2:])
            sizes = np.bincount(aligned.rules, minlength=count)[:, None]
            return counts.reshape(-1, PLACES) / sizes, uses.reshape(-1, PLACES).astype(np.int64)

        # What is left unequal at each gap. An opening or a closing does not count.
        opening, closing = tokens.starts[sentences, None], tokens.starts[sentences + 1, None] - 1
        before = np.maximum.accumulate(np.hstack([opening, ends]), axis=1)
        after = np.hstack([np.where(begins < 0, closing, begins), closing])
        after = np.minimum.accumulate(after[:, ::-1], axis=1)[:, ::-1]
        fill = 1 | (before == opening) * fillers[0].lengths[sentences, None]
        fill |= (after == closing) * fillers[1].lengths[sentences, None]
        unequal = fill >> (after - before) & 1 == 0

        uses = tally(read.keys // size, read.uses, count * PLACES).reshape(-1, PLACES)
        shares, skipped = among_members(begins < 0, 1)
        silent, _ = among_members((begins < 0) & ~unequal[:, :-1], 1)
        skipped *= ((shares >= _OFTEN) | (silent >= _SOMETIMES)) & (uses > 0)

        # Greedily, the gap that takes most of what is left gets a wildcard. Gaps that no read part
        # separates hold the same words, so one wildcard serves them all.
        runs = np.hstack([np.zeros_like(opening), np.cumsum(begins >= 0, axis=1)])
        filed, each = np.zeros_like(unequal), np.arange(len(sentences))
        for _ in range(_MOST_WILDCARDS):
            needy, _ = among_members(unequal, 0)
            gaps = MOST_PARTS - needy[:, ::-2].argmax(axis=1)[aligned.rules]
            taken = unequal[each, gaps] & (needy.max(axis=1) >= _UNLISTED)[aligned.rules]
            filed[taken, gaps[taken]] = True
            unequal &= ~taken[:, None] | (runs != runs[each, gaps, None])
        needy, wild_uses = among_members(filed, 0)
        wild, gaps = np.nonzero(wild_uses)
        skipped[wild, gaps] = (uses.max(axis=1)[wild] - wild_uses[wild, gaps]).clip(1)
        skipped[needy > 1 - _SOMETIMES] = 0

        said = read.keys % size
        columns = (
            np.append(read.keys // size // PLACES, wild),
            np.append(read.keys // size % PLACES, gaps),
            np.append(phrases.starts[said], np.full(len(wild), len(tokens.text) - 1)),
            np.append(phrases.lengths[said], np.ones_like(wild)),
            np.append(read.uses, wild_uses[wild, gaps]),
        )
        order = np.lexsort((-columns[4], columns[1], columns[0]))
        rules, places, starts, lengths, choice_uses = (column[order] for column in columns)

        choices = np.full(begins.shape, -2)
        choices[members, parts] = np.append(np.argsort(order), -2)[read.groups]
        any_words = np.full((count, MOST_PARTS + 1), -2)
        any_words[wild, gaps // 2] = np.argsort(order)[len(said) :]
        between = np.where(filed, any_words[aligned.rules], np.where(unequal, -2, -3))
        steps = _steps(corpus, aligned, choices, between, (uses > 0) & (skipped == 0))

        topics = corpus.topics[tokens.sentence_of[phrases.starts[aligned.anchors]]]
        runs_said = Spans(starts, lengths, rules * PLACES + places)
        guards = choose_guards(tokens, phrases, runs_said, uses, skipped > 0)
        return cls(topics, skipped, guards, rules, places, starts, lengths, choice_uses, steps)

    def closing(self, tokens: Tokens, closed: Bools) -> Self:
        """With no wildcard in these rules."""
        kept = ~(closed[self.rules] & (self.starts == len(tokens.text) - 1))
        return replace(self._keeping(kept), guards=self.guards & ~closed[:, None])

    def trodden(self) -> Self:
        """Without the choices that too few utterances say beside any other, or at an end."""
        entered, left = (
            tally(self.steps[:, n] + 1, None, len(self.rules) + 1)[1:] > 0 for n in (2, 1)
        )
        cells = self.rules * PLACES + self.places
        needed = (self.skipped.ravel()[cells] == 0) | self.guards.ravel()[cells]
        return self._keeping(entered | left | (needed & (np.diff(cells, prepend=-1) > 0)))

    def _keeping(self, kept: Bools) -> Self:
        steps = self.steps[np.append(kept, True)[self.steps[:, 1:3]].all(axis=1)]
        steps[:, 1:3] = np.append(np.cumsum(kept) - 1, -1)[steps[:, 1:3]]
        columns = {name: vars(self)[name][kept] for name in _OF_CHOICES}
        return replace(self, steps=steps, **columns)

    def with_whole(self, tokens: Tokens, chosen: Int64s) -> Self:
        """With a rule of one part for each of these sentences, which must be public."""
        topics = tokens.corpus.topics
        starts, lengths = tokens.starts[chosen], np.diff(tokens.starts)[chosen] - 1
        hashes = hash_spans(tokens.text, starts, lengths) + topics[chosen].astype(np.uint64)
        distinct = np.unique(hashes, return_index=True)[1]
        starts, lengths, ones = starts[distinct], lengths[distinct], np.ones_like(distinct)
        added = {
            "topics": topics[chosen[distinct]],
            "skipped": np.zeros((len(starts), PLACES), np.int64),
            "guards": np.zeros((len(starts), PLACES), bool),
            "rules": len(self.topics) + np.arange(len(starts)),
            "places": ones,
            "starts": starts,
            "lengths": lengths,
            "uses": ones,
        }
        return replace(self, **{k: np.concatenate([vars(self)[k], v]) for k, v in added.items()})


def _steps(
    corpus: Corpus, aligned: Alignment, choices: Int64s, between: Int64s, required: Bools
) -> Int64s:
    """Which choice directly follows which, given what each member says in its parts and gaps.

    -2 stands for what is not a choice of the rule, and -3 for nothing.
    """
    missing = np.where(required[aligned.rules, 1::2], -2, -3)
    said = np.full((len(choices), PLACES + 2), -1)  # a member's places, between the two ends
    said[:, 2:-1:2] = np.where(aligned.begins >= 0, choices, missing)
    said[:, 1::2] = between
    members, places = np.nonzero(said > -3)
    sources, targets = said[members, places][:-1], said[members, places][1:]
    direct = np.flatnonzero((sources > -2) & (targets > -2) & (np.diff(members) == 0))
    keys = (sources[direct] + 1 << 32) + targets[direct]
    found = corpus.common(keys, aligned.sentences[members[direct]])
    rows = direct[found.rows]
    steps = np.column_stack(
        [aligned.rules[members[rows]], sources[rows], targets[rows], found.uses]
    )
    return steps[np.argsort(steps[:, 0], kind="stable")]
