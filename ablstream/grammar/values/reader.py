"""Give the slots that were found their values, and take affixes off them."""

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

    def read(
        self,
        slots: Slots,
        placed: Slots,
        sentences: Sentences,
        texts: list[str],
        matches: Int32s,
        now: datetime | None,
    ) -> list[typed.Value]:
        """`slots` count words. `placed` count characters, and lose their affixes in place."""
        values: list[typed.Value] = [None] * len(slots.names)
        if not self._matter or self._matter.isdisjoint(slots.names.tolist()):
            return values
        entries, catalogues = self.entries(matches), self.catalogues.tolist()
        bases, columns = sentences.starts.tolist(), [column.tolist() for column in slots]
        for row, (sentence, start, end, _, name) in enumerate(zip(*columns, strict=True)):
            if name not in self._matter:
                continue
            first, stop, text = bases[sentence] + start, bases[sentence] + end, texts[sentence]
            key = stop, end - start, catalogues[name]
            sides = ((1, first, placed.starts), (-1, stop - 1, placed.ends))
            for side, place, ends in sides if self._affixes.sizes else ():
                word = sentences.words[sentences.text[place]]
                if not (key in entries and fold(word) in self._index.words):
                    said = text[placed.starts[row] : placed.ends[row]].split()[min(side, 0)]
                    ends[row] += side * self._affixes.size(self.names[name], said, side)
            values[row] = entries.get(key)
            if values[row] is None and (kind := self.types[name]):
                said = text[placed.starts[row] : placed.ends[row]]
                values[row] = typed.read(said, kind[0], kind[1], now)
        return values
