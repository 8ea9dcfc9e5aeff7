"""The sample's words grouped by how they are used, so that an answer speaks for like words."""

from typing import Any

import numpy as np

from ablstream.arrays import Int32s
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.slots.features import GRAINS
from ablstream.learn.classes import tuning
from ablstream.learn.counts import count_pairs
from ablstream.learn.exchange import exchange
from ablstream.learn.slots.lexicon import Lexicon
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import BOUNDARY
from ablstream.text.word_shapes import SHAPELESS, shape_of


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
    classes = np.zeros((size, len(GRAINS)), np.int32)
    if len(text):
        kinds = [word_kinds.get(word, [SHAPELESS])[0] for word in words]
        kinds += [shape_kinds.get(shape, SHAPELESS) for shape in shapes]
        classes.T[:] = kinds, _cluster(text, size), _usual_classes(text, size, utterances.phrases)
    return Lexicon(words, list(shapes), classes + 2), text


def _usual_classes(text: Int32s, size: int, phrases: Segmentation) -> Int32s:
    classes = np.repeat(phrases.classes, phrases.ends - phrases.starts)
    pairs = count_pairs(text[text != BOUNDARY], classes, (size, classes.max(initial=0) + 1))
    cells, usual = pairs.tocoo(), np.zeros(size, np.int32)
    commonest = cells.data == pairs.max(axis=1).toarray()[cells.row]
    np.maximum.at(usual, cells.row[commonest], cells.col[commonest])
    return np.unique(usual, return_inverse=True)[1].astype(np.int32)


def _cluster(text: Int32s, size: int) -> Int32s:
    """Coarser than the word classes, and by the two words on each side."""
    following = np.roll(text, -1)
    within = following != BOUNDARY
    first, second = np.append(text, text[within]), np.append(following, np.roll(text, -2)[within])
    return exchange(count_pairs(first, second, (size, size)), tuning.TAGGER_CLUSTERS)
