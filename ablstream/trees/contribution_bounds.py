"""Keep a speaker who sends far more different utterances than others from setting the weights.

This is contribution bounding: only a quota of them counts in the evidence. The rest still give
their phrases a voice.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array

from ablstream.arrays import Int64s, Records, distinct
from ablstream.text.phrase_table import ABSENT
from ablstream.text.privacy import PUBLIC_VOICES
from ablstream.text.sentences import BOUNDARY, Sentences
from ablstream.text.spans import batches
from ablstream.text.speakers import UNKNOWN
from ablstream.trees.evidence import Evidence
from ablstream.trees.priority_sampling import blind_hashes
from ablstream.trees.speaker_counts import REPEATS_A_SPEAKER

# A speaker counts for this many times as many utterances as the third busiest, and at least 30.
_TIMES_THE_THIRD, _LEAST_QUOTA = 3, 30


def within_quota(evidence: Evidence, said: Records) -> Evidence:
    """`said` has the speakers' entries. The sample must hold every sentence, in corpus order."""
    speakers, sizes = np.unique(said["speaker"], return_counts=True)
    sizes[speakers == UNKNOWN] = 0
    third = np.sort(np.append(sizes, [0] * PUBLIC_VOICES))[-PUBLIC_VOICES]
    quota = max(_TIMES_THE_THIRD * int(third), _LEAST_QUOTA)
    if not (sizes > quota).any():
        return evidence
    sample, words = evidence.sample, len(evidence.words)
    excess = np.zeros(len(sample), np.int64)
    for speaker in speakers[sizes > quota]:
        entries = said[said["speaker"] == speaker]
        entries = entries[np.argsort(evidence.sample_hashes[entries["sentence"]])]
        own = sample.take(entries["sentence"])
        hashes = blind_hashes(own, evidence.public[:words], evidence.utterances[:words])
        over = entries[np.argsort(hashes)[quota:]]
        excess[over["sentence"]] += np.minimum(over["weight"], REPEATS_A_SPEAKER)
    cut = np.flatnonzero(excess)
    for some in (cut[part] for part in batches(sample.lengths[cut] + 1)):
        evidence = _subtract(evidence, sample.take(some), excess[some])
    kept = np.flatnonzero(sample.weights > excess)
    sample = replace(sample, weights=sample.weights - excess).take(kept)
    return replace(evidence, sample=sample, sample_hashes=evidence.sample_hashes[kept])


def _subtract(evidence: Evidence, sentences: Sentences, excess: Int64s) -> Evidence:
    """Take `excess` repeats of each sentence out of the statistics."""
    size, vocabulary = evidence.left.shape
    spans = evidence.phrases.find_spans(sentences.text, len(evidence.phrases.levels))
    places, extra = np.nonzero(spans != ABSENT)
    rows, owners = spans[places, extra], sentences.sentence_of[places]
    counts, is_gone = evidence.counts.copy(), excess == sentences.weights
    np.subtract.at(counts, rows, excess[owners])
    counts[BOUNDARY] -= excess.sum()

    gone = is_gone[owners]
    pairs, pair_of = np.unique((owners * size + rows)[gone], return_inverse=True)
    utterances = evidence.utterances - np.bincount(pairs % size, minlength=size)
    utterances[BOUNDARY] -= is_gone.sum()
    sides = []
    for matrix, beside in ((evidence.left, places - 1), (evidence.right, places + extra + 1)):
        triples = distinct(pair_of * vocabulary + sentences.text[beside[gone]])
        cells = np.array([pairs[triples // vocabulary] % size, triples % vocabulary], np.int32)
        entries = (np.ones(len(triples), np.int32), tuple(cells))
        sides.append(matrix - coo_array(entries, matrix.shape).tocsr())
    return replace(evidence, counts=counts, utterances=utterances, left=sides[0], right=sides[1])
