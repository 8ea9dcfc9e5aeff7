"""The named intents: what the answers say of an utterance, and what the stream adds to that."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, fast_kernel
from ablstream.grammar.hashed_features import KINDS, HashedFeatures
from ablstream.grammar.intent_features import COLUMNS, NO_FEATURE
from ablstream.grammar.linear import STEP, Linear, Table, add_up, softmax
from ablstream.grammar.understanding import GUESSES, NO_INTENT
from ablstream.stored_arrays import decode_array, encode_array, require
from ablstream.text.sentences import Sentences

# What confidence is a logistic function of. Snapshots store a weight for each, in this order.
SIGNALS = (
    "log odds",  # of the likeliest name against all others and none
    "runner-up",  # the next name's logit
    "answers' chance",  # the rest of these are for the likeliest name, by the answers alone
    "answers' logit",
    "answers' runner-up",
    "explained",  # the share of the utterance's vector that its answers hold
    "log length",
    "stream's logit",
    "support",  # the log odds that the stream's utterances like this one are rightly named
    "score",
    "public",  # the share of its words that the stream knows
)
_LINEAR = ("answers", "veto", "stream", "support")

_Tables = tuple[Table, Table, Table, Table, Float32s, Float32s, Float32s, float]


class Guesses(NamedTuple):
    """A row for each sentence."""

    names: Int32s  # the likeliest first, or NO_INTENT
    confidence: Float32s
    vetoes: Float32s  # the chance that it holds what made an answer out of scope
    signals: Float32s


@dataclass(frozen=True, eq=False)
class Assistant:
    """Each model has an output for each name, and one more for none of them."""

    ids: Int64s  # [name]: the number in the id of its first intent
    features: HashedFeatures
    answers: Linear  # fitted to the answers alone
    veto: Linear  # over the same features. Its bias is `veto_bias`
    stream: Linear  # fitted to the sample as well, over the classifier's features
    support: Linear  # likewise. The last output counts for every name
    trust: Int32s  # [name]: the stream's share in its logit, in STEP
    biases: Int32s  # [name]: of the logit of its confidence, in STEP
    calibration: Int32s  # [trust of 0 or 1, signal], in STEP squared

    veto_bias = -4.0

    def guess(self, sentences: Sentences, found: Int32s | None, scores: Float32s) -> Guesses:
        """`found` holds the classifier's features, if there is one."""
        size = len(sentences)
        names, vetoes = np.empty((size, GUESSES), np.int32), np.empty(size, np.float32)
        confidence = np.empty((size, GUESSES), np.float32)
        signals = np.zeros((size, len(SIGNALS)), np.float32)
        public = np.zeros(0, np.int32) if found is None else found.ravel()
        work = np.empty((5, len(self.ids) + 1), np.float32)
        texts = *self.features.of(sentences), public, sentences.starts, scores
        guesses = names, confidence, vetoes, signals
        _guess(texts, self._tables, work, guesses)
        return Guesses(*guesses)

    def with_features(self, kept: Bools) -> Self:
        """With only these features of the classifier's."""
        stream, support = (each.with_features(kept) for each in (self.stream, self.support))
        return replace(self, stream=stream, support=support)

    def to_dict(self) -> dict[str, Any]:
        models = {name: getattr(self, name).to_dict() for name in ("features", *_LINEAR)}
        arrays = ("ids", "trust", "biases", "calibration")
        return models | {name: encode_array(getattr(self, name)) for name in arrays}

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
        trust, biases = (decode_array(data, k, np.int32, len(ids)) for k in ("trust", "biases"))
        calibration = decode_array(data, "calibration", np.int32, 2, len(SIGNALS))
        return cls(ids, features, answers, veto, stream, support, trust, biases, calibration)

    @cached_property
    def _tables(self) -> _Tables:
        steps = self.trust * STEP, self.biases * STEP, self.calibration * STEP**2
        trust, biases, calibration = (each.astype(np.float32) for each in steps)
        models = self.answers.table, self.veto.table, self.stream.table, self.support.table
        return *models, trust, biases, calibration, self.veto_bias


@fast_kernel
def _guess(
    texts: tuple[Int32s, Int64s, Int32s, Int64s, Float32s],
    tables: _Tables,
    work: Float32s,
    guesses: tuple[Int32s, Float32s, Float32s, Float32s],
) -> None:
    hashed, hashed_starts, public, starts, scores = texts
    answers, veto, stream, support, trust, biases, calibration, veto_bias = tables
    names, confidence, vetoes, signals = guesses
    said, heard, logits, chances, spare = work[0], work[1], work[2], work[3], work[4]
    none = len(trust)
    for sentence in range(len(names)):
        own = hashed[hashed_starts[sentence] : hashed_starts[sentence + 1]]
        shared = public[COLUMNS * starts[sentence] : COLUMNS * starts[sentence + 1]]
        length, known, familiar = starts[sentence + 1] - starts[sentence] - 1, 0, False
        for place in range(0, len(shared), COLUMNS):
            known += shared[place] != NO_FEATURE
        for feature in own:
            familiar |= feature >= KINDS
        shrink, stream_shrink = add_up(own, answers, said), add_up(shared, stream, heard)
        for name in range(none):
            said[name] *= shrink
            heard[name] *= stream_shrink
            logits[name] = chances[name] = said[name] + trust[name] * (heard[name] - said[name])
        chances[none] = 0
        softmax(chances, np.float32(1))
        _rank(logits[:none], names[sentence], length > 0 and (familiar or known > 0))
        best, second = names[sentence, 0], names[sentence, 1]
        vetoes[sentence] = sure = 0.0
        if best != NO_INTENT:
            found, chance = signals[sentence], min(chances[best], 1 - 1e-5)
            found[0] = math.log(max(chance, 1e-5) / (1 - chance))
            found[1] = max(logits[second], 0) if second != NO_INTENT else 0
            found[3], found[7] = said[best], heard[best]
            for name in range(none):
                found[4] = max(found[4], said[name] if name != best else 0)
            softmax(said, np.float32(1))
            found[2], found[5] = said[best], _explained(own, answers, best) * shrink * shrink
            found[6], found[9], found[10] = math.log(1 + length), scores[sentence], known / length
            found[8] = add_up(shared, support, spare) * (spare[best] + spare[none])
            logit = biases[best]
            for signal in range(len(found)):
                alone, helped = calibration[0, signal], calibration[1, signal]
                logit += found[signal] * (alone + trust[best] * (helped - alone))
            if len(veto[3]):
                add_up(own, veto, spare)
                vetoes[sentence] = 1 / (1 + math.exp(-veto_bias - spare[none]))
            sure = (1 - vetoes[sentence]) / (1 + math.exp(-logit))
        for place in range(GUESSES):
            # A runner-up gets its share of the doubt, and no more than its odds against the first.
            name, share = names[sentence, place], 0.0
            if name != NO_INTENT:
                share = min(
                    sure / max(chances[best], 1e-9), (1 - sure) / max(1 - chances[best], 1e-5)
                )
            confidence[sentence, place] = chances[name] * share if place else sure


@fast_kernel
def _rank(logits: Float32s, best: Int32s, wanted: bool) -> None:
    """Fill `best` with the places of the greatest."""
    last = len(best) - 1
    for place in range(len(best)):
        best[place] = NO_INTENT
    for name in range(len(logits) if wanted else 0):
        place = last + 1
        while place and (best[place - 1] == NO_INTENT or logits[best[place - 1]] < logits[name]):
            if place <= last:
                best[place] = best[place - 1]
            place -= 1
        if place <= last:
            best[place] = name


@fast_kernel
def _explained(found: Int32s, table: Table, name: int) -> np.float32:
    """The squared scales of the features that have a weight for the name."""
    scales, offsets, outputs, _ = table
    total = np.float32(0)
    for feature in found:
        held = False
        for entry in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
            held |= outputs[entry] == name
        total += scales[feature] * scales[feature] * held
    return total
