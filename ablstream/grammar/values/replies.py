"""Tell a reply, which fills the slot that was asked for, from a new request."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

import numpy as np

from ablstream.arrays import Int32s
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.model import entity_of
from ablstream.grammar.understanding import CUE_WORDS, NO_INTENT, Understanding, Verdicts
from ablstream.grammar.values import typed
from ablstream.grammar.values.reader import Entries, ValueReader
from ablstream.text.sentences import Sentences
from ablstream.text.tokenizer import join_words

_Spans = list[tuple[int, int, int]]


class Question:
    """The slot that a dialog asked for, as an index into the parser's slot names."""

    def __init__(self, slot: int, values: ValueReader, now: datetime | None) -> None:
        self.slot, self._values, self._now = slot, values, now

    def answered(
        self,
        found: Understanding,
        hoped: Segmentation,
        sentences: Sentences,
        texts: list[str],
        matches: Int32s,
        judge: Callable[[Sentences], Verdicts],
    ) -> Understanding:
        """`hoped` are the slots by a tagger that leans to this one. A reply has no intent.

        An accepted utterance stays a request if it was taught as one, or if its other words are.
        """
        entries, verdicts = self._values.entries(matches), found.verdicts
        filled, rests = dict[int, _Spans](), dict[int, list[str]]()
        for row, words in enumerate(sentences):
            is_entry = partial(self._is_entry, entries, sentences.starts[row])
            plain, leaning = _spans(found.taught, row), self._joined(_spans(hoped, row), is_entry)
            is_accepted = verdicts.accepted[row]
            if is_entry(0, len(words)) or self._reads(texts[row].strip(" .!?")):
                filled[row] = [(0, len(words), self.slot)]
            elif is_accepted and verdicts.confidence[row] == 1 and not plain:
                continue
            elif spans := self._fill(words, leaning, plain, is_accepted):
                inside = {at for start, end, _ in spans for at in range(start, end)}
                rest = [word for at, word in enumerate(words) if at not in inside]
                if not is_accepted or len(rest) <= CUE_WORDS:
                    filled[row] = spans
                    rests |= {row: rest} if is_accepted else {}
        replies = set(filled)
        alone = judge(Sentences.from_words(rests.values())) if rests else verdicts
        for place, row in enumerate(rests):
            if alone.accepted[place] and alone.intents[place] == verdicts.intents[row]:
                replies.remove(row)
                if not self._values.types[self.slot]:
                    del filled[row]

        rows = list(replies)
        verdicts.intents[rows] = verdicts.alternatives[rows] = NO_INTENT
        verdicts.accepted[rows], found.recalled[list(filled)] = False, True
        slots = [filled.get(row) or _spans(found.taught, row) for row in range(len(sentences))]
        columns = np.array([s for own in slots for s in own], np.int32).reshape(-1, 3).T.copy()
        return found._replace(taught=Segmentation(np.cumsum([0, *map(len, slots)]), *columns))

    def _fill(self, words: list[str], leaning: _Spans, plain: _Spans, is_accepted: bool) -> _Spans:
        """The utterance's slots if this is among them, and otherwise none."""
        values, whole = self._values, [(0, len(words), self.slot)]
        is_typed, named = values.types[self.slot], {span[:2]: span[2] for span in plain}
        is_bare = words and not (is_typed or is_accepted or any(map(values.is_wording, words)))
        if self._is_other_role(plain, len(words)) or (
            is_bare and not any(map(values.knows, words))
        ):
            return whole
        for start, end, _ in (span for span in leaning if span[2] == self.slot):
            own, name = words[start:end], named.get((start, end))
            if is_typed:
                fits = self._reads(join_words(own))
            elif (
                is_accepted
            ):  # a request's words, or its cue for another slot, outweigh the question
                fits = not any(map(values.is_wording, own)) and (name is None or own == words)
            else:
                fits = not all(map(values.is_wording, own))
            if fits or name == self.slot:
                return leaning
        return whole if is_bare and not any(values.types[name] for *_, name in plain) else []

    def _reads(self, text: str) -> bool:
        kind = self._values.types[self.slot]
        return kind is not None and typed.read(text, *kind, self._now) is not None

    def _is_entry(self, entries: Entries, base: int, start: int, end: int) -> bool:
        return (base + end, end - start, self._values.catalogues[self.slot]) in entries

    def _is_other_role(self, spans: _Spans, size: int) -> bool:
        """A value alone has no cue, so the question gives its role."""
        names = self._values.names
        found = [(start, end, entity_of(names[name])) for start, end, name in spans]
        return found == [(0, size, entity_of(names[self.slot]))]

    def _joined(self, spans: _Spans, is_entry: Callable[[int, int], bool]) -> _Spans:
        """The tagger gains by each piece of the slot, and so may cut one value into several."""
        joined: _Spans = []
        for start, end, name in spans:
            if joined and joined[-1][1:] == (start, name) and name == self.slot:
                first = joined[-1][0]
                if is_entry(first, end) or not is_entry(first, start):
                    start = joined.pop()[0]
            joined.append((start, end, name))
        return joined


def _spans(slots: Segmentation, row: int) -> _Spans:
    own = slice(slots.offsets[row], slots.offsets[row + 1])
    return list(zip(*(column[own].tolist() for column in slots[1:]), strict=True))
