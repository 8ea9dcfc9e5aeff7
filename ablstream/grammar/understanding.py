"""What a snapshot's models say about sentences, and what the parser asks of those models."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ablstream.arrays import Bools, Float32s, Int32s
from ablstream.grammar.segmentation import Segmentation
from ablstream.text.sentences import Sentences

NO_INTENT = -1


class Understanding(NamedTuple):
    """Arrays with an entry for each sentence, and two lists of spans that count its words."""

    phrases: Segmentation
    intents: Int32s  # an index into the grammar's intents, or NO_INTENT
    confidence: Float32s
    scores: Float32s
    accepted: Bools
    taught: Segmentation  # the taught slots alone; their `classes` index the tagger's `names`
    recalled: Bools  # the sentence itself was taught with its slots, so it has no others


class SequenceModel(Protocol):
    @property
    def threshold(self) -> float: ...

    def correct(self, sentences: Sentences) -> Sentences: ...

    def score(self, sentences: Sentences) -> Float32s: ...


class Classifier(Protocol):
    def classify(self, sentences: Sentences, phrases: Segmentation) -> tuple[Int32s, Float32s]: ...


class Tagger(Protocol):
    @property
    def names(self) -> Sequence[str]: ...

    def tag_or_recall(
        self, sentences: Sentences, phrases: Segmentation, intents: Int32s
    ) -> tuple[Segmentation, Bools]: ...
