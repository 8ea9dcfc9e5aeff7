"""Give the slots that were found their values, and take affixes off them."""

from bisect import bisect_right
from datetime import datetime
from functools import partial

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
        self.names = [name or "" for name in names]
        self._index = index = values.index
        self._affixes = affixes = Affixes(tagger.affixes if tagger else ())
        knows = tagger.knows if tagger else ().__contains__
        self._spell = remembered(partial(index.spell, affixes.stem, knows))
        # A word that it knows is no slip, and is not mended.
        self.knows = remembered(lambda word: knows(word) or fold(word) in index.words)
        self._wording = frozenset(tagger.wording if tagger else ())
        owners = list(map(values.owner, self.names))
        self.types = list(map(values.types.get, owners))
        self.catalogues = np.array([self._index.numbers.get(each, -1) for each in owners], np.int32)
        self._matter = {
            number
            for number, name in enumerate(self.names)
            if owners[number] in values.slots or entity_of(name) in affixes.sizes
        }

    def is_wording(self, word: str) -> bool:
        return hash_word(word) in self._wording

    def find(self, sentences: Sentences) -> Int32s:
        if not self._index.numbers:
            return NO_MATCHES
        return self._index.find(sentences.text, list(map(self._spell, sentences.words)))

    def entries(self, matches: Int32s) -> Entries:
        """A slip that could be either of two values is neither."""
        found: Entries = {}
        for stop, length, catalogue, way in matches.tolist():
            key, value = (stop, length, catalogue), self._index.meanings[way]
            found[key] = value if found.get(key, value) == value else None
        return found

    def wanted(self, slots: Slots, sentences: Sentences) -> Wanted:
        """Those that may have a value or an affix. `slots` still count words."""
        names = slots.names.tolist() if self._matter else ()
        if not (rows := [row for row, name in enumerate(names) if name in self._matter]):
            return []
        offsets, starts, ends, bases = (each.tolist() for each in (*slots[:3], sentences.starts))
        owners = [bisect_right(offsets, row) - 1 for row in rows]
        return [
            (row, own, names[row], bases[own] + starts[row], bases[own] + ends[row])
            for row, own in zip(rows, owners, strict=True)
        ]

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
