"""The named intents: what the answers say of an utterance, and what the stream adds to that."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s
from ablstream.grammar.intents.assistant_kernels import SIGNALS, Tables, guess_each
from ablstream.grammar.intents.hashed_features import HashedFeatures
from ablstream.grammar.intents.linear import STEP, Linear
from ablstream.grammar.understanding import GUESSES
from ablstream.stored_arrays import Array, Stored, require
from ablstream.text.sentences import Sentences

FINE_STEP = STEP**2
NONE_BARRED = np.zeros(0, bool)
_NO_FEATURES = np.zeros(0, np.int32)


class Guesses(NamedTuple):
    """A row for each sentence."""

    names: Int32s  # the likeliest first, or NO_INTENT
    confidence: Float32s
    vetoes: Float32s  # the chance that it holds what made an answer out of scope
    signals: Float32s  # that the first confidence was made of


@dataclass(frozen=True, eq=False)
class Assistant(Stored):
    """Each linear model has an output for each name, and one more for none of them.

    Confidence is a network with one hidden layer, over a few signals of those models.
    """

    ids: Annotated[Int64s, Array("name", dtype=np.int64)]  # of its first intent
    features: HashedFeatures
    answers: Linear  # fitted to the answers alone
    veto: Linear  # over the same features
    stream: Linear  # fitted to the sample as well, over the classifier's features
    support: Linear  # likewise. Its last output counts for every name
    # From here on, in FINE_STEP.
    trust: Annotated[Int32s, Array("name")]  # the stream's share in its logit
    biases: Annotated[Int32s, Array("name", "unit")]
    hidden: Annotated[Int32s, Array(SIGNALS, "unit")]
    output: Annotated[Int32s, Array("unit, and then a bias")]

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

    def check(self) -> None:
        names, units = self.biases.shape
        own, public = len(self.features), len(self.stream.scales)
        sizes = {self.answers: own, self.veto: own, self.stream: public, self.support: public}
        fit = all(model.fits(size, names + 1) for model, size in sizes.items())
        require(names and fit and len(self.output) == units + 1, "the assistant is unsound")

    @cached_property
    def _tables(self) -> Tables:
        steps = self.trust, self.biases, self.hidden, self.output
        trust, biases, hidden, output = ((each * FINE_STEP).astype(np.float32) for each in steps)
        models = self.answers.table, self.veto.table, self.stream.table, self.support.table
        return models, trust, (biases, hidden, output)
