"""From a sample to clusters of utterances, with their ids and their classifier."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ablstream.arrays import Bools, Float32s, Int32s, Int64s, tally
from ablstream.grammar.hashing import hash_whole
from ablstream.grammar.intents.classifier import Classifier
from ablstream.learn.intents import tuning
from ablstream.learn.intents.assignments import Assignments
from ablstream.learn.intents.discovery import cluster, extend
from ablstream.learn.intents.ids import IntentIds
from ablstream.learn.intents.kmeans import NEW
from ablstream.learn.intents.neighbours import links_between
from ablstream.learn.intents.space import Space
from ablstream.learn.intents.vectors import Vectors
from ablstream.learn.regression import fit_softmax, likeliest_cells
from ablstream.learn.utterances import Utterances
from ablstream.learn.warm_start import NO_ID, inherit_ids


class Clusters(NamedTuple):
    labels: Int32s  # [sentence]
    ids: Int32s  # [label]
    links: Float32s  # [label, label]: the steps of the random walk between them


class Discovery:
    """It knows nothing of names or answers."""

    def __init__(
        self,
        utterances: Utterances,
        valued: Bools,
        encoded: Float32s | None,
        last: Assignments,
        ids: IntentIds,
        seed: int,
    ) -> None:
        self._utterances, hashes = utterances, hash_whole(utterances.anonymous)
        self.valued = valued  # [position]: whether it is in a slot's value
        self.space = Space(Vectors.of_sample(utterances), encoded, seed)
        self.classifier: Classifier | None = None  # see `adopt`
        before, self.births = last.of(hashes)
        published, places = np.unique(np.append(np.abs(before), NO_ID), return_inverse=True)
        homes, young = (places[:-1] - 1).astype(np.int32), before <= NO_ID
        kept = last.links_of(published[1:])
        if extended := extend(utterances, self.space, valued, homes, young):
            labels, young, links = extended
        else:
            homes[young], young, kept = NEW, np.zeros_like(young), None
            labels = cluster(utterances, self.space, valued, homes, np.arange(len(homes)))
        if kept is None:
            links = links_between(self.space.walk, labels)
        else:
            links[: len(kept), : len(kept)] += kept
        # A cluster of young utterances may have lost them all to a new topic.
        used = np.unique(labels)
        labels, links = used.searchsorted(labels).astype(np.int32), links[np.ix_(used, used)]
        inherited = inherit_ids(published[homes + 1], labels, set())
        numbers = np.zeros(labels.max(initial=-1) + 1, np.int32)
        for label in np.argsort(-tally(labels, utterances.traffic, 0), kind="stable").tolist():
            numbers[label] = inherited.get(label) or ids.take()
        self.clusters, rising = (
            Clusters(labels, numbers, links.astype(np.float32)),
            np.argsort(numbers),
        )
        flat = self.clusters.links[np.ix_(rising, rising)].ravel()
        order, numbers = np.argsort(hashes, kind="stable"), np.where(young, -1, 1) * numbers[labels]
        self.assignments = Assignments(hashes[order], numbers[order], self.births[order], flat)

    def members(self, label: str) -> Int64s:
        """The sampled sentences of the cluster with this id, if there is one."""
        is_wanted = np.array([label == f"i{number}" for number in self.clusters.ids.tolist()], bool)
        return np.flatnonzero(is_wanted[self.clusters.labels])

    def adopt(self, classifier: Classifier | None) -> None:
        """Take one that `fit` gave, now or for an earlier sample, and its features with it."""
        self.classifier = classifier
        if classifier and classifier.features is not self.space.vectors.features:
            self.space.vectors = Vectors.of_sample(self._utterances, classifier.features)

    def fit(self) -> Classifier | None:
        """With an output for each cluster that it finds in the sample. None if there is none."""
        vectors, labels, size = self.space.vectors, self.clusters.labels, len(self.clusters.ids)
        if not size:
            return None
        cells = likeliest_cells(self._utterances.public_counts(vectors.held, labels, size), labels)
        hard = labels[:, None], np.ones((len(labels), 1))
        linear = fit_softmax(vectors.rows, cells, *hard, self._utterances.lessons, tuning.SCHEDULE)
        whole = Classifier(vectors.features, linear, self.clusters.ids.astype(np.int64))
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
