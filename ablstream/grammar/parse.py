"""Analyse utterances with a snapshot's grammar and its bracket model."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ablstream.arrays import Bools, Int64s
from ablstream.grammar.analysis import Analysis, LabelledSpan, Slot
from ablstream.grammar.bracket_labels import label_brackets, label_of, type_of
from ablstream.grammar.model import Grammar
from ablstream.grammar.segment import Segmentation, Segmenter
from ablstream.select.context import ContextModel
from ablstream.text.admission import admit
from ablstream.text.batch import Batch
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import Tokenizer


class Parser:
    """Gives one analysis for each text, in order. Threads may share a parser."""

    def __init__(self, tokenizer: Tokenizer, grammar: Grammar, context: ContextModel) -> None:
        self._tokenizer, self._context = tokenizer, context
        self.segmenter = Segmenter(grammar)
        labels = self.segmenter.labels
        classes = [grammar.classes.get(label) for label in labels]
        self._types = np.array([type_of(label) for label in labels], np.int32)
        self._is_slot = np.array([bool(each and each.slot) for each in classes], bool)
        self._names = [each.name if each else None for each in classes]

    def parse(self, texts: Iterable[str]) -> list[Analysis]:
        if isinstance(texts, str):
            raise TypeError("parse takes a list of utterances, not one string")
        return self.parse_batch(Batch(list(texts)))

    def parse_batch(self, batch: Batch) -> list[Analysis]:
        sentences, rejections = admit(batch, self._tokenizer)
        phrases = self.segmenter.segment(sentences)
        types, is_slot = self._types[phrases.classes], self._is_slot[phrases.classes]
        spans = self._context.brackets(sentences)
        tokens = list(sentences)
        analyses = list(
            map(
                Analysis,
                tokens,
                _labelled(*label_brackets(sentences, spans, phrases, types, is_slot)),
                _labelled(phrases.offsets, phrases.starts, phrases.ends, types),
                self.segmenter.accepts(sentences).tolist(),
                self._slots(batch.texts, tokens, sentences, phrases, is_slot),
            )
        )
        for rejection in rejections:
            analyses[rejection.record].error = f"{rejection.reason}: {rejection.detail}"
        return analyses

    def _slots(
        self,
        texts: list[str],
        tokens: list[list[str]],
        sentences: Sentences,
        phrases: Segmentation,
        is_slot: Bools,
    ) -> list[list[Slot]]:
        rows = np.flatnonzero(is_slot)
        owners = np.searchsorted(phrases.offsets, rows, "right") - 1
        starts, ends = phrases.starts[rows], phrases.ends[rows]
        # Where a text is just its tokens and single spaces, their lengths give the offsets.
        widths = np.fromiter(map(len, sentences.words), np.int64)[sentences.text] + 1
        places, firsts = np.cumsum(widths) - widths, sentences.starts[owners]
        begins, stops = (places[firsts + word] - places[firsts] for word in (starts, ends))

        labels, names = self.segmenter.labels, self._names
        slots: list[list[Slot]] = [[] for _ in texts]
        current, text, located = -1, "", None
        columns = (owners, phrases.classes[rows], starts, ends - 1, begins, stops - 1)
        for owner, kind, first, last, begin, stop in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            if owner != current:
                current, text = owner, texts[owner]
                located = None if text == " ".join(tokens[owner]) else self._tokenizer.locate(text)
            if located:
                begin, stop = located[first][1], located[last][2]
            slots[owner].append(Slot(labels[kind], names[kind], text[begin:stop], begin, stop))
        return slots


def _labelled(
    offsets: Int64s, starts: NDArray[Any], ends: NDArray[Any], types: NDArray[Any]
) -> list[list[LabelledSpan]]:
    spans = list(zip(starts.tolist(), ends.tolist(), map(label_of, types.tolist()), strict=True))
    return [spans[first:stop] for first, stop in pairwise(offsets.tolist())]
