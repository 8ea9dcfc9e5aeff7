"""The named intents: what the answers say of an utterance, and what the stream adds to that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s
from ablstream.grammar.intents.assistant_kernels import SIGNALS, Tables, guess_each
from ablstream.grammar.intents.hashed_features import HashedFeatures
from ablstream.grammar.intents.linear import STEP, Linear
from ablstream.grammar.understanding import GUESSES
from ablstream.stored_arrays import decode_array, encode_array, require
from ablstream.text.sentences import Sentences

FINE_STEP = STEP**2
_LINEAR = ("answers", "veto", "stream", "support")
_ARRAYS = ("ids", "trust", "biases", "hidden", "output")
NONE_BARRED = np.zeros(0, bool)
_NO_FEATURES = np.zeros(0, np.int32)


class Guesses(NamedTuple):
    """A row for each sentence."""

    names: Int32s  # the likeliest first, or NO_INTENT
    confidence: Float32s
    vetoes: Float32s  # the chance that it holds what made an answer out of scope
    signals: Float32s  # that the first confidence was made of


@dataclass(frozen=True, eq=False)
class Assistant:
    """Each linear model has an output for each name, and one more for none of them.

    Confidence is a network with one hidden layer, over a few signals of those models.
    """

    ids: Int64s  # [name]: the number in the id of its first intent
    features: HashedFeatures
    answers: Linear  # fitted to the answers alone
    veto: Linear  # over the same features
    stream: Linear  # fitted to the sample as well, over the classifier's features
    support: Linear  # likewise. Its last output counts for every name
    trust: Int32s  # [name]: the stream's share in its logit. From here on, in FINE_STEP
    biases: Int32s  # [name, unit]
    hidden: Int32s  # [signal, unit]
    output: Int32s  # [unit], and then a bias

    def guess(
        self,
        sentences: Sentences,
        found: Int32s | None,
        scores: Float32s,
        barred: Bools = NONE_BARRED,
    ) -> Guesses:
        """`found` holds the classifier's features, if there is one. `barred` is by name."""
        size, public = len(sentences), _NO_FEATURES if found is None else found.ravel()
        guesses = (
            np.empty((size, GUESSES), np.int32),
            np.empty((size, GUESSES), np.float32),
            np.zeros(size, np.float32),
            np.zeros((size, SIGNALS), np.float32),
        )
        texts = *self.features.of(sentences), public, sentences.starts, scores
        longest = len(sentences.text) if size < 2 else sentences.lengths.max() + 1
        work = np.empty((3 + longest, 2, len(self.ids) + 1), np.float32)
        guess_each(texts, self._tables, barred, work, guesses)
        return Guesses(*guesses)

    def with_features(self, kept: Bools) -> Self:
        """With only these features of the classifier's."""
        stream, support = (each.with_features(kept) for each in (self.stream, self.support))
        return replace(self, stream=stream, support=support)

    def to_dict(self) -> dict[str, Any]:
        models = {name: getattr(self, name).to_dict() for name in ("features", *_LINEAR)}
        return models | {name: encode_array(getattr(self, name)) for name in _ARRAYS}

    @classmethod
    def from_dict(cls, data: Any) -> Self:
        ids = decode_array(data, "ids", np.int64, None)
        features = HashedFeatures.from_dict(data["features"])
        sizes = (len(features), len(features), None, None)
        answers, veto, stream, support = (
            Linear.from_dict(data[name], size, len(ids) + 1)
            for name, size in zip(_LINEAR, sizes, strict=True)
        )
        require(len(ids) and len(stream.scales) == len(support.scales), "the assistant is unsound")
        hidden = decode_array(data, "hidden", np.int32, SIGNALS, None)
        trust = decode_array(data, "trust", np.int32, len(ids))
        biases = decode_array(data, "biases", np.int32, len(ids), hidden.shape[1])
        output = decode_array(data, "output", np.int32, hidden.shape[1] + 1)
        return cls(ids, features, answers, veto, stream, support, trust, biases, hidden, output)

    @cached_property
    def _tables(self) -> Tables:
        trust, biases, hidden, output = (
            (getattr(self, name) * FINE_STEP).astype(np.float32) for name in _ARRAYS[1:]
        )
        models = self.answers.table, self.veto.table, self.stream.table, self.support.table
        return models, trust, (biases, hidden, output)
