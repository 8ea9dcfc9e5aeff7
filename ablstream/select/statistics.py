"""The trees' statistics, reduced to what the scorer reads and a snapshot may hold."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ablstream.align.evidence import Evidence
from ablstream.arrays import Bools, Float64s, Int32s
from ablstream.cluster.exchange import UNPLACED, exchange
from ablstream.select.direction import at_edge
from ablstream.select.lexicon import NUMERAL, OTHER, Lexicon
from ablstream.select.phrase_features import describe_class_pairs, describe_phrases
from ablstream.select.word_features import Units, describe_words
from ablstream.text.phrase_table import PhraseTable

MAX_WORDS = 30_000
MAX_PHRASES = 80_000
WORD_CLASSES = 48
STEP = 1 / 16  # features are stored as whole numbers of these

_RARE_WORDS_READ = 40_000
_PAIRS_FOR_FEWER_PASSES = 200_000

Steps = NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Statistics:
    """Public words and phrases with their features.

    If `mirrored`, sentences are scored from their last word, and features say "left" for right.
    """

    mirrored: bool
    lexicon: Lexicon
    word_features: Steps  # [unit, feature]
    classes: Int32s  # [unit]
    pair_features: Steps  # [class, class, feature]
    phrases: PhraseTable  # over `lexicon.words`, always in the order written
    phrase_features: Steps  # [row after those of single words, feature]

    @classmethod
    def from_evidence(
        cls, evidence: Evidence, mirrored: bool, blocked: tuple[str, ...] = ()
    ) -> Self:
        vocabulary = len(evidence.words)
        kept = _publishable(evidence, blocked)
        lexicon, units = _reduce_words(evidence, kept[:vocabulary])
        if mirrored:
            units = units._replace(pairs=units.pairs.T.tocsr())
        unplaced = np.full(len(lexicon), UNPLACED, np.int32)
        passes = 2 if units.pairs.nnz > _PAIRS_FOR_FEWER_PASSES else 3
        classes = exchange(units.pairs, unplaced, np.ones(len(lexicon), bool), WORD_CLASSES, passes)
        longer = vocabulary + np.flatnonzero(kept[vocabulary:])
        return cls(
            mirrored,
            lexicon,
            _in_steps(describe_words(units, classes)),
            classes,
            _in_steps(describe_class_pairs(units.pairs, classes)),
            evidence.phrases.keep(kept),
            _in_steps(describe_phrases(evidence, longer, mirrored)),
        )


def _in_steps(features: Float64s) -> Steps:
    return np.clip(np.rint(features / STEP), -4 / STEP, 4 / STEP).astype(np.int8)


def _publishable(evidence: Evidence, blocked: tuple[str, ...]) -> Bools:
    """The commonest public rows that hold no blocked phrase, each with its words and prefixes."""
    table, vocabulary = evidence.phrases, len(evidence.words)
    kept = evidence.public & ~_ends_with_any(evidence, blocked)
    for part, most in ((slice(vocabulary), MAX_WORDS), (slice(vocabulary, None), MAX_PHRASES)):
        # New sentences meet a short phrase more often than a long one of the same count.
        worth = evidence.utterances[part] * kept[part] / table.lengths[part] ** 2
        if len(worth) > most:
            kept[part] &= worth > np.partition(worth, -most - 1)[-most - 1]
    kept[0] = True
    for level in table.levels[1:]:
        kept[level] &= kept[table.prefix[level]] & kept[table.last[level]]
    return kept


def _ends_with_any(evidence: Evidence, phrases: tuple[str, ...]) -> Bools:
    table = evidence.phrases
    marked = np.zeros(len(table), bool)
    wanted = {word for phrase in phrases for word in phrase.split()}
    numbers = {w: n for n, w in enumerate(evidence.words) if w in wanted} if wanted else {}
    for phrase in filter(str.strip, phrases):
        *others, last = (numbers.get(word, -1) for word in phrase.split())
        rows = np.flatnonzero(table.last == last)
        reached = rows.astype(np.int32)
        for word in reversed(others):
            reached = table.prefix[reached]
            matches = (reached >= 0) & (table.last[reached] == word)
            rows, reached = rows[matches], reached[matches]
        marked[rows] = True
    return marked


def _reduce_words(evidence: Evidence, public: Bools) -> tuple[Lexicon, Units]:
    """Sum the counts of rare words by shape. Past a limit, only a fair part of them is read."""
    shown, hidden = np.flatnonzero(public), np.flatnonzero(~public)
    read = hidden[:: len(hidden) // _RARE_WORDS_READ + 1]
    words, rare = ([evidence.words[n] for n in part.tolist()] for part in (shown, read))
    lexicon = Lexicon.from_words(words, rare)
    size, first_shape = len(lexicon), len(words)
    shapes = first_shape + np.array([lexicon.shape_of(word) for word in words + rare])
    unit_of = np.full(len(public), first_shape + OTHER)
    unit_of[shown], unit_of[read] = np.arange(first_shape), shapes[first_shape:]

    after = evidence.right[: len(public)].tocoo()
    starts = at_edge(evidence.left, np.arange(len(public)))
    first = np.concatenate((unit_of[after.row], np.zeros(size, int)))
    second = np.concatenate((unit_of[after.col], np.arange(size)))
    counts = np.concatenate((after.data, np.bincount(unit_of, starts, size)))
    pairs = csr_array((counts, (first, second)), (size, size))
    pairs.eliminate_zeros()

    measured = unit_of[np.concatenate((shown, read))]
    lengths = np.bincount(measured, list(map(len, words + rare)), size)
    letters = lengths / np.maximum(np.bincount(measured, minlength=size), 1)
    shapes = np.concatenate((shapes[:first_shape], np.arange(first_shape, size)))
    types = np.maximum(np.bincount(unit_of, minlength=size), 1.0)
    is_shape, numeral = np.arange(size) >= first_shape, shapes == first_shape + NUMERAL
    return lexicon, Units(pairs, types, letters, shapes, is_shape, numeral)
