"""From a sample to clusters of utterances, with their ids and their classifier."""

from functools import cached_property

import numpy as np

from ablstream.arrays import Float32s, Int32s, Int64s, tally
from ablstream.grammar.hashing import hash_whole
from ablstream.grammar.intents.classifier import Classifier
from ablstream.grammar.model import Grammar
from ablstream.learn.intents import tuning
from ablstream.learn.intents.assignments import Assignments
from ablstream.learn.intents.discovery import discover
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.space import Space
from ablstream.learn.regression import fit_softmax, likeliest_cells
from ablstream.learn.utterances import Utterances


class Discovery:
    """It knows nothing of names or answers."""

    def __init__(
        self,
        utterances: Utterances,
        grammar: Grammar,
        encoded: Float32s | None,
        last: Assignments,
        ids: IntentIds,
        seed: int,
    ) -> None:
        self._utterances, hashes = utterances, hash_whole(utterances.anonymous)
        slots = [int(label[1:]) for label, entry in grammar.classes.items() if entry.slot]
        self.valued = utterances.within(slots)  # [position]: whether it is in a slot's value
        self.space = Space(utterances, encoded, seed)
        before, self.births = last.of(hashes)
        self.clusters = clusters = discover(utterances, self.space, self.valued, before, seed)
        self._numbers = np.array(clusters.ids, np.int32)
        for label in np.argsort(-tally(clusters.labels, utterances.traffic, 0), kind="stable"):
            self._numbers[label] = self._numbers[label] or ids.take()
        order, numbers = np.argsort(hashes, kind="stable"), self._numbers[clusters.labels]
        numbers[clusters.provisional] *= -1
        self.assignments = Assignments(hashes[order], numbers[order], self.births[order])

    def members(self, label: str) -> Int64s:
        """The sampled sentences of the cluster with this id, if there is one."""
        is_wanted = np.array([label == f"i{number}" for number in self._numbers.tolist()], bool)
        return np.flatnonzero(is_wanted[self.clusters.labels])

    @cached_property
    def classifier(self) -> Classifier | None:
        """With an output for each cluster that it finds in the sample. None if there is none."""
        vectors, labels, size = self.space.vectors, self.clusters.labels, len(self._numbers)
        if not size:
            return None
        cells = likeliest_cells(self._utterances.public_counts(vectors.held, labels, size), labels)
        hard = labels[:, None], np.ones((len(labels), 1))
        linear = fit_softmax(vectors.rows, cells, *hard, self._utterances.lessons, tuning.SCHEDULE)
        whole = Classifier(vectors.features, linear, self._numbers.astype(np.int64))
        used = tally(self._classify(whole) + 1, None, size + 1)[1:] > 0
        if not used.any():
            return None
        return Classifier(vectors.features, linear.with_outputs(used), whole.ids[used])

    @cached_property
    def classified(self) -> Int32s:
        """[sentence]: its output of `classifier`, which must exist."""
        assert self.classifier
        return self._classify(self.classifier)

    def _classify(self, classifier: Classifier) -> Int32s:
        vectors, apart = self.space.vectors, np.arange(len(classifier.ids), dtype=np.int32)
        return classifier.decide(vectors.found, vectors.starts, apart)[0]
