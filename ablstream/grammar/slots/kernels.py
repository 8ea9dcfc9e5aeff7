"""The best slots of a sentence: a CRF with no transitions between slots.

A slot's score is that of its first word as a START, of every word as INSIDE, and of its last word
as an END. Other words score 0. So a word costs time in proportion to the number of slot names,
where a chain of BIO tags costs the square. A whole entry of a slot's catalogue scores more, and
must still outweigh what the answers say of its words and their neighbours.

Labels count from 1; column 0 scores every label alike.
"""

from typing import Any

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, fast_kernel, find_sorted, kernel
from ablstream.brackets.vectors import full, load, store
from ablstream.grammar.slots.features import (
    END,
    FIRST_OF_PART,
    INSIDE,
    LANES,
    START,
    TEMPLATES,
    WORD,
    Text,
    find_features,
)
from ablstream.grammar.values.catalogues import CATALOGUE, LENGTH, STOP

_OWN_WORD = TEMPLATES.tolist().index([INSIDE, WORD, 0])


@kernel
def score_word(features: Int32s, rows: Int32s, weights: Float32s, scores: Float32s) -> None:
    """Fill `scores[part, label]`. Each feature is replaced by where its weights are.

    `rows[feature]` is its row of `weights`. Row 0 is empty, and `rows` ends with a 0.
    """
    vectors, last = weights.shape[1] // LANES, np.uint64(len(rows) - 1)
    for template in range(len(TEMPLATES)):
        features[template] = rows[min(np.uint64(features[template]), last)] * vectors
    for part in range(3):
        shared = np.float32(0)
        for vector in range(vectors):
            total = full(LANES, shared)
            for template in range(FIRST_OF_PART[part], FIRST_OF_PART[part + 1]):
                total += load(weights, features[template] + vector, LANES)
            if vector == 0:
                store(scores, part * vectors, total)
                shared = scores[part, 0]
                total += shared
            store(scores, part * vectors + vector, total)


@fast_kernel
def best_slots(
    text_arrays: Any,
    model: tuple[Int32s, Float32s, int, Int64s, Int64s, Int64s, Int32s],
    evidence: tuple[Int64s, Int32s, Int32s, float],
    room: tuple[Int32s, Int32s, Float32s, Int32s],
    offsets: Int64s,
    slots: Int32s,
    is_taught: Bools,
) -> int:
    """Fill `offsets` and `slots[start | end | name, slot]`, by recall or else by Viterbi.

    `evidence` is the sentences' hashes, the catalogues' matches, each name's catalogue, and what
    a word of an entry adds, unless the answers say that it is wording. Returns the count of slots.
    """
    rows, weights, labels, taught_hashes, firsts, stops, taught_slots = model
    text, (hashes, matches, catalogues, listed) = Text(*text_arrays), evidence
    attributes, features, scores, opened = room
    leanings, openings = scores[5], scores[6:]  # the first is given: each label's head start
    inside, match = scores[4], 0  # the sum over the words so far
    best, count = scores[3], 0  # of the words so far, with a slot of each label still open
    for sentence in range(len(offsets) - 1):
        known = find_sorted(taught_hashes, 0, len(taught_hashes), hashes[sentence])
        length = text.starts[sentence + 1] - text.starts[sentence] - 1
        is_taught[sentence] = known >= 0
        if known >= 0:
            for slot in range(firsts[known], stops[known]):
                if taught_slots[slot, 1] <= length:
                    for column in range(3):
                        slots[column, count] = taught_slots[slot, column]
                    count += 1
        else:
            find_features(text, sentence, attributes, features)
            closed, first = np.float32(0), text.starts[sentence]
            while match < len(matches) and matches[match, STOP] <= first:
                match += 1
            has_entry = match < len(matches) and matches[match, STOP] <= first + length
            for at in range(length):
                score_word(features[at], rows, weights, scores)
                for label in range(weights.shape[1]):
                    fresh = closed + scores[START, label] + leanings[label]
                    opens = (at == 0) | (fresh > best[label])
                    opened[label] = at if opens else opened[label]
                    best[label] = (fresh if opens else best[label]) + scores[INSIDE, label]
                for label in range(weights.shape[1] * has_entry):
                    before = inside[label] if at else 0
                    openings[at, label] = closed + scores[START, label] + leanings[label] - before
                    inside[label] = before + scores[INSIDE, label]
                chosen = 0
                for label in range(1, labels + 1):
                    if best[label] + scores[END, label] > closed:
                        closed, chosen = best[label] + scores[END, label], label
                start = opened[chosen]
                while match < len(matches) and matches[match, STOP] == first + at + 1:
                    entry, match = matches[match], match + 1
                    since = at + 1 - entry[LENGTH]
                    for label in range(1, labels + 1):
                        if catalogues[label - 1] != entry[CATALOGUE]:
                            continue
                        total = openings[since, label] + inside[label] + scores[END, label]
                        for word in range(since, at + 1):
                            own = weights[features[word, _OWN_WORD] // (len(best) // LANES)]
                            total += np.float32(listed * (own[0] + own[label] >= 0))
                        if total > closed:
                            closed, chosen, start = total, label, since
                # The word's features are spent, so their room holds the back pointer.
                features[at, 0], features[at, 1] = chosen, start
            count = _trace_back(features, length, slots, count)
        offsets[sentence + 1] = count
    return count


@kernel
def _trace_back(pointers: Int32s, length: int, slots: Int32s, count: int) -> int:
    first, end = count, length
    while end > 0:
        label, start = pointers[end - 1, 0], pointers[end - 1, 1]
        if label:
            slots[0, count], slots[1, count], slots[2, count] = start, end, label - 1
            count += 1
        end = start if label else end - 1
    for step in range((count - first) // 2):
        left, right = first + step, count - 1 - step
        for column in range(3):
            slots[column, left], slots[column, right] = slots[column, right], slots[column, left]
    return count
