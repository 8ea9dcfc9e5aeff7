"""From a sample and people's answers to intents, with their classifier."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Records, tally
from ablstream.grammar.classifier import STEP, Classifier
from ablstream.grammar.intent_features import WORD
from ablstream.grammar.model import Grammar, Intent
from ablstream.grammar.segment import Segmenter
from ablstream.learn.answers import Answer
from ablstream.learn.intents import tuning
from ablstream.learn.intents.assignments import Assignments, hashes_of
from ablstream.learn.intents.discovery import discover
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.keywords import find_keywords
from ablstream.learn.intents.kmeans import indicator, unit_rows
from ablstream.learn.intents.neighbours import sparse_neighbours
from ablstream.learn.intents.regression import fit_weights, public_counts
from ablstream.learn.intents.space import Space
from ablstream.learn.intents.spreading import UNTAUGHT, spread_answers
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.utterances import Utterances
from ablstream.text.sentences import Sentences


class Intents(NamedTuple):
    by_id: dict[str, Intent]  # commonest first
    classifier: Classifier | None
    of_sentence: Int32s  # the sample's, as the classifier finds them
    certainty: Float32s  # [sentence]: of its taught name, or 0


class IntentLearner:
    """Clusters the sample once. `fit` may then be called for each new set of answers."""

    def __init__(
        self,
        utterances: Utterances,
        grammar: Grammar,
        segmenter: Segmenter,
        encoded: Float32s | None,
        last: Assignments,
        ids: IntentIds,
        kept: set[int],
        seed: int,
    ) -> None:
        self._utterances, self._segmenter, self._ids, self._seed = utterances, segmenter, ids, seed
        hashes = hashes_of(utterances.anonymous)
        slots = [int(label[1:]) for label, entry in grammar.classes.items() if entry.slot]
        self.space = Space(utterances, encoded, seed)
        self.clusters = clusters = discover(
            utterances, self.space, slots, last.of(hashes), kept, seed
        )
        self.numbers = list(clusters.ids)
        for label in np.argsort(-tally(clusters.labels, utterances.traffic, 0), kind="stable"):
            self.numbers[label] = self.numbers[label] or ids.take()
        order = np.argsort(hashes, kind="stable")
        numbers = np.array(self.numbers, np.int32)[clusters.labels]
        numbers[clusters.provisional] *= -1
        self.assignments = Assignments(hashes[order], numbers[order])

    @cached_property
    def untaught(self) -> Intents:
        return self.fit((), {})

    def fit(self, answers: Sequence[Answer], given: Mapping[int, str]) -> Intents:
        """`given` holds the names that a person gave to ids, which answers leave alone."""
        vectors, labels, numbers = self.space.vectors, self.clusters.labels, self.numbers
        names: list[str | None] = [None] * len(numbers)
        certainty = np.zeros(len(labels), np.float32)
        if answers := [answer for answer in answers if answer.intent]:
            sentences = Sentences.from_words(answer.words for answer in answers)
            phrases = self._segmenter.segment(sentences)
            vectors = vectors.extended(sentences, phrases)
            labels, numbers, names, certainty = self._teach(
                vectors, vectors.of(sentences, phrases), answers, given
            )
        if not numbers:
            return Intents({}, None, labels, certainty)
        return self._describe(vectors, labels, certainty, numbers, names, set(given))

    def locate(self, answers: Sequence[Answer]) -> tuple[Bools, Float32s]:
        """Which sentences of the sample they answer, and where they lie among its points."""
        sentences = Sentences.from_words(answer.words for answer in answers)
        taught = self.space.vectors.of(sentences, self._segmenter.segment(sentences))
        cosines = sparse_neighbours(taught.matrix, self.space.vectors.matrix)
        points = unit_rows(cosines.power(8) @ self.space.points)
        return np.isin(hashes_of(self._utterances.sentences), hashes_of(sentences)), points

    def _teach(
        self, vectors: Vectors, taught: Vectors, answers: list[Answer], given: Mapping[int, str]
    ) -> tuple[Int32s, list[int], list[str | None], Float32s]:
        """A cluster takes the name of most of its utterances, and the others move to theirs.

        Returns the labels of the sample and then of the answers, and each label's id and name.
        """
        called = sorted({str(answer.intent) for answer in answers})
        number_of = {name: number for number, name in enumerate(called)}
        said = np.array([number_of[str(answer.intent)] for answer in answers], np.int32)
        labels, numbers = self.clusters.labels, list(self.numbers)
        spread = spread_answers(self.space, labels, vectors.matrix[: len(labels)], taught, said)
        votes = (
            indicator(labels, len(numbers)).T @ indicator(spread.names + 1, len(called) + 1)
        ).toarray()
        name_of = votes.argmax(axis=1) - 1
        fixed = np.isin(numbers, list(given))
        name_of[fixed] = [number_of.get(given[n], UNTAUGHT) for n in numbers if n in given]

        claims = votes[:, 1:] + 1
        claims[name_of[:, None] != np.arange(len(called))] = 0
        homes = claims.argmax(axis=0) if numbers else np.zeros(len(called), np.int64)
        homeless = np.flatnonzero(~claims.any(axis=0))
        homes[homeless] = len(numbers) + np.arange(len(homeless))
        for name in (called[number] for number in homeless):
            numbers.append(self._ids.of_name(name, {n for n in given if given[n] != name}))
        staying = (spread.names == name_of[labels]) | (spread.names == UNTAUGHT) | fixed[labels]
        labels = np.append(np.where(staying, labels, homes[spread.names]), homes[said])
        names = [[*called, None][number] for number in np.append(name_of, homeless)]
        return labels.astype(np.int32), numbers, names, spread.certainty

    def _describe(
        self,
        vectors: Vectors,
        labels: Int32s,
        certainty: Float32s,
        numbers: list[int],
        names: list[str | None],
        named: set[int],
    ) -> Intents:
        utterances, size, sampled = self._utterances, len(numbers), len(self._utterances)
        counts = public_counts(utterances, vectors.held, labels, size)
        repeats = np.full(len(labels), tuning.ANSWER_WEIGHT)
        repeats[:sampled] = np.log2(utterances.sentences.weights).clip(1)
        lessons = np.arange(len(labels)).repeat(repeats)
        offsets, intents, weights = fit_weights(vectors, labels, counts, lessons, self._seed)
        classifier = Classifier(
            vectors.features,
            _in_steps(vectors.scales),
            offsets,
            intents,
            _in_steps(weights),
            np.arange(size, dtype=np.int32),
            vectors.found[vectors.starts[sampled] :, WORD].copy(),
            labels[sampled:],
        ).grouped(names)
        found = classifier.decide(vectors.found, vectors.starts[: sampled + 1])[0]

        uses = tally(found + 1, utterances.traffic, size + 1)[1:]
        wanted = (uses > 0) | np.isin(numbers, list(named))
        wanted[labels[sampled:]] = True
        order = np.lexsort((np.array(numbers), -uses))
        order = order[wanted[order]]
        spread = np.bincount(vectors.held.indices, minlength=len(vectors.features))
        keywords = find_keywords(
            vectors.features.words, counts, spread, np.bincount(labels, minlength=size)
        )
        total = max(float(utterances.traffic.sum()), 1.0)
        by_id = {
            f"i{numbers[label]}": Intent(
                names[label],
                round(uses[label]),
                round(float(uses[label]) / total, 6),
                keywords[label],
            )
            for label in order.tolist()
        }
        place = np.full(size + 1, -1, np.int32)
        place[order] = np.arange(len(order))
        return Intents(
            by_id, classifier.renumbered(place) if by_id else None, place[found], certainty
        )


def _in_steps(values: Records) -> Int32s:
    return np.rint(values / STEP).astype(np.int32)
