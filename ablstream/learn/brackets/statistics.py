"""Reduce the trees' statistics to what the bracket scorer reads and a snapshot may hold."""

import numpy as np

from ablstream.arrays import Bools, Float64s, tally
from ablstream.brackets.context import ContextModel
from ablstream.brackets.statistics import STEP, Statistics, Steps
from ablstream.brackets.stored import fitted_weights
from ablstream.brackets.vocabulary import NUMERAL, Vocabulary
from ablstream.grammar.classes.class_bigrams import SELDOM
from ablstream.learn.brackets import tuning
from ablstream.learn.brackets.direction import should_mirror
from ablstream.learn.brackets.phrase_features import describe_class_pairs, describe_phrases
from ablstream.learn.brackets.word_features import Units, describe_words
from ablstream.learn.counts import unit_pairs
from ablstream.learn.exchange import exchange
from ablstream.trees.evidence import Evidence


def learn_brackets(evidence: Evidence, previous: ContextModel | None = None) -> ContextModel:
    """`previous` keeps a narrow choice of branching direction from flipping to and fro."""
    mirrored = should_mirror(evidence, previous.statistics.mirrored if previous else None)
    return ContextModel(measure_statistics(evidence, mirrored), fitted_weights())


def measure_statistics(evidence: Evidence, mirrored: bool) -> Statistics:
    vocabulary = len(evidence.words)
    kept = _publishable(evidence)
    lexicon, units = _reduce_words(evidence, kept[:vocabulary])
    if mirrored:
        units = units._replace(pairs=units.pairs.T.tocsr())
    classes = exchange(units.pairs, tuning.WORD_CLASSES)
    return Statistics(
        mirrored,
        lexicon,
        _in_steps(describe_words(units, classes)),
        classes,
        _in_steps(describe_class_pairs(units.pairs, classes)),
        evidence.phrases.keep(kept),
        _in_steps(describe_phrases(evidence, kept, mirrored)),
    )


def _in_steps(features: Float64s) -> Steps:
    return np.clip(np.rint(features / STEP), -4 / STEP, 4 / STEP).astype(np.int8)


def _publishable(evidence: Evidence) -> Bools:
    """The commonest public rows, each with its words and prefixes."""
    table, kept, most = evidence.phrases, evidence.public.copy(), tuning.MAX_PHRASES
    # New sentences meet a short phrase more often than a long one of the same count.
    worth = evidence.utterances * kept / table.lengths**2
    if len(worth) > most:
        kept &= worth > np.partition(worth, -most - 1)[-most - 1]
    kept[0] = True
    for level in table.levels[1:]:
        kept[level] &= kept[table.prefix[level]] & kept[table.last[level]]
    return kept


def _reduce_words(evidence: Evidence, public: Bools) -> tuple[Vocabulary, Units]:
    """Sum the counts of rare words by shape.

    A heavily inflected language, most of whose words are rare, loses up to ten points of F1 unless
    an ending that a dozen of them share is a shape too. In any other, no rare word's letters count.
    """
    shown, hidden = np.flatnonzero(public), np.flatnonzero(~public)
    words, rare = (list(map(evidence.words.__getitem__, part.tolist())) for part in (shown, hidden))
    uses = evidence.utterances[: len(public)]
    private = uses[~evidence.public[: len(public)]]
    inflected = len(private) >= tuning.INFLECTED_WORDS
    inflected &= private.sum() >= tuning.INFLECTED_SHARE * uses[1:].sum()
    lexicon = Vocabulary.from_words(words, rare if inflected else [])
    size, first_shape = len(lexicon), len(words)
    shapes = first_shape + np.array([lexicon.shape_of(word) for word in words + rare])
    unit_of = np.empty(len(public), np.int64)
    unit_of[shown], unit_of[hidden] = np.arange(first_shape), shapes[first_shape:]

    pairs = unit_pairs(evidence, unit_of, size).astype(float)

    # A shape's words are taken to be as long as the least common public ones that have it.
    letters = np.array([len(word) for word in words])
    typical = np.flatnonzero(uses[shown] <= SELDOM)
    sums, sizes = (tally(shapes[typical], each, size) for each in (letters[typical], None))
    usual = (sums.sum() + SELDOM) / (len(typical) + 1)
    letters = np.concatenate((letters, ((sums + usual) / (sizes + 1))[first_shape:]))
    shapes = np.concatenate((shapes[:first_shape], np.arange(first_shape, size)))
    types = np.maximum(np.bincount(unit_of, minlength=size), 1.0)
    is_shape, numeral = np.arange(size) >= first_shape, shapes == first_shape + NUMERAL
    return lexicon, Units(pairs, types, letters, shapes, is_shape, numeral)
