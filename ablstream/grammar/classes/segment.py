"""Cut sentences into the phrases of a grammar's classes."""

from collections.abc import KeysView
from functools import cached_property
from itertools import repeat
from typing import TYPE_CHECKING

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, aligned, group_starts, tally
from ablstream.grammar.classes.class_bigrams import BLOCK
from ablstream.grammar.classes.member_table import MemberTable
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.classes.segmenter_format import Statistics, load_statistics
from ablstream.grammar.model import UNCLASSED, Grammar
from ablstream.text.sentences import Sentences
from ablstream.text.word_shapes import SHAPELESS, shape_of

if TYPE_CHECKING:
    from ablstream.grammar.classes.semi_markov import Weights

_UNLEARNED = (SHAPELESS, 0)  # the class and uses of a word that only a person put there
_PINNED = 25.0  # nats in favour of reading a pinned phrase whole


class Segmenter:
    """Safe to share between threads. It is prepared when it is first used."""

    def __init__(self, grammar: Grammar) -> None:
        self.labels = [UNCLASSED, *grammar.classes]
        self._grammar = grammar

    @property
    def known_words(self) -> KeysView[str]:
        """Those of the members."""
        return self._members.numbers.keys()

    def segment(self, sentences: Sentences) -> Segmentation:
        """The likeliest phrases. A phrase may be new to its class."""
        number, (shapes, longest, weights) = self._members.numbers.get, self._model
        # A word that is in no member gets minus the word class of its shape.
        words = [number(w) or -shapes.get(shape_of(w), SHAPELESS) for w in sentences.words]
        return weights.segment(longest, np.array(words, np.int32), sentences)

    @cached_property
    def _members(self) -> MemberTable:
        return MemberTable.from_grammar(self._grammar)

    @cached_property
    def _model(self) -> tuple[dict[str, int], int, "Weights"]:
        from ablstream.grammar.classes.semi_markov import Weights  # it imports Numba

        members, statistics = self._members, load_statistics(self._grammar)
        own = {label: index for index, label in enumerate(["", *self._grammar.classes])}
        learned = np.array([own.get(label, -1) for label in statistics.labels])
        numbers, spelling = _spelling_first(learned, statistics.bigrams.novelty, len(own))
        size = len(own) + -len(own) % BLOCK
        bigrams = statistics.bigrams.renumbered(np.append(numbers, -1)[learned], size)
        ids = np.zeros(size, np.int32)
        ids[numbers] = [int(label[1:]) for label in self.labels]

        classes = numbers[members.classes]
        word_classes, surprise = _surprise(members, statistics)
        counts = map(statistics.utterances.get, members.phrases, members.uses.tolist())
        uses = np.fromiter(counts, float).clip(1)
        shares = uses / tally(classes, uses, size)[classes]
        weights = Weights(
            aligned(bigrams.follow_chances()),
            aligned(bigrams.spelling_chances(spelling)),
            word_classes,
            members.table.trie,
            group_starts(members.rows, len(members.table)),
            classes.astype(np.int32),
            shares * (1 - bigrams.novelty)[classes] * np.exp(surprise.clip(0, 99)),
            ids,
        )
        return statistics.shapes, len(members.table.levels), weights


def _spelling_first(learned: Int64s, novelty: Float64s, size: int) -> tuple[Int64s, int]:
    """Numbers for the classes, and how many of the first are taken to spell."""
    spells = np.zeros(size, bool)
    spells[learned[(learned >= 0) & (novelty > 0)]] = spells[0] = True
    count = int(spells.sum())
    return np.argsort(~spells, kind="stable").argsort(), count + -count % BLOCK


def _surprise(members: MemberTable, statistics: Statistics) -> tuple[Int32s, Float64s]:
    """Each word's class, and minus the log chance of each member's words given their classes."""
    traits = list(map(statistics.words.get, members.numbers, repeat(_UNLEARNED)))
    word_classes, uses = np.array(traits, np.int64).T
    of_word = np.log(statistics.bigrams.word_class_uses[word_classes].clip(1) / uses.clip(1))
    owners = np.repeat(np.arange(len(members.rows)), members.lengths)
    pinned = np.fromiter(map(set(statistics.pinned).__contains__, members.phrases), bool)
    surprise = tally(owners, of_word[members.text], len(members.rows)) + _PINNED * pinned
    return word_classes.astype(np.int32), surprise
