"""Find taught slots, with their roles, in context."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.hashing import hash_utterances, remembered
from ablstream.grammar.slots.features import ATTRIBUTES, LANES, MARGIN, TEMPLATES, Text
from ablstream.grammar.slots.recall import Taught
from ablstream.grammar.slots.vocabulary import TaggerVocabulary
from ablstream.grammar.understanding import NO_INTENT
from ablstream.grammar.values.affixes import Affix
from ablstream.grammar.values.catalogues import NO_MATCHES
from ablstream.stored_arrays import INLINE, Array, Stored, require, within
from ablstream.text.sentences import Sentences

MAX_SLOT_NAMES = 255
WEIGHT_UNIT = 1 / 32  # in nats
LISTED = 3.0  # nats for each word of an entry in the slot's catalogue
EXPECTED = 4.0  # nats for a slot that was asked for
_MOST_FEATURES = 1 << 25
_NO_CATALOGUES = np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class Tagger(Stored):
    """Its weights come from answers alone. A taught utterance gets the slots that it was given."""

    names: tuple[str, ...]
    vocabulary: TaggerVocabulary
    intents: Annotated[Int32s, Array("intent")]  # each one's value; the last is for NO_INTENT
    features: Annotated[Int32s, Array("feature", below=_MOST_FEATURES)]  # those that have weights
    sizes: Annotated[Int32s, Array("feature")]  # how many
    labels: Annotated[Int32s, Array("weight")]
    weights: Annotated[Int32s, Array("weight")]  # in WEIGHT_UNIT
    taught: Annotated[Taught, INLINE]
    affixes: tuple[Affix, ...] = ()
    wording: tuple[int, ...] = ()  # hashes of the words that answers hold, but never in a slot

    def tag(
        self,
        sentences: Sentences,
        phrases: Segmentation,
        intents: Int32s,
        public: Bools | None = None,
    ) -> Segmentation:
        """The slots of each sentence, in order. Their `classes` index `names`.

        A learner gives `public`, for each word, so that the others are known only by their shape.
        """
        hashes = hash_utterances(sentences if public is None else sentences.anonymised(public))
        return self.read(self.text(sentences, phrases, intents, public), hashes)[0]

    def knows(self, word: str) -> bool:
        """Whether the word is public, or has weights under its hash."""
        return self.vocabulary.knows(word)

    def text(
        self,
        sentences: Sentences,
        phrases: Segmentation,
        intents: Int32s,
        public: Bools | None = None,
    ) -> Text:
        if public is None:
            described: Iterable[bytes] = map(self._describe, sentences.words)
        else:
            described = self.vocabulary.describe_public(sentences, public)
        values = self.intents.take(intents, mode="wrap")
        return self.vocabulary.text(sentences, phrases, values, described)

    def replies(
        self, text: Text, matches: Int32s, catalogues: Int32s, expected: int
    ) -> Segmentation:
        """The slots of replies, which have no intent to go by and were never taught."""
        text = text._replace(intents=np.full_like(text.intents, self.intents[NO_INTENT]))
        return self.read(text, np.zeros(len(text.intents), int), matches, catalogues, expected)[0]

    def read(
        self,
        text: Text,
        hashes: Int64s,
        matches: Int32s = NO_MATCHES,
        catalogues: Int32s = _NO_CATALOGUES,
        expected: int | None = None,
    ) -> tuple[Segmentation, Bools]:
        """Also says which sentences were taught, and so have no other slot.

        `hashes` are `hash_utterances` of the sentences as typed, before any word was mended.
        `catalogues` has that of each name, and `expected` is the name that a dialog asked for.
        """
        best_slots, model = self._kernel
        size, width = len(text.intents), padded(len(self.names))
        longest = len(text.text) if size < 2 else np.diff(text.starts).max()
        scores = np.zeros((6 + longest * bool(len(matches)), width), np.float32)
        room = (*feature_room(longest), scores, np.zeros(width, np.int32))
        if expected is not None and expected < len(self.names):
            scores[5, expected + 1] = EXPECTED
        offsets, is_taught = np.zeros(size + 1, np.int64), np.empty(size, bool)
        slots = np.empty((3, len(text.text)), np.int32)
        # Plain tuples are far quicker to pass to a kernel than named ones.
        evidence = hashes, matches, catalogues, LISTED
        count = best_slots(text[:], model, evidence, room, offsets, slots, is_taught)
        return Segmentation(
            offsets, slots[0, :count], slots[1, :count], slots[2, :count]
        ), is_taught

    @cached_property
    def _kernel(self) -> tuple[Callable[..., int], Any]:
        from ablstream.grammar.slots.kernels import best_slots  # which imports Numba

        return best_slots, (*self.table, len(self.names), *self.taught.table)

    @cached_property
    def _describe(self) -> Callable[[str], bytes]:
        return remembered(self.vocabulary.describe)

    @cached_property
    def table(self) -> tuple[Int32s, Float32s]:
        """Each feature's row, and the rows of weights."""
        rows, weights = empty_table(self.features, len(self.names))
        weights[rows[self.features].repeat(self.sizes), self.labels] = self.weights * WEIGHT_UNIT
        return rows, weights

    def check(self) -> None:
        names, sizes = len(self.names), self.sizes
        require(0 < names <= MAX_SLOT_NAMES, "the tagger has no slot names, or too many")
        is_whole = len(self.intents) and (sizes > 0).all() and sizes.sum() == len(self.labels)
        require(is_whole, "the tagger's weights are unsound")
        known = within(self.labels, names + 1) and within(self.taught.slots[:, 2], names)
        require(known, "the tagger has an unknown label")


def empty_table(features: Int32s, names: int) -> tuple[Int32s, Float32s]:
    """As `score_word` reads it, with a row of zeros for each feature."""
    rows = np.zeros(features.max(initial=0) + 2, np.int32)
    rows[features] = np.arange(1, len(features) + 1)
    return rows, np.zeros((len(features) + 1, padded(names)), np.float32)


def feature_room(longest: int) -> tuple[Int32s, Int32s]:
    """The arrays that `find_features` fills."""
    attributes = np.zeros((longest + 2 * MARGIN, ATTRIBUTES), np.int32)
    return attributes, np.empty((longest, len(TEMPLATES)), np.int32)


def padded(names: int) -> int:
    """The width of a row of weights."""
    return (names // LANES + 1) * LANES
