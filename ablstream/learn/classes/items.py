"""What is grouped into classes, and the company that each keeps."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from ablstream.arrays import Int64s
from ablstream.grammar.classes.class_bigrams import EDGE
from ablstream.learn.classes import tuning
from ablstream.learn.classes.topics import topics_around, word_vectors
from ablstream.learn.classes.word_classes import WordClasses
from ablstream.learn.counts import count_pairs
from ablstream.learn.phrases.chunks import Sample
from ablstream.learn.phrases.members import Members
from ablstream.learn.phrases.phrase_boundaries import PhraseBoundaries
from ablstream.text.phrase_table import ABSENT
from ablstream.text.word_shapes import WORD_CLASSES


@dataclass(frozen=True, eq=False)
class Items:
    """The members, then groups of rare phrases that follow one word class and end in one."""

    rare_keys: list[str]  # of those groups
    of_chunk: Int64s
    views: list[csr_array]  # [item, word class before], [item, word class after], [item, topic]
    sentences: csr_array  # [item, sentence of the sample]
    vectors: csr_array  # [sentence, unit]
    own_words: csr_array  # [item, unit]: what its own words add to those vectors
    prior: float  # counts that smooth each view of a class

    @classmethod
    def count(
        cls, words: WordClasses, boundaries: PhraseBoundaries, sample: Sample, members: Members
    ) -> Self:
        text, inner = words.class_of[sample.units], members.of_chunk != EDGE
        starts, lengths = members.chunks.starts, members.chunks.lengths
        of_chunk, rare = members.of_chunk.astype(np.int64), members.of_chunk == ABSENT
        keys = (text[starts - 1] * WORD_CLASSES + text[starts + lengths - 1]) * 2 + (lengths > 1)
        keys, numbers = np.unique(keys[rare], return_inverse=True)
        of_chunk[rare] = len(members) + numbers
        items, size = of_chunk[inner], len(members) + len(keys)
        starts, ends = starts[inner], (starts + lengths)[inner]

        # The trees know the neighbours of the members that the sample shows too seldom.
        sampled = np.bincount(items, minlength=size)[: len(members)]
        seldom = sampled < np.minimum(tuning.WELL_SAMPLED, members.utterances.clip(1) / 2)
        seldom = np.flatnonzero(seldom[1:]) + 1
        source = np.arange(size)
        source[seldom] = size + np.arange(len(seldom))
        in_stream, shape = boundaries.neighbours(members.rows[seldom]), (size, WORD_CLASSES)
        views = [
            vstack([count_pairs(items, beside, shape), from_trees], "csr")[source]
            for beside, from_trees in zip((text[starts - 1], text[ends]), in_stream, strict=True)
        ]
        vectors, sentences = word_vectors(words, sample), sample.sentences.sentence_of[starts]
        weights = vectors[sample.sentences.sentence_of, sample.units]
        topics = topics_around(vectors, sample, weights, starts, ends)
        views.append(tuning.TOPIC_WEIGHT * count_pairs(items, topics, (size, topics.max() + 1)))
        used_in = count_pairs(items, sentences, (size, len(sample.sentences)))
        own = csr_array(
            (weights, (np.repeat(of_chunk, lengths), sample.units)), (size, len(words.uses))
        )
        prior = (words.uses.sum() / tuning.PRIOR_WORDS) ** 0.5
        return cls(list(map(str, keys.tolist())), of_chunk, views, used_in, vectors, own, prior)
