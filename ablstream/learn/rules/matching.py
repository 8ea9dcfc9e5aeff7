"""Match rules against the sample word by word, as a loader of an export would.

A set of positions in a sentence is a number with a bit for each, so that a word is one shift.
"""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import (
    Bools,
    Int32s,
    Int64s,
    group_starts,
    inline_kernel,
    kernel,
    ranges,
    tally,
)
from ablstream.learn.rules.alignment import PLACES, rank_within
from ablstream.learn.rules.anchors import LONGEST_UTTERANCE
from ablstream.learn.rules.corpus import in_halves
from ablstream.learn.rules.fillers import Edges
from ablstream.learn.rules.table import RuleTable
from ablstream.learn.rules.tokens import Tokens


class Matches(NamedTuple):
    """A sentence's best rule is one of its own intent, one that lists its words, and the first."""

    best: Int64s  # [sentence]: a rule, or -1
    listed: Int64s  # [sentence]: the best among the rules that match with listed values alone
    wild: Int64s  # [rule, 2]: sentences of its own intent, and of others, that need a wildcard


def match_rules(
    tokens: Tokens, table: RuleTable, live: Bools, fillers: Edges, earlier: Matches | None
) -> Matches:
    """A sentence whose `earlier` matches still stand tries only the rules that were added since."""
    corpus, topics, values = tokens.corpus, tokens.corpus.topics, tokens.values
    cells, parts = np.unique(table.rules * PLACES + table.places, return_index=True)
    program = (
        group_starts(cells // PLACES, len(live)),
        np.append(parts, len(table.rules)),
        np.append(0, np.cumsum(table.lengths)),
        tokens.text[ranges(table.starts, table.lengths)],
        table.skipped.ravel()[cells] > 0,
        table.guards.ravel()[cells],
        tokens.is_open,
    )
    index = _index(tokens, table, live)
    starts = corpus.sentences.starts
    best, listed = np.full((2, len(topics)), -1)
    since = np.zeros(len(topics), np.int64)
    if earlier:
        stands, closed = np.append(live, True), np.append(~table.guards.any(axis=1), False)
        settled = stands[earlier.best] & stands[earlier.listed]
        settled &= (earlier.best == earlier.listed) | ~closed[earlier.best]
        since[settled] = len(earlier.wild)
        best[settled], listed[settled] = earlier.best[settled], earlier.listed[settled]

    def match_half(half: int) -> Int64s:
        wild = np.zeros((len(live), 2), np.int64)
        _match_all(
            (corpus.sentences.text, starts, topics, since, fillers[0].lengths, fillers[1].lengths),
            (np.searchsorted(values.starts, starts), *values),
            (*index, table.topics, table.guards.any(axis=1), tokens.words),
            program,
            (best, listed, wild),
            np.full(len(live), -1),
            np.zeros(len(tokens.items), np.int64),
            np.zeros((len(tokens.items) - tokens.words, LONGEST_UTTERANCE + 1), np.int64),
            half,
        )
        return wild

    return Matches(best, listed, np.add(*in_halves(match_half)))


def _index(tokens: Tokens, table: RuleTable, live: Bools) -> tuple[Int32s, Int64s]:
    """The rules by token, so that a sentence holds a word or a value of every rule that it matches.

    A rule is filed under each choice of its rarest required part, or else of all its parts.
    """
    size, cells = len(tokens.items), table.rules * PLACES + table.places
    counts = tally(tokens.corpus.sentences.text, None, size)
    counts += tally(tokens.values.labels, None, size)
    said = tokens.text[ranges(table.starts, table.lengths)]
    choices = np.repeat(np.arange(len(cells)), table.lengths)
    wild = tokens.is_open[said] & (table.guards.sum(axis=1) > 0)[table.rules[choices]]
    costs = np.where(wild, np.inf, counts[said])
    rarest = rank_within(choices, costs) == 0
    required = (table.skipped.ravel() == 0) & (tally(cells, None, table.skipped.size) > 0)
    parts = np.where(required, tally(cells, costs[rarest], len(required)), np.inf)
    parts = parts.reshape(-1, PLACES)
    filed = parts.argmin(axis=1)[table.rules] == table.places
    filed |= np.isinf(parts.min(axis=1)[table.rules])
    pairs = said[rarest].astype(np.int64) * len(live) + table.rules
    keys, rules = np.divmod(np.unique(pairs[filed & live[table.rules]]), len(live))
    return group_starts(keys, size), rules


@kernel
def _match_all(
    sentences: tuple,
    values: tuple,
    rules: tuple,
    program: tuple,
    found: tuple,
    tried: Int64s,
    marks: Int64s,
    spans: Int64s,
    half: int,
) -> None:
    """`marks` has a word's positions, or the lengths of a slot's values, placed by `spans`."""
    text, starts, topics, since, openings, closings = sentences
    offsets, value_starts, lengths, slots = values
    filed, candidates, topic_of, guarded, words = rules
    best, listed, wild = found
    for s in range(len(topics) * half // 2, len(topics) * (half + 1) // 2):
        first, size = starts[s], starts[s + 1] - starts[s] - 1
        if size > LONGEST_UTTERANCE:
            continue
        goal = 0
        for i in range(size):
            marks[text[first + i]] |= 1 << i
            goal |= (closings[s] >> i & 1) << size - i
        for v in range(offsets[s], offsets[s + 1]):
            marks[slots[v]] |= 1 << lengths[v]
            spans[slots[v] - words, lengths[v]] |= 1 << value_starts[v] - first
        top = top_listed = 4 * len(topic_of)
        for i in range(size + offsets[s + 1] - offsets[s]):
            key = text[first + i] if i < size else slots[offsets[s] + i - size]
            for rule in candidates[filed[key] : filed[key + 1]]:
                if tried[rule] == s or (rule < since[s] and rule != best[s] and rule != listed[s]):
                    continue
                tried[rule] = s
                foreign = int(topic_of[rule] != topics[s])
                rank = 2 * foreign * len(topic_of) + rule
                if _read(program, rule, False, openings[s], size, marks, spans) & goal:
                    top, top_listed = min(top, rank), min(top_listed, rank)
                elif (
                    guarded[rule]
                    and _read(program, rule, True, openings[s], size, marks, spans) & goal
                ):
                    top = min(top, rank + len(topic_of))
                    wild[rule, foreign] += 1
        if top < 4 * len(topic_of):
            best[s] = top % len(topic_of)
        if top_listed < 4 * len(topic_of):
            listed[s] = top_listed % len(topic_of)
        for i in range(size):
            marks[text[first + i]] = 0
        for v in range(offsets[s], offsets[s + 1]):
            marks[slots[v]] = spans[slots[v] - words, lengths[v]] = 0


@inline_kernel
def _read(
    program: tuple, rule: int, wild: bool, reach: int, size: int, marks: Int64s, spans: Int64s
) -> int:
    """The positions at which the rule can end, if it starts at those in `reach`."""
    parts, choices, items, tokens, optional, guards, is_open = program
    words = len(marks) - len(spans)
    for part in range(parts[rule], parts[rule + 1]):
        onward = reach if optional[part] and not (wild and guards[part]) else 0
        for choice in range(choices[part], choices[part + 1]):
            here = reach
            for item in range(items[np.uint64(choice)], items[np.uint64(choice + 1)]):
                token = tokens[np.uint64(item)]
                if token < words:
                    here = (here & marks[np.uint64(token)]) << 1
                elif wild and is_open[token]:
                    here = -(here & -here) << 1 & (2 << size) - 1
                else:
                    ends, length = 0, 1
                    while marks[token] >> length:
                        ends |= (here & spans[token - words, length]) << length
                        length += 1
                    here = ends
                if not here:
                    break
            onward |= here
        reach = onward
        if not reach:
            break
    return reach
