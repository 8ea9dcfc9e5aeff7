"""The sample's words grouped by how they are used, so that an answer speaks for like words."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from ablstream.arrays import Float32s, Int32s
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.learn import counts
from ablstream.learn.intents.kmeans import NEW, kmeans, unit_rows
from ablstream.learn.slots.lexicon import GRAINS, Lexicon
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import BOUNDARY
from ablstream.text.word_shapes import SHAPELESS, shape_of

_CLUSTERS = 64
_DIMENSIONS = 40
_POWER_STEPS = 3


def read_lexicon(utterances: Utterances, reading: dict[str, Any]) -> tuple[Lexicon, Int32s]:
    """The sample's lexicon, and its text as rows of that.

    A word has the segmenter's word class, a cluster, and the phrase class that it is most often in.
    """
    sentences, public = utterances.sentences, utterances.public_words
    used = np.bincount(sentences.text, minlength=len(sentences.words)) > 0
    known = np.union1d([BOUNDARY], np.flatnonzero(used & public))
    rare = np.setdiff1d(np.flatnonzero(used), known)
    words = [sentences.words[word] for word in known.tolist()]
    # The classes' learner lists only the shapes that so many words share as to give none away.
    word_kinds, shape_kinds = reading.get("words", {}), reading.get("shapes", {})
    shaped = [shape_of(sentences.words[word]) for word in rare.tolist()]
    shaped = [shape if shape in shape_kinds else "" for shape in shaped]
    shapes = {shape: row for row, shape in enumerate(sorted(set(shaped)), len(words))}
    rows = np.zeros(len(used), np.int32)
    rows[known], rows[rare] = np.arange(len(known)), [shapes[each] for each in shaped]
    text, size = rows[sentences.text], len(words) + len(shapes)
    classes = np.zeros((size, GRAINS), np.int32)
    if len(text):
        kinds = [word_kinds.get(word, [SHAPELESS])[0] for word in words]
        kinds += [shape_kinds.get(shape, SHAPELESS) for shape in shapes]
        classes.T[:] = kinds, _cluster(text, size), _usual_classes(text, size, utterances.phrases)
    return Lexicon(words, list(shapes), classes + 2), text


def _usual_classes(text: Int32s, size: int, phrases: Segmentation) -> Int32s:
    classes = np.repeat(phrases.classes, phrases.ends - phrases.starts)
    pairs = counts.count_pairs(text[text != BOUNDARY], classes, (size, classes.max(initial=0) + 1))
    cells, usual = pairs.tocoo(), np.zeros(size, np.int32)
    commonest = cells.data == pairs.max(axis=1).toarray()[cells.row]
    np.maximum.at(usual, cells.row[commonest], cells.col[commonest])
    return np.unique(usual, return_inverse=True)[1].astype(np.int32)


def _cluster(text: Int32s, size: int) -> Int32s:
    """By the two words on each side. Each word below `size` is in `text`."""
    following, ones = np.roll(text, -1), np.ones(len(text), np.float32)
    within = following != BOUNDARY
    near = csr_array((ones, (text, following)), (size, size))
    far = csr_array((ones[within], (text[within], np.roll(text, -2)[within])), (size, size))
    sides = [_association(side) for pairs in (near, far) for side in (pairs, pairs.T.tocsr())]
    uses, random = np.bincount(text, minlength=size), np.random.default_rng(0)
    weights = np.log1p(uses, dtype=np.float32)[:, None]
    points = _embed(hstack(sides, format="csr"), weights, random)
    order = np.argsort(-uses, kind="stable")  # clusters are seeded among the first
    clusters = np.empty(size, np.int32)
    clusters[order] = kmeans(points[order], np.full(size, NEW, np.int32), _CLUSTERS, random)
    return clusters


def _association(pairs: csr_array) -> csr_array:
    """Rows of smoothed pointwise mutual information."""
    cells = pairs.tocoo()
    own, other = cells.sum(axis=1), cells.sum(axis=0) ** 0.75
    cells.data = np.log1p(cells.data * other.sum() / (own[cells.row] * other[cells.col]))
    return counts.unit_rows(cells.tocsr())


def _embed(contexts: csr_array, weights: Float32s, random: np.random.Generator) -> Float32s:
    """Rows projected on the main axes of the weighted rows, which power iteration finds."""
    basis = random.standard_normal((len(weights), _DIMENSIONS), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(weights * (contexts @ (contexts.T @ (weights * basis))))[0]
    points = contexts @ unit_rows((weights * basis).T @ contexts).T
    return unit_rows(points / np.linalg.norm(points, axis=0).clip(1e-9) ** 0.5)
