"""A grammar's members as a phrase table, for the kernels that read sentences."""

from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, ranges
from ablstream.grammar.model import Grammar
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.sentences import numbering


@dataclass(frozen=True, eq=False)
class MemberTable:
    """Members are sorted by row. Classes are numbered from 1 in the grammar's order."""

    numbers: dict[str, int]  # the known words
    table: PhraseTable
    phrases: list[str]
    rows: Int64s
    classes: Int32s
    uses: Float64s
    text: Int32s  # the members' words, one member after another
    lengths: Int64s

    @classmethod
    def from_grammar(cls, grammar: Grammar) -> Self:
        entries = [entry.members for entry in grammar.classes.values()]
        phrases = list(chain.from_iterable(entries))
        numbers = numbering()
        words = " ".join(phrases).split(" ") if phrases else []
        text = np.fromiter(map(numbers.__getitem__, words), np.int32)
        lengths = np.array([phrase.count(" ") + 1 for phrase in phrases], np.int64)
        starts = np.cumsum(lengths) - lengths

        size = len(numbers)
        prefixes, lasts = [np.full(size, ABSENT)], [np.arange(size)]
        rows, taken = text[starts].astype(np.int64), size
        for offset in range(1, lengths.max(initial=0)):
            longer = lengths > offset
            keys = rows[longer] * size + text[starts[longer] + offset]
            keys, inverse = np.unique(keys, return_inverse=True)
            prefixes.append(keys // size)
            lasts.append(keys % size)
            rows[longer], taken = taken + inverse, taken + len(keys)

        order = np.argsort(rows, kind="stable")
        classes = np.repeat(np.arange(1, len(entries) + 1), list(map(len, entries)))
        uses = np.fromiter(chain.from_iterable(members.values() for members in entries), float)
        return cls(
            dict(numbers),
            PhraseTable(
                np.concatenate(prefixes, dtype=np.int32), np.concatenate(lasts, dtype=np.int32)
            ),
            [phrases[index] for index in order.tolist()],
            rows[order],
            classes[order].astype(np.int32),
            uses[order],
            text[ranges(starts[order], lengths[order])],
            lengths[order],
        )
