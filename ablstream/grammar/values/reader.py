"""Give the slots that were found their values, and take affixes off them."""

from datetime import datetime

import numpy as np

from ablstream.arrays import Int32s
from ablstream.grammar.hashing import hash_word, remembered
from ablstream.grammar.model import entity_of
from ablstream.grammar.slots.merging import Slots
from ablstream.grammar.slots.tagger import Tagger
from ablstream.grammar.values import typed
from ablstream.grammar.values.affixes import Affixes
from ablstream.grammar.values.catalogues import NO_MATCHES
from ablstream.grammar.values.model import Values
from ablstream.text.sentences import Sentences
from ablstream.text.spelling import fold

Entries = dict[tuple[int, int, int], str | None]  # by a match's stop, length and catalogue
Wanted = list[tuple[int, int, int, int, int]]  # a slot's row, sentence, name, first word and stop


class ValueReader:
    """Its lists are by the parser's slot names, of which the tagger's come first."""

    def __init__(self, values: Values, names: list[str | None], tagger: Tagger | None) -> None:
        self.names, self._index = [name or "" for name in names], values.index
        self._affixes = affixes = Affixes(tagger.affixes if tagger else ())
        self._stem = remembered(affixes.stem)
        self._knows = remembered(tagger.knows if tagger else lambda _: False)
        self._wording = frozenset(tagger.wording if tagger else ())
        owners = list(map(values.owner, self.names))
        self.types = list(map(values.types.get, owners))
        self.catalogues = np.array([self._index.numbers.get(each, -1) for each in owners], np.int32)
        has_affixes = [entity_of(name) in affixes.sizes for name in self.names]
        self._matters = np.isin(owners, values.slots) | np.array(has_affixes, bool)
        self._is_idle = not self._matters.any()

    def knows(self, word: str) -> bool:
        """Such a word is no slip, and is not mended."""
        return self._knows(word) or fold(word) in self._index.words

    def is_wording(self, word: str) -> bool:
        return hash_word(word) in self._wording

    def find(self, sentences: Sentences) -> Int32s:
        if not self._index.numbers:
            return NO_MATCHES
        return self._index.find(sentences, self._stem, self._knows)

    def entries(self, matches: Int32s) -> Entries:
        """A slip that could be either of two values is neither."""
        found: Entries = {}
        for stop, length, catalogue, way in matches.tolist():
            key, value = (stop, length, catalogue), self._index.meanings[way]
            found[key] = value if found.get(key, value) == value else None
        return found

    def wanted(self, slots: Slots, sentences: Sentences) -> Wanted:
        """Those that may have a value or an affix. `slots` still count words."""
        if self._is_idle or not len(rows := self._matters[slots.names].nonzero()[0]):
            return []
        owners = slots.offsets.searchsorted(rows, "right") - 1
        bases = sentences.starts[owners]
        columns = (
            rows,
            owners,
            slots.names[rows],
            bases + slots.starts[rows],
            bases + slots.ends[rows],
        )
        return list(zip(*(column.tolist() for column in columns), strict=True))

    def read(
        self,
        wanted: Wanted,
        slots: Slots,
        sentences: Sentences,
        texts: list[str],
        matches: Int32s,
        now: datetime | None,
    ) -> dict[int, typed.Value]:
        """By the slots' rows. `slots` now count characters, and are changed in place."""
        entries, catalogues = self.entries(matches), self.catalogues.tolist()
        values: dict[int, typed.Value] = {}
        for row, sentence, name, first, stop in wanted:
            key, text = (stop, stop - first, catalogues[name]), texts[sentence]
            for side, place, ends in ((1, first, slots.starts), (-1, stop - 1, slots.ends)):
                if not self._affixes.sizes:
                    break
                if not (
                    key in entries
                    and fold(sentences.words[sentences.text[place]]) in self._index.words
                ):
                    said = text[slots.starts[row] : slots.ends[row]].split()[min(side, 0)]
                    ends[row] += side * self._affixes.size(self.names[name], said, side)
            values[row] = entries.get(key)
            if values[row] is None and (kind := self.types[name]):
                values[row] = typed.read(text[slots.starts[row] : slots.ends[row]], *kind, now)
        return values
