"""Rank the names for each utterance, and say how sure the first is."""

import math

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, fast_kernel
from ablstream.grammar.intents.features import COLUMNS, NO_FEATURE
from ablstream.grammar.intents.hashed_features import KINDS
from ablstream.grammar.intents.linear import Table, add_up, softmax
from ablstream.grammar.understanding import GUESSES, NO_INTENT, THRESHOLD

# What confidence is made of. Snapshots store weights for each, in this order.
(
    ODDS,  # the log odds of the first name against all others and none
    RUNNER_UP,  # the second's logit
    CONTRARY,  # the most by which a head or a tail of the utterance prefers another name
    LENGTH,
    SAID,  # the first name's logit by the answers alone
    EXPLAINED,  # the share of the utterance's vector that its answers hold
    HEARD,  # the share that its part of the stream holds. From here on, times the trust
    SUPPORT,  # the chance that the stream's utterances like this one are rightly named
    SCORE,
    PUBLIC,  # the share of its words that the stream knows
    SIGNALS,
) = range(11)
VETO_BIAS = -4.0
_UNASKED = np.float32(1.0)  # nats by which a barred name is less likely. People still ask for it
_LARGEST = 8.0  # of a signal: the network was not fitted past it

Texts = tuple[Int32s, Int64s, Int32s, Int64s, Float32s]
Network = tuple[Float32s, Float32s, Float32s]
Tables = tuple[tuple[Table, Table, Table, Table], Float32s, Network]


@fast_kernel
def guess_each(
    texts: Texts,
    tables: Tables,
    barred: Bools,
    work: Float32s,
    guesses: tuple[Int32s, Float32s, Float32s, Float32s],
) -> None:
    """`texts` are hashed features with their positions' starts, public ones, starts and scores.

    `work` is [3 + the positions of the longest sentence, 2, name].
    """
    hashed, hashed_starts, public, starts, scores = texts
    (answers, veto, stream, support), trust, network = tables
    names, confidence, vetoes, signals = guesses
    logits, chances, spare = work[0, 0], work[0, 1], work[1, 0]
    held, sums = work[2], work[3:]  # [by the answers | by the stream, name], and so for each word
    none = len(trust)
    for sentence in range(len(names)):
        first, stop = starts[sentence], starts[sentence + 1]
        own = hashed[hashed_starts[first] : hashed_starts[stop]]
        shared, length, known = public[COLUMNS * first : COLUMNS * stop], stop - first - 1, 0
        for place in range(0, len(shared), COLUMNS):
            known += shared[place] != NO_FEATURE
        is_strange = known == 0
        for feature in own:
            is_strange &= feature < KINDS
        by_answers = by_stream = np.float32(1e-9)
        for at in range(length + 1):
            for model in range(2):
                for name in range(none + 1):
                    sums[at, model, name] = sums[at - 1, model, name] if at else 0
                    held[model, name] = held[model, name] if at else 0
            spelled = hashed[hashed_starts[first + at] : hashed_starts[first + at + 1]]
            by_answers += _add(spelled, answers, sums[at, 0], held[0])
            by_stream += _add(
                shared[COLUMNS * at : COLUMNS * (at + 1)], stream, sums[at, 1], held[1]
            )
        said, heard = sums[length, 0], sums[length, 1]
        shrinks = np.float32(1 / math.sqrt(by_answers)), np.float32(1 / math.sqrt(by_stream))
        for name in range(none):
            logits[name] = chances[name] = _blend(said[name], heard[name], shrinks, trust[name])
        for name in range(len(barred)):
            logits[name] = chances[name] = logits[name] - barred[name] * _UNASKED
        chances[none] = 0
        softmax(chances, np.float32(1))
        _rank(logits[: 0 if is_strange else none], barred, names[sentence])
        best, second, found = names[sentence, 0], names[sentence, 1], signals[sentence]
        if best == NO_INTENT:
            for place in range(GUESSES):
                confidence[sentence, place] = 0
            continue

        rest = max(1 - chances[best], 1e-5)
        found[ODDS] = math.log(max(chances[best], 1e-5) / rest)
        found[RUNNER_UP] = max(logits[second], 0) if second != NO_INTENT else 0
        found[LENGTH] = math.log(1 + length)
        found[SAID] = math.log(1 + max(said[best] * shrinks[0], 0))
        found[EXPLAINED] = held[0, best] * (shrinks[0] * shrinks[0])
        found[HEARD] = trust[best] * held[1, best] * (shrinks[1] * shrinks[1])
        supported = _logistic(add_up(shared, support, spare) * (spare[best] + spare[none]))
        found[SUPPORT] = trust[best] * supported
        found[SCORE] = trust[best] * scores[sentence]
        found[PUBLIC] = trust[best] * known / max(length, 1)
        found[CONTRARY] = _contrary(sums[: max(length - 1, 0)], logits, shrinks, trust, best)
        if len(veto[3]):
            add_up(own, veto, spare)
            vetoes[sentence] = _logistic(VETO_BIAS + spare[none])
        # However familiar the words, nobody should act on a name that another is half as likely
        # as, or that a trusted stream does not support.
        most = 1 - trust[best] * (1 - supported)
        if second != NO_INTENT:
            most = min(most, chances[best] / (chances[best] + 2 * chances[second] + 1e-9))
        sure = min(_sureness(found, network, best), most if most < THRESHOLD else 1)
        sure *= 1 - vetoes[sentence]
        confidence[sentence, 0] = sure
        # A runner-up gets its share of the doubt, and no more than its odds against the first.
        share = min(sure / max(chances[best], 1e-9), (1 - sure) / rest)
        for place in range(1, GUESSES):
            confidence[sentence, place] = chances[names[sentence, place]] * share


@fast_kernel
def _contrary(
    heads: Float32s,
    logits: Float32s,
    shrinks: tuple[np.float32, np.float32],
    trust: Float32s,
    best: int,
) -> float:
    """It is large where an utterance holds two requests."""
    most = np.float32(0)
    for at in range(len(heads)):
        said, heard = heads[at, 0], heads[at, 1]
        head = _blend(said[best], heard[best], shrinks, trust[best])
        tail, top = logits[best] - head, np.int32(0)
        for name in range(len(trust)):  # it vectorises with the greatest found among integers
            part = _blend(said[name], heard[name], shrinks, trust[name])
            top = max(
                top, np.int32(256 * (part - head)), np.int32(256 * (logits[name] - part - tail))
            )
        most = max(most, np.float32(top / 256))
    return float(most)


@fast_kernel
def _blend(
    said: np.float32, heard: np.float32, shrinks: tuple[np.float32, np.float32], trust: np.float32
) -> np.float32:
    return (np.float32(1) - trust) * said * shrinks[0] + trust * heard * shrinks[1]


@fast_kernel
def _sureness(signals: Float32s, network: Network, name: int) -> float:
    biases, hidden, output = network
    for signal in range(SIGNALS):
        signals[signal] = min(signals[signal], _LARGEST)
    logit = output[-1]
    for unit in range(len(output) - 1):
        total = biases[name, unit]
        for signal in range(SIGNALS):
            total += signals[signal] * hidden[signal, unit]
        logit += output[unit] * _logistic(total)
    return _logistic(logit)


@fast_kernel
def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 30)))


@fast_kernel
def _rank(logits: Float32s, barred: Bools, best: Int32s) -> None:
    """Fill `best` with the places of the greatest, and then with NO_INTENT."""
    last = len(best) - 1
    for place in range(len(best)):
        best[place] = NO_INTENT
    for name in range(len(logits)):
        if len(barred) and barred[name]:
            continue
        place = last + 1
        while place and (best[place - 1] == NO_INTENT or logits[best[place - 1]] < logits[name]):
            if place <= last:
                best[place] = best[place - 1]
            place -= 1
        if place <= last:
            best[place] = name


@fast_kernel
def _add(found: Int32s, table: Table, sums: Float32s, held: Float32s) -> np.float32:
    """Returns the features' squared scales. `held` gains those that have a weight for each name."""
    (scales, offsets, outputs, weights), squares = table, np.float32(0)
    for feature in found:
        scale = scales[np.uint32(feature)]
        squares += scale * scale
        for entry in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
            sums[outputs[entry]] += scale * weights[entry]
            held[outputs[entry]] += scale * scale
    return squares
