"""Cut sentences into the phrases of a grammar's classes."""

from collections.abc import Iterable, KeysView
from functools import cached_property
from itertools import chain, repeat
from typing import TYPE_CHECKING

import numpy as np

from ablstream.arrays import Float64s, Int32s, Int64s, aligned, group_starts, grouped, tally
from ablstream.grammar.classes.class_bigrams import BLOCK
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.classes.segmenter_format import Statistics, load_statistics
from ablstream.grammar.model import UNCLASSED, Grammar
from ablstream.text.phrase_table import ABSENT, PhraseTable
from ablstream.text.sentences import Sentences, numbering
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
        return self._numbered[0].keys()

    def segment(self, sentences: Sentences) -> Segmentation:
        """The likeliest phrases. A phrase may be new to its class."""
        number, (shapes, longest, weights) = self._numbered[0].get, self._model
        # A word that is in no member gets minus the word class of its shape.
        words = [number(w) or -shapes.get(shape_of(w), SHAPELESS) for w in sentences.words]
        return weights.segment(longest, np.array(words, np.int32), sentences)

    @cached_property
    def _phrases(self) -> list[str]:
        return [phrase for entry in self._grammar.classes.values() for phrase in entry.members]

    @cached_property
    def _numbered(self) -> tuple[dict[str, int], Int32s]:
        """The members' words with their numbers, and the members one after another in those."""
        numbers, words = numbering(), " ".join(self._phrases).split()
        text = np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))
        return dict(numbers), text

    @cached_property
    def _model(self) -> tuple[dict[str, int], int, "Weights"]:
        from ablstream.grammar.classes.semi_markov import Weights  # it imports Numba

        statistics, phrases = load_statistics(self._grammar), self._phrases
        own = {label: index for index, label in enumerate(["", *self._grammar.classes])}
        learned = np.array([own.get(label, -1) for label in statistics.labels])
        numbers, spelling = _spelling_first(learned, statistics.bigrams.novelty, len(own))
        size = len(own) + -len(own) % BLOCK
        bigrams = statistics.bigrams.renumbered(np.append(numbers, -1)[learned], size)
        ids = np.zeros(size, np.int32)
        ids[numbers] = [int(label[1:]) for label in self.labels]

        words, text = self._numbered
        lengths = np.array([phrase.count(" ") + 1 for phrase in phrases], np.int64)
        table, rows = _table_of(text, lengths, len(words))
        word_classes, of_word = _surprise(words, statistics)
        surprise = tally(np.arange(len(rows)).repeat(lengths), of_word[text], len(rows))
        surprise += _PINNED * np.fromiter(map(set(statistics.pinned).__contains__, phrases), bool)

        members = [entry.members for entry in self._grammar.classes.values()]
        classes = numbers[1:].repeat(np.array(list(map(len, members)), int))
        counts = map(statistics.utterances.get, phrases, chain(*(m.values() for m in members)))
        uses = np.fromiter(counts, float).clip(1)
        shares = uses / tally(classes, uses, size)[classes] * (1 - bigrams.novelty)[classes]
        order = np.argsort(rows, kind="stable")
        weights = Weights(
            aligned(bigrams.follow_chances()),
            aligned(bigrams.spelling_chances(spelling)),
            word_classes,
            table.trie,
            group_starts(rows[order], len(table)),
            classes[order].astype(np.int32),
            (shares * np.exp(surprise.clip(0, 99)))[order],
            ids,
        )
        return statistics.shapes, len(table.levels), weights


def _table_of(text: Int32s, lengths: Int64s, words: int) -> tuple[PhraseTable, Int64s]:
    """Of phrases whose words follow each other in `text`. Also each one's row."""
    prefixes, lasts = [np.full(words, ABSENT)], [np.arange(words)]
    starts = np.cumsum(lengths) - lengths
    rows, taken = text[starts].astype(np.int64), words
    for offset in range(1, lengths.max(initial=0)):
        longer = lengths > offset
        keys, inverse = grouped(rows[longer] * words + text[starts[longer] + offset])
        prefixes.append(keys // words)
        lasts.append(keys % words)
        rows[longer], taken = taken + inverse, taken + len(keys)
    return PhraseTable(*(np.concatenate(each, dtype=np.int32) for each in (prefixes, lasts))), rows


def _spelling_first(learned: Int64s, novelty: Float64s, size: int) -> tuple[Int64s, int]:
    """Numbers for the classes, and how many of the first are taken to spell."""
    spells = np.zeros(size, bool)
    spells[learned[(learned >= 0) & (novelty > 0)]] = spells[0] = True
    spellers = int(spells.sum())
    return np.argsort(~spells, kind="stable").argsort(), spellers + -spellers % BLOCK


def _surprise(words: Iterable[str], statistics: Statistics) -> tuple[Int32s, Float64s]:
    """Each word's class, and minus the log of its chance given that class."""
    traits = list(map(statistics.words.get, words, repeat(_UNLEARNED)))
    word_classes, uses = np.array(traits, np.int64).T
    totals = statistics.bigrams.word_class_uses[word_classes]
    return word_classes.astype(np.int32), np.log(totals.clip(1) / uses.clip(1))
