"""Aligned columns as rules: which parts are optional, and where any words may stand."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, ranges, rank_within, tally
from ablstream.learn.rules import tuning
from ablstream.learn.rules.alignment import PLACES, Alignment
from ablstream.learn.rules.corpus import Corpus, Spans
from ablstream.learn.rules.tokens import Tokens

NOTHING, ANYTHING = -1, -2  # in the place of a phrase


class RuleTable(NamedTuple):
    """A choice is a run of tokens. An empty one makes its part optional."""

    intents: Int64s  # [rule]
    anchors: Int64s  # [rule]: a cell, which is a rule's number times PLACES, plus a place
    choices: Spans  # labelled by their cells and sorted by them, commonest first
    uses: Int64s  # [choice]
    kept: Bools  # [choice]
    guards: Bools  # [rule, place]: whether it must be said for open slots to take any words
    steps: Int64s  # rows of a choice, the next one and uses, where -1 is an end of the utterance
    said: Int32s  # [member, place]: a choice, or -1


def unequal_gaps(tokens: Tokens, sentences: Int64s, begins: Int32s, ends: Int32s) -> Bools:
    """[member, gap]: whether tokens are left over directly before the next part or the end."""
    before = np.maximum.accumulate(np.column_stack([tokens.starts[sentences], ends]), axis=1)
    return np.column_stack([begins, tokens.starts[sentences + 1] - 1]) > before


def tabulate(tokens: Tokens, aligned: Alignment) -> RuleTable:
    corpus, (anchors, rules, sentences, phrases, begins, ends) = tokens.corpus, aligned
    read, size = np.empty((len(rules), PLACES), np.int32), len(anchors) * PLACES
    read[:, 1::2] = phrases
    read[:, ::2] = np.where(unequal_gaps(tokens, sentences, begins, ends), ANYTHING, NOTHING)
    cells = rules[:, None] * PLACES + np.arange(PLACES)
    rows = np.flatnonzero((tally(cells[read != NOTHING], None, size) > 0)[cells])
    keys = (read.ravel()[rows] - ANYTHING) * np.int64(size) + cells.ravel()[rows]
    found = corpus.common(keys, sentences[rows // PLACES])
    order = np.lexsort((-found.uses, found.keys % size))
    members, places = np.divmod(rows[found.rows[order]], PLACES)
    what, uses, parts = read[members, places], found.uses[order], (members, (places - 1) // 2)
    starts = np.where(what >= 0, begins[parts], len(tokens.text) - 1)
    lengths = np.where(what >= 0, ends[parts] - starts, what == ANYTHING).astype(np.int64)
    choices = Spans(starts, lengths, cells[members, places])
    kept = (what >= 0) | (found.counts[order] >= tuning.OFTEN * np.bincount(rules)[rules[members]])
    wild = what == ANYTHING
    kept[wild] &= rank_within(rules[members[wild]], -uses[wild]) < tuning.MOST_WILDCARDS
    said = np.full_like(read, -1)
    numbers = np.where(kept, np.arange(len(kept)), -1)[order.argsort()]
    said.ravel()[rows] = np.append(numbers, -1)[found.groups]

    worded = tally(choices.labels, kept * lengths, size) > 0
    steps = _steps(corpus, sentences, said, (read != NOTHING) | ((said < 0) & worded[cells]))
    # A choice must also be public beside one other choice, or at an end.
    kept &= (lengths == 0) | np.isin(np.arange(len(kept)), steps[:, :2])
    kept &= tally(choices.labels, kept * lengths, size)[choices.labels] > 0
    intents = corpus.intents[sentences[np.unique(rules, return_index=True)[1]]]
    guards = _choose_guards(tokens, intents, choices.take(kept), uses[kept])
    anchors = np.arange(len(anchors)) * PLACES + 2 * anchors + 1
    return RuleTable(intents, anchors, choices, uses, kept, guards, steps, said)


def _steps(corpus: Corpus, sentences: Int64s, said: Int32s, stops: Bools) -> Int64s:
    """Which choice directly follows which. A stop with no choice breaks the member's way."""
    ends = (0, 0), (1, 1)
    members, places = np.nonzero(np.pad(stops, ends, constant_values=True))
    way = np.pad(said + (said >= 0), ends)[members, places].astype(np.int64)
    direct = np.flatnonzero((way[:-1] >= 0) & (way[1:] >= 0) & (np.diff(members) == 0))
    keys = way[direct] * (way.max(initial=0) + 1) + way[direct + 1]
    found = corpus.common(keys, sentences[members[direct]])
    rows = direct[found.rows]
    return np.column_stack([way[rows] - 1, way[rows + 1] - 1, found.uses])


def _choose_guards(tokens: Tokens, intents: Int64s, choices: Spans, uses: Int64s) -> Bools:
    """A rule's most used parts, until they are worth more than one word that only its intent has.

    A token is worth the intent's share of its uses, and a part as much as its least choice.
    """
    size, of_text = len(intents) * PLACES, tokens.corpus.intents[tokens.sentence_of]
    starts, lengths, cells = choices.take(choices.lengths > 0)
    places, owners = ranges(starts, lengths), np.repeat(np.arange(len(starts)), lengths)
    said, pairs = tokens.text[places], (of_text + 1) * len(tokens.is_open) + tokens.text[:-1]
    own = np.append(pairs, 0)[places]
    own = np.diff(np.searchsorted(np.sort(pairs), [own, own + 1]), axis=0)[0]
    shares = own / tally(tokens.text[:-1], of_text >= 0, len(tokens.is_open)).clip(1)[said]
    worth = np.full(size, np.inf)
    np.minimum.at(worth, cells, tally(owners, shares * ~tokens.is_open[said], len(starts)))
    worth = np.nan_to_num(worth, posinf=0).reshape(-1, PLACES)
    optional = tally(choices.labels, choices.lengths == 0, size).reshape(-1, PLACES)
    order = np.lexsort(
        (-tally(cells, uses[choices.lengths > 0], size).reshape(-1, PLACES), optional)
    )
    ahead = np.cumsum(np.take_along_axis(worth, order, axis=1), axis=1)
    ahead = np.take_along_axis(ahead, np.argsort(order, axis=1), axis=1) - worth
    has_open = tally(cells[owners] // PLACES, tokens.is_open[said], len(worth)) > 0
    return (ahead.round(6) <= 1) & (worth > 0) & (has_open & (worth.sum(axis=1) > 1))[:, None]
