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
    kernel,
    ranges,
    rank_within,
    tally,
)
from ablstream.learn.rules import tuning
from ablstream.learn.rules.alignment import PLACES
from ablstream.learn.rules.corpus import Spans
from ablstream.learn.rules.table import RuleTable
from ablstream.learn.rules.tokens import Tokens
from ablstream.learn.threads import side_by_side

LONGEST_UTTERANCE = 62  # words: the bits of a number, without its sign and the sentence's end
OWN, RIVAL, OTHER = range(3)  # a sentence has the rule's intent, another with a name, or neither


class Matches(NamedTuple):
    rules: Int64s  # [sentence]: the best of its own intent, or -1
    listed: Bools  # [sentence]: whether that matches with listed values alone
    takers: Int64s  # [choice, with any words, whose]: the matches that read it


def without_strays(tokens: Tokens, values: Spans, table: RuleTable) -> RuleTable:
    """Less the choices, and the guards, by which rules take the utterances of other intents."""
    cells, size, named = table.choices.labels, table.guards.size, tokens.corpus.named
    whose = np.where(named[tokens.corpus.intents], RIVAL, OTHER)
    checked = (named[table.intents] | table.guards.any(axis=1))[cells // PLACES]
    suspects = table._replace(kept=table.kept & checked)
    listed, wild = match_rules(tokens, values, suspects, whose).takers.transpose(1, 2, 0)
    wild = np.array([tally(cells, takers, size)[table.anchors] for takers in wild])
    share = wild / wild.sum(axis=0).clip(1)
    careful = (share[RIVAL] <= tuning.FAINT) & (share[OWN] >= 1 - tuning.STRAYS)
    # Unnamed intents may differ only in their values, and nothing acts on them.
    strays = named[table.intents[cells // PLACES]]
    strays &= listed[RIVAL] > tuning.OFTEN * (listed[RIVAL] + listed[OWN])
    usable = (table.choices.lengths > 0) | ~table.guards.ravel()[cells]
    emptied = strays & (tally(cells, table.kept & usable & ~strays, size)[cells] == 0)
    kept = table.kept & ~strays & ~np.isin(cells // PLACES, cells[emptied] // PLACES)
    return table._replace(kept=kept, guards=table.guards & careful[:, None])


def match_rules(tokens: Tokens, values: Spans, table: RuleTable, whose: Int64s | None) -> Matches:
    """`values` are those of the lists, then of the openings, then of the closings.

    `whose` is what each sentence is to the rules of other intents. Without it, none is tried.
    """
    sentences, rows, count = tokens.corpus.sentences, np.flatnonzero(table.kept), len(table.intents)
    starts, lengths, cells = table.choices.take(rows)
    places, parts = np.unique(cells, return_index=True)
    program = (
        group_starts(places // PLACES, count),
        np.append(parts, len(rows)),
        np.append(0, np.cumsum(lengths)),
        tokens.text[ranges(starts, lengths)],
        table.guards.ravel()[places],
        tokens.is_open,
    )
    index = *_index(tokens, table), table.intents, table.guards.any(axis=1), whose is None
    best, intents = np.full(len(sentences), -1), tokens.corpus.intents
    text = sentences.text, sentences.starts, intents, intents if whose is None else whose
    placed = np.searchsorted(values.starts, sentences.starts), *values

    def match_half(half: int) -> Int64s:
        takers, tried = np.zeros((len(rows), 2, OTHER + 1), np.int64), np.full(count, -1)
        spans = np.zeros((len(tokens.lists) + 2, LONGEST_UTTERANCE + 1), np.int64)
        scratch = np.zeros(len(tokens.is_open) + 2, np.int64), spans, np.zeros(len(rows), bool)
        _match_all(text, placed, index, program, (best, takers, tried), scratch, half)
        return takers

    takers = np.zeros((len(table.kept), 2, OTHER + 1), np.int64)
    takers[rows] = np.add(*side_by_side(match_half, range(2)))
    return Matches(np.where(best < 0, -1, best % max(count, 1)), best < count, takers)


def _index(tokens: Tokens, table: RuleTable) -> tuple[Int32s, Int64s]:
    """The rules by the rarest word of each choice of a part that every match must read."""
    starts, lengths, cells = table.choices.take(table.kept & (table.choices.lengths > 0))
    said, owners = tokens.text[ranges(starts, lengths)], np.repeat(np.arange(len(cells)), lengths)
    rarest = said[rank_within(owners, tokens.is_open[said], np.bincount(tokens.text)[said]) == 0]
    # That is the anchor. If it may be any words, it is a guard too.
    loose = tally(cells, tokens.is_open[rarest], table.guards.size)[table.anchors] > 0
    filed = table.guards & (table.guards.cumsum(axis=1) == 1) & loose[:, None]
    filed.ravel()[table.anchors] = True
    pairs = np.unique(np.array([rarest, cells // PLACES])[:, filed.ravel()[cells]], axis=1)
    return group_starts(pairs[0], len(tokens.is_open) + 2), pairs[1].copy()


@kernel
def _match_all(
    sentences: tuple,
    values: tuple,
    index: tuple,
    program: tuple,
    found: tuple,
    scratch: tuple,
    half: int,
) -> None:
    """`marks` has a word's positions, or the lengths of a slot's values, placed by `spans`."""
    text, starts, intents, whose = sentences
    offsets, value_starts, lengths, labels = values
    filed, candidates, intent_of, guarded, own_only = index
    best, takers, tried = found
    marks, spans, fired = scratch
    parts, choices = program[:2]
    words = len(marks) - len(spans)
    for s in range(len(intents) * half // 2, len(intents) * (half + 1) // 2):
        first, size = starts[s], starts[s + 1] - starts[s] - 1
        if size > LONGEST_UTTERANCE:
            continue
        for i in range(size):
            marks[text[first + i]] |= 1 << i
        for v in range(offsets[s], offsets[s + 1]):
            marks[words + labels[v]] |= 1 << lengths[v]
            spans[labels[v], lengths[v]] |= 1 << value_starts[v] - first
        opened = 1 | _past_value(1, marks[-2], spans[-2])
        for i in range(size + offsets[s + 1] - offsets[s]):
            key = text[first + i] if i < size else words + labels[offsets[s] + i - size]
            for rule in candidates[filed[key] : filed[key + 1]]:
                own = intent_of[rule] == intents[s]
                if tried[rule] == s or (own_only and not own):
                    continue
                tried[rule] = s
                for wild in range(1 + (guarded[rule] or own_only)):
                    ends = _read(program, rule, wild, opened, size, scratch)
                    if (ends | _past_value(ends, marks[-1], spans[-1])) >> size:
                        # Listed values first, then any words with guards, then without.
                        rank = wild * (2 - guarded[rule]) * len(intent_of) + rule
                        if own and not 0 <= best[s] < rank:
                            best[s] = rank
                        for choice in range(choices[parts[rule]], choices[parts[rule + 1]]):
                            takers[choice, wild, OWN if own else whose[s]] += fired[choice]
                        break
        for i in range(size):
            marks[text[first + i]] = 0
        for v in range(offsets[s], offsets[s + 1]):
            marks[words + labels[v]] = spans[labels[v], lengths[v]] = 0


@kernel
def _read(program: tuple, rule: int, wild: int, reach: int, size: int, scratch: tuple) -> int:
    """The positions at which the rule can end, if it starts at those in `reach`."""
    parts, choices, items, tokens, guards, is_open = program
    marks, spans, fired = scratch
    words = len(marks) - len(spans)
    for part in range(parts[rule], parts[rule + 1]):
        onward, skip = 0, -1
        for choice in range(choices[part], choices[part + 1]):
            here, first, last = reach, items[np.uint64(choice)], items[np.uint64(choice + 1)]
            if first == last:
                skip = choice
                continue
            for item in range(first, last):
                token = tokens[np.uint64(item)]
                if token < words:
                    here = (here & marks[np.uint64(token)]) << 1
                elif wild and is_open[token]:
                    here = -(here & -here) << 1 & (2 << size) - 1
                else:
                    here = _past_value(here, marks[token], spans[token - words])
                if not here:
                    break
            onward |= here
            fired[choice] = here != 0
        if skip >= 0:
            fired[skip] = onward == 0
            if not (wild and guards[part]):
                onward |= reach
        reach = onward
        if not reach:
            break
    return reach


@kernel
def _past_value(here: int, lengths: int, starts: Int64s) -> int:
    ends, length = 0, 1
    while lengths >> length:
        ends |= (here & starts[length]) << length
        length += 1
    return ends
