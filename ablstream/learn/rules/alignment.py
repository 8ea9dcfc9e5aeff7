"""Align an intent's utterances into columns, each a choice of phrases.

A rule starts as one column, its anchor: a phrase that many of the intent's utterances share. Each
round aligns those utterances with the columns so far, as edit distance aligns two sentences. What
stays unequal votes for a new choice or a new column. Only what enough utterances use in the same
place is kept, so no choice and no order rests on a rare utterance. Nothing depends on their order.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, group_starts, kernel, tally
from ablstream.learn.rules.anchors import Phrases, choose_anchors
from ablstream.learn.rules.tokens import Tokens
from ablstream.learn.rules.tuning import FAINT, MOST_PARTS, POWER, ROUNDS
from ablstream.learn.threads import side_by_side
from ablstream.text.privacy import CROWD, PUBLIC_UTTERANCES, voices_of
from ablstream.text.sentence_hash import hash_spans

PLACES = 2 * MOST_PARTS + 1  # place 2i + 1 is part i, and place 2i the gap before it


class Alignment(NamedTuple):
    """A member is an utterance that holds a rule's anchor. Members are sorted by rule."""

    anchors: Int64s  # [rule]: the part that holds it
    rules: Int64s  # [member]
    sentences: Int64s  # [member]
    phrases: Int32s  # [member, part]: the one that the part reads, or -1
    begins: Int32s  # [member, part]: its position, or -1
    ends: Int32s


def align(tokens: Tokens) -> Alignment:
    """A public utterance that was taught, or that is common, is also a rule by itself."""
    corpus, phrases = tokens.corpus, Phrases.find(tokens)
    choices, rules, sentences = choose_anchors(tokens, phrases)
    members, size = group_starts(rules, len(choices)), len(phrases.starts)
    sizes, anchors = np.diff(members), np.zeros_like(choices)
    owners, parts, counts = np.arange(len(choices)), anchors, sizes * 1.0  # of the choices

    # These rules come last, and their members are not aligned.
    floors = FAINT * tally(corpus.intents + 1, corpus.traffic, 1)[corpus.intents + 1]
    floors[len(corpus.sample) :] = 0
    whole = np.flatnonzero(corpus.public & (corpus.intents >= 0) & (corpus.traffic >= floors))
    hashes = hash_spans(tokens.text, tokens.starts[whole], np.diff(tokens.starts)[whole])
    alone = np.unique(hashes + corpus.intents[whole], return_inverse=True)[1]
    sentences, rules = np.append(sentences, whole), np.append(rules, len(anchors) + alone)

    firsts, lasts = tokens.starts[sentences], tokens.starts[sentences + 1] - 1
    voices = np.where(voices_of(corpus.sentences, sentences)[:, 1] == CROWD, PUBLIC_UTTERANCES, 1)
    begins, ends = np.full((2, len(rules), MOST_PARTS), -1, np.int32)
    votes = np.empty((len(rules), PLACES), np.int32)
    shapes = (size, MOST_PARTS), (size, PLACES), ((lasts - firsts).max(initial=0) + 1, PLACES)
    scratches = tuple(tuple(np.zeros(shape, np.int32) for shape in shapes) for _ in range(2))
    text, output = (phrases.spans, members, firsts, lasts, voices), (begins, ends, votes)
    for left in reversed(range(ROUNDS + 1)):
        # More tokens read, then fewer phrases, then commoner ones. The anchor must be read.
        worth = 64 * phrases.lengths[choices] - 16 + np.log2(counts)
        worth[parts == anchors[owners]] += 1 << 16
        rows = group_starts(owners, len(anchors)), parts, choices, worth.astype(np.int32)
        votes.fill(-1)
        side_by_side(partial(_align_all, text, rows, left > 0, output, scratches), range(2))
        if left:
            cast = np.flatnonzero(votes >= 0)
            keys = (rules[cast // PLACES] * PLACES + cast % PLACES) * size + votes.ravel()[cast]
            found = corpus.common(keys, sentences[cast // PLACES])
            kept = found.counts >= FAINT * sizes[found.keys // size // PLACES]
            part_of, anchors = _choose_parts(found.keys[kept] // size, found.counts[kept], anchors)
            kept[kept] = part_of >= 0
            cells, choices = np.divmod(found.keys[kept], size)
            owners, parts, counts = cells // PLACES, part_of[part_of >= 0], found.counts[kept]
    last = slice(members[-1], None)
    votes[last, 1], begins[last, 0], ends[last, 0] = 0, firsts[last], lasts[last]
    anchors = np.append(anchors, np.zeros(alone.max(initial=-1) + 1, np.int64))
    return Alignment(anchors, rules, sentences, votes[:, 1::2], begins, ends)


def _choose_parts(cells: Int64s, counts: Float64s, anchors: Int64s) -> tuple[Int64s, Int64s]:
    """The most used places of each rule become its parts. Gives each cell's, and each anchor's."""
    table = tally(cells, counts, len(anchors) * PLACES).reshape(-1, PLACES)
    each = np.arange(len(anchors))
    table[each, 2 * anchors + 1] = np.inf
    kept = (np.argsort(-table, kind="stable").argsort() < MOST_PARTS) & (table > 0)
    parts = np.where(kept, kept.cumsum(axis=1) - 1, -1)
    return parts.ravel()[cells], parts[each, 2 * anchors + 1]


@kernel
def _align_all(
    text: tuple, choices: tuple, voting: bool, output: tuple, scratches: tuple, half: int
) -> None:
    """`votes[member, place]` becomes the phrase that the member reads there, or would like to."""
    spans, members, firsts, lasts, voices = text
    offsets, parts, phrases, worth = choices
    begins, ends, votes = output
    gains, counts, best = scratches[half]
    for rule in range(half, len(members) - 1, 2):
        size = 0
        for row in range(offsets[rule], offsets[rule + 1]):
            gains[phrases[row], parts[row]] = worth[row]
            size = parts[row] + 1
        for m in range(members[rule], members[rule + 1]):
            _align(spans, firsts[m], lasts[m], gains, size, best, (begins[m], ends[m], votes[m]))
        # Count the unequal phrases, let each member vote for the best, and clear the counts.
        for step in range(3 * voting):
            for m in range(members[rule], members[rule + 1]):
                start, low = firsts[m], 0
                for part in range(size + 1):
                    if part == size or begins[m, part] >= 0:
                        end = lasts[m] if part == size else begins[m, part]
                        run = start, end, low, 2 * part + 1
                        _poll(spans, run, step, voices[m], counts, votes[m])
                        start, low = end if part == size else ends[m, part], 2 * part + 2
        for row in range(offsets[rule], offsets[rule + 1]):
            gains[phrases[row], parts[row]] = 0


@kernel
def _align(
    spans: Int32s, first: int, last: int, gains: Int32s, parts: int, best: Int32s, found: tuple
) -> None:
    """`best[i, p]` is the most that parts p and later gain from token i on. Gaps cost nothing."""
    count, (begins, ends, read) = last - first, found
    for part in range(parts + 1):
        best[count, part] = 0
    for i in range(count - 1, -1, -1):
        for part in range(parts + 1):
            best[i, part] = best[i + 1, part]
        for n in range(spans.shape[1]):
            phrase = spans[first + i, n]
            if phrase < 0:
                break
            for part in range(parts):
                if gains[phrase, part]:
                    gain = gains[phrase, part] + best[i + n + 1, part + 1]
                    best[i, part] = max(best[i, part], gain)
        for part in range(parts - 1, -1, -1):
            best[i, part] = max(best[i, part], best[i, part + 1])
    for part in range(len(begins)):
        begins[part] = ends[part] = -1
    i = part = 0
    while best[i, part]:
        length = 0
        for n in range(spans.shape[1]):
            phrase = spans[first + i, n]
            if phrase < 0:
                break
            gain = gains[phrase, part]
            if gain and gain + best[i + n + 1, part + 1] == best[i, part]:
                length, read[2 * part + 1] = n + 1, phrase
        if length:
            begins[part], ends[part] = first + i, first + i + length
            i, part = i + length, part + 1
        elif best[i, part] == best[i, part + 1]:
            part += 1
        else:
            i += 1


@kernel
def _poll(spans: Int32s, run: tuple, step: int, voices: int, counts: Int32s, votes: Int32s) -> None:
    """The tokens from `start` to `end` are unequal, and could go in the places `low` to `high`."""
    start, end, low, high = run
    top, choice, where = 0.0, -1, 0
    for position in range(start, end):
        for n in range(min(spans.shape[1], end - position)):
            phrase = spans[position, n]
            if phrase < 0:
                break
            if start < position < end - n - 1:  # a choice must touch what is equal, or an end
                continue
            for place in range(low, high):
                if step != 1:
                    counts[phrase, place] = 0 if step else counts[phrase, place] + voices
                elif counts[phrase, place] >= PUBLIC_UTTERANCES:
                    score = counts[phrase, place] ** POWER * (n + 1)
                    if score > top:
                        top, choice, where = score, phrase, place
    if choice >= 0:
        votes[where] = choice
