"""Label brackets so that those which substitute for each other share a label.

A bracket that is one phrase has that phrase's class, such as x17. Any other is named after the
classes that it begins and ends with, such as y204. Class ids are stable, so these labels are too.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s
from ablstream.grammar.analysis import SENTENCE_LABEL
from ablstream.grammar.segment import Segmentation
from ablstream.select.context import Spans
from ablstream.text.sentences import Sentences

_Y_LABELS = 10**9  # so that every type fits 32 bits


class Brackets(NamedTuple):
    """Sentence i has the rows `offsets[i] : offsets[i + 1]`, outer brackets first."""

    offsets: Int64s
    starts: Int64s
    ends: Int64s
    types: Int64s


def type_of(label: str) -> int:
    """A label as a number: 0 for the sentence, odd for a class and even for any other."""
    return 0 if label == SENTENCE_LABEL else 2 * int(label[1:]) + (1 if label[0] == "x" else 2)


@lru_cache(1 << 16)
def label_of(number: int) -> str:
    return f"{'yx'[number % 2]}{(number - 1) // 2}" if number else SENTENCE_LABEL


def label_brackets(
    sentences: Sentences, spans: Spans, phrases: Segmentation, class_types: Int32s, slots: Bools
) -> Brackets:
    """Label `spans`, and add each whole sentence and each one-word slot.

    `class_types` and `slots` have an entry for each phrase.
    """
    firsts, lengths = sentences.starts[:-1], sentences.lengths
    owners = np.repeat(np.arange(len(sentences)), np.diff(phrases.offsets))
    phrase_starts, sizes = firsts[owners] + phrases.starts, phrases.ends - phrases.starts
    opening, closing = (
        np.searchsorted(phrase_starts, firsts[spans.sentence] + word, "right") - 1
        for word in (spans.start, spans.end - 1)
    )
    first, last = (class_types[phrase].astype(np.int64) // 2 for phrase in (opening, closing))
    paired = ((first + last) * (first + last + 1) // 2 + last) % _Y_LABELS  # Cantor's pairing
    is_phrase = (opening == closing) & (sizes[opening] == spans.end - spans.start)
    span_types = np.where(is_phrase, class_types[opening], 2 * paired + 2)

    whole = np.flatnonzero(lengths)
    single = np.flatnonzero(slots & (sizes == 1) & (lengths[owners] > 1))
    sentence = np.concatenate((whole, spans.sentence, owners[single]))
    starts = np.concatenate((0 * whole, spans.start, phrases.starts[single]))
    ends = np.concatenate((lengths[whole], spans.end, phrases.ends[single]))
    types = np.concatenate((0 * whole, span_types, class_types[single]))
    # Of brackets that start together, the outer ones are already first.
    order = np.argsort(firsts[sentence] + starts, kind="stable")
    offsets = np.searchsorted(sentence[order], np.arange(len(sentences) + 1))
    return Brackets(offsets, starts[order], ends[order], types[order])
