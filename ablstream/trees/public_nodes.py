"""The privacy rule, read from the suffix tree: which phrases may leave the daemon."""

import numpy as np

from ablstream.arrays import Bools, Hashes, Int32s, Int64s, Records
from ablstream.text.privacy import CROWD, PUBLIC_REPEATS, PUBLIC_VOICES, clears_codes, is_public
from ablstream.text.speakers import KNOWN_VOICE, TAGS
from ablstream.trees.corpus import Corpus
from ablstream.trees.evidence import Witnesses
from ablstream.trees.nodes import utterances_of
from ablstream.trees.suffix_tree import SuffixTree

# A node names two voices, or its first two utterances: all there are below this number.
assert PUBLIC_VOICES == 3


def are_public(corpus: Corpus, tree: SuffixTree, found: Int32s, holds_code: Bools) -> Bools:
    nodes = tree.nodes.take(found)
    utterances = utterances_of(nodes["support"])
    cleared = clears_codes(holds_code, utterances)
    if len(tree.voices):
        return cleared & (tree.voices[found, 1] == CROWD)
    public = is_public(utterances, nodes["count"])  # no utterance is commoner
    unsure = np.flatnonzero(public & ~is_public(utterances))
    pairs = _holders(corpus, tree, found[unsure])
    public[unsure] = is_public(1, np.where(pairs > 0, corpus.weights[pairs - 1], 0).max(axis=1))
    return cleared & public


def find_witnesses(corpus: Corpus, tree: SuffixTree, found: Int32s, public: Bools) -> Witnesses:
    rows = np.flatnonzero(~public).astype(np.int32)
    if corpus.by_speaker and len(tree.voices):
        pairs = tree.voices[found[rows]]
        repeats = corpus.by_speaker.unknown_repeats(corpus.distinct)
    else:
        pairs, repeats = _holders(corpus, tree, found[rows]), corpus.weights
    crowded = crowd_witnesses(rows[pairs[:, 1] == CROWD])
    rows, voices = rows.repeat(2), pairs.ravel()
    known, unknown = voices >= KNOWN_VOICE, (voices > 0) & (voices < KNOWN_VOICE)
    tags, sentences = _tags(voices[known]).astype(np.uint64), voices[unknown] - 1
    speakers = Witnesses(rows[known], tags, np.zeros(len(tags), np.int64))
    utterances = Witnesses(rows[unknown], corpus.hashes[sentences], repeats[sentences])
    return Witnesses.concatenate(crowded, speakers, utterances)


def crowd_witnesses(rows: Records) -> Witnesses:
    """For phrases that have voices enough, and lack only the utterances that a code needs."""
    size = len(rows)
    return Witnesses(rows.astype(np.int32), np.zeros(size, "u8"), np.full(size, PUBLIC_REPEATS))


def sentence_voices(corpus: Corpus) -> Int32s | None:
    """Each sentence's pair of voices, in the form that means the same on every shard."""
    if not corpus.by_speaker:
        return None
    pairs = corpus.by_speaker.voices[: corpus.distinct]
    own = utterance_voices(corpus.hashes[: len(pairs)], corpus.weights[: len(pairs)])[:, :1]
    return np.select([pairs >= KNOWN_VOICE, pairs > 0], [_tags(pairs), own], pairs)


def utterance_voices(hashes: Hashes, repeats: Int64s) -> Int32s:
    """The pairs of sentences that have no known speaker."""
    own = hashes % np.uint64(KNOWN_VOICE - 1) + np.uint64(1)
    return np.column_stack([own.astype(np.int32), np.int32(CROWD) * is_public(1, repeats)])


def _holders(corpus: Corpus, tree: SuffixTree, found: Int32s) -> Int32s:
    """The nodes' pairs of voices, in a tree that knows no speaker."""
    support, pairs = tree.nodes["support"][found], np.zeros((len(found), 2), np.int32)
    pairs[:, 0] = (support != 0) * (corpus.sentence_at(tree.nodes["start"][found]) + 1)
    pairs[support < 0, 1] = -support[support < 0]
    pairs[is_public(support)] = CROWD
    return pairs


def _tags(voices: Int32s) -> Int32s:
    return voices & (KNOWN_VOICE | TAGS - 1)
