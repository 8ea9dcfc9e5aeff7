"""A sentence's slots: those that were taught, and the phrases of slot classes beside them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, kernel
from ablstream.grammar.classes.segmentation import Columns
from ablstream.grammar.output.writing import Strings, codes_of, flatten, starts_of
from ablstream.grammar.understanding import Understanding
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import Tokenizer

NO_SLOT = -1
_LOST = -1


class Slots(NamedTuple):
    """In order. They never overlap."""

    sentences: Int32s
    starts: Int32s
    ends: Int32s
    classes: Int32s  # the number in the id of the class that has most of the slot's words
    names: Int32s  # an index into the parser's `slot_names`


def merge_slots(found: Understanding, name_of_class: Int32s) -> Slots:
    """A taught slot replaces the phrases that it overlaps. Wording has the name NO_SLOT."""
    phrases, taught = found.phrases, found.taught
    rows = np.empty((len(Slots._fields), len(phrases.starts) + len(taught.starts)), np.int32)
    count = _merge(phrases[:], taught[:], found.recalled, name_of_class, rows)
    return Slots._make(rows[:, :count])


@kernel
def _merge(phrases: Columns, taught: Columns, recalled: Bools, names: Int32s, rows: Int32s) -> int:
    phrase_offsets, starts, ends, classes = phrases
    taught_offsets, taught_starts, taught_ends, taught_names = taught
    row = 0
    for sentence in range(len(recalled)):
        slot, most_shared = taught_offsets[sentence], 0
        for phrase in range(phrase_offsets[sentence], phrase_offsets[sentence + 1]):
            start, end, name = starts[phrase], ends[phrase], names[classes[phrase]]
            while slot < taught_offsets[sentence + 1] and taught_starts[slot] < end:
                name = NO_SLOT
                shared = min(end, taught_ends[slot]) - max(start, taught_starts[slot])
                if shared > most_shared:
                    rows[3, row], most_shared = classes[phrase], shared
                if taught_ends[slot] > end:
                    break
                rows[1, row], rows[2, row] = taught_starts[slot], taught_ends[slot]
                rows[0, row], rows[4, row] = sentence, taught_names[slot]
                slot, row, most_shared = slot + 1, row + 1, 0
            if name != NO_SLOT and not recalled[sentence]:
                rows[0, row], rows[1, row], rows[2, row] = sentence, start, end
                rows[3, row], rows[4, row] = classes[phrase], name
                row += 1
    return row


def in_characters(
    slots: Slots, sentences: Sentences, texts: list[str], tokenizer: Tokenizer
) -> Slots:
    """The same slots, counting characters of `texts` instead of their words.

    Most words stand in the lower-cased text as they are, and a search finds them. Only a text
    with a masked or otherwise changed word has to be split again.
    """
    if not len(slots.names):
        return slots
    # İ is the one letter that becomes two in lower case.
    typed = codes_of("".join(texts).replace("İ", "i").lower()), starts_of(texts)
    words, places = flatten(sentences.words), np.empty((2, len(sentences.text)), np.int32)
    spans = np.empty((2, len(slots.names)), np.int32)
    starts, ends = spans[0], spans[1]
    if not _search(sentences.text, sentences.starts, words, typed, slots[:3], places, spans):
        locate = lru_cache(1)(tokenizer.locate)
        for row in (ends == _LOST).nonzero()[0].tolist():
            located = locate(texts[slots.sentences[row]])
            starts[row], ends[row] = located[slots.starts[row]][1], located[slots.ends[row] - 1][2]
    return Slots(slots.sentences, starts, ends, slots.classes, slots.names)


@kernel
def _search(
    text: Int32s,
    firsts: Int64s,
    words: Strings,
    texts: Strings,
    slots: tuple[Int32s, Int32s, Int32s],
    places: Int32s,
    spans: Int32s,
) -> bool:
    """Fill `spans`, with _LOST where a word of the text is missing. Returns whether none is."""
    (spellings, word_starts), (typed, typed_starts), (owners, starts, ends) = words, texts, slots
    sentence, is_whole, are_whole = -1, True, True
    for row in range(len(owners)):
        if owners[row] != sentence:
            sentence, is_whole = owners[row], True
            at, stop = typed_starts[sentence], typed_starts[sentence + 1]
            for place in range(firsts[sentence + 1] - firsts[sentence] - 1):
                word = text[firsts[sentence] + place]
                first, matched = word_starts[word], 0
                size = word_starts[word + 1] - first
                while matched < size and at + size <= stop:
                    if typed[at + matched] == spellings[first + matched]:
                        matched += 1
                    else:
                        at, matched = at + 1, 0
                is_whole &= matched == size
                places[0, place] = at - typed_starts[sentence]
                at += size
                places[1, place] = at - typed_starts[sentence]
        spans[0, row] = places[0, starts[row]]
        spans[1, row] = places[1, ends[row] - 1] if is_whole else _LOST
        are_whole &= is_whole
    return are_whole
