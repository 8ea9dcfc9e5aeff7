"""Set how much the graph tolerates by trying it on utterances that are put out of order."""

import numpy as np

from ablstream.arrays import Bools, Int32s, group_starts
from ablstream.grammar.class_bigrams import EDGE
from ablstream.grammar.graph_walk import UNKNOWN, Automaton, accepts
from ablstream.learn.graph.contrast import Arcs, Contrast
from ablstream.learn.phrases.members import Members
from ablstream.learn.sample import Sample
from ablstream.text.phrase_table import PhraseTable

_LET_THROUGH = 0.062  # the share of disordered utterances that the graph may accept
_LOOSEST = 4.8  # nats
# The least tolerance, by the stream's words. A tiny stream is mostly unknown words, whose order
# cannot be judged. In a huge one, one topic's disorder is another's speech.
_STREAM_WORDS = (1e3, 1e4, 2e5, 5e6)
_STRICTEST = (4.0, 1.5, 1.5, 3.4)
_TRIALS = 4000
_SHORTEST = 4  # fewer words are often right in either order


def tolerant_arcs(
    contrast: Contrast,
    table: PhraseTable,
    members: Members,
    sample: Sample,
    member_classes: Int32s,
    open_classes: Bools,
    seed: int,
) -> Arcs:
    """The loosest graph that still rejects nearly every disordered utterance, by bisection."""
    long_enough = np.flatnonzero(sample.sentences.lengths >= _SHORTEST)
    trials = sample.sentences.take(long_enough[-_TRIALS:])
    text = np.where(members.number[trials.text] >= 0, trials.text, np.int32(UNKNOWN))
    places = trials.starts[:-1] + np.random.default_rng(seed).integers(trials.lengths - 1)
    changed = trials.text[places] != trials.text[places + 1]
    text[places], text[places + 1] = text[places + 1], text[places]
    spans = table.find_spans(text, sample.spans.shape[1])
    lexicon = (
        np.flatnonzero(open_classes).astype(np.int32),
        group_starts(members.rows[1:], len(table)),
        member_classes[1:],
    )

    def is_too_loose(arcs: Arcs) -> bool:
        size, inner = len(open_classes), arcs.classes != EDGE
        final = np.bincount(arcs.sources[~inner], minlength=arcs.states) > 0
        first_arc = group_starts((arcs.sources * size + arcs.classes)[inner], arcs.states * size)
        automaton = Automaton(
            0, size, first_arc, arcs.targets[inner].astype(np.int32), final, *lexicon
        )
        fooled = accepts(automaton, trials.starts, text, spans)[changed]
        return bool(fooled.sum() > _LET_THROUGH * len(fooled))

    words = sample.scale * len(sample.units)
    low, high = float(np.interp(np.log(words), np.log(_STREAM_WORDS), _STRICTEST)), _LOOSEST
    for _ in range(6):
        middle = (low + high) / 2
        low, high = (low, middle) if is_too_loose(contrast.arcs(middle)) else (middle, high)
    return contrast.arcs(low)
