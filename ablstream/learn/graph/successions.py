"""Count which class follows which, as the graph will have to read new utterances."""

from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, tally
from ablstream.grammar.class_bigrams import EDGE, count_follows
from ablstream.learn.classes.class_counts import ClassCounts
from ablstream.learn.classes.phrase_classes import Partition
from ablstream.learn.counts import merge_pairs
from ablstream.learn.graph.discretion import telling_steps
from ablstream.learn.phrases.members import Members
from ablstream.learn.sample import Sample
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import is_public

_CROWD = 30


class Successions(NamedTuple):
    """Each is [class, next class]."""

    natural: Float64s  # in different utterances of the stream
    skipping: Float64s  # the same, with one phrase between them
    traffic: Float64s  # repeats included
    repeated: Bools  # seen in an utterance that is public by its repeats alone
    private: Bools  # would give away a pair of phrases that is not public


def count_successions(
    members: Members, sample: Sample, partition: Partition, usage: ClassCounts
) -> Successions:
    """The graph reads only members and runs of rare words, so other phrases fall into words."""
    size = len(partition.ids)
    class_of = np.append(partition.of_member, np.int32(partition.rest))
    whole = (usage.members != ABSENT) | (usage.unknown & usage.open[usage.classes])
    whole |= usage.classes == EDGE
    classes, sentences = _flatten(members, sample, usage, whole, class_of)
    by_words, _ = _flatten(members, sample, usage, usage.classes == EDGE, class_of)

    def in_stream(counts: Float64s) -> Float64s:
        return counts + (counts - 0.7).clip(0) * (sample.scale - 1)

    natural = merge_pairs(members.pairs, class_of, size).toarray().astype(float)
    natural = np.maximum(natural, in_stream(count_follows(classes, size)))
    skipping = in_stream(np.maximum(_skipping(classes, size), _skipping(by_words, size)))
    repeats = sample.sentences.weights[sentences]
    repeated = count_follows(classes, size, is_public(1, repeats)) > 0
    private = ~is_public(natural) & ~repeated & telling_steps(usage, partition.of_member)
    # Among enough seldom-seen steps, many unseen ones become arcs too, and hide which were seen.
    if np.count_nonzero(natural[private]) < _CROWD:
        natural[private] = 0
    traffic = count_follows(classes, size, sample.traffic[sentences]) * ~private
    return Successions(natural, skipping, traffic, repeated, private)


def _flatten(
    members: Members, sample: Sample, usage: ClassCounts, whole: Bools, class_of: Int32s
) -> tuple[Int32s, Int64s]:
    """Classes in order, and the sentence of each, with chunks that are not `whole` taken apart."""
    chunks = usage.chunks
    words = members.number[sample.spans[:, 0]]
    apart = np.repeat(~whole, chunks.lengths)
    rare = apart & (words == ABSENT)
    begins = apart & ~(rare & np.roll(rare, 1))
    begins[chunks.starts[whole]] = True
    classes = np.where(apart, class_of[words], np.repeat(usage.classes, chunks.lengths))
    return classes[begins], sample.sentence_of[begins]


def _skipping(classes: Int32s, size: int) -> Float64s:
    cells = np.roll(classes, 1).astype(np.int64) * size + np.roll(classes, -1)
    return tally(cells[classes != EDGE], None, size * size).reshape(size, size)
