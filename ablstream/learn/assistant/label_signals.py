"""What tells a rightly labelled utterance from one of a topic that nobody taught."""

import numpy as np

from ablstream.arrays import Float32s, Float64s, Int32s, Int64s, grouped, tally
from ablstream.learn.assistant import tuning
from ablstream.learn.assistant.self_training import Seeds, SoftLabels
from ablstream.learn.counts import unit_length
from ablstream.learn.intents.kmeans import unit_rows
from ablstream.learn.intents.learner import Discovery
from ablstream.learn.intents.neighbours import stochastic, wander
from ablstream.learn.intents.space import Space


def label_signals(
    seeds: Seeds, discovery: Discovery, chosen: Int64s, labels: SoftLabels, logits: Float32s
) -> Float64s:
    """[chosen sentence, signal]. `logits` are the answers' classifier's."""
    names, chances = labels.names[:, 0], labels.chances[:, 0]
    logits, size = logits[np.arange(len(names)), names], logits.shape[1]
    # A topic errs as a whole, so its utterances speak for each other.
    topics = grouped(discovery.clusters.labels[chosen] * np.int64(size) + names)[1]
    topic_logits = np.bincount(topics, logits) / np.bincount(topics)
    return np.column_stack(
        [
            chances,
            labels.votes,
            logits,
            np.log1p(10 * topic_logits[topics].clip(0)),
            _nearest_seed(seeds, discovery.space.points, chosen, names),
            _likeness(seeds, discovery.space, chosen, names),
            _novelty(seeds, discovery, chosen, names),
        ]
    )


def _nearest_seed(seeds: Seeds, points: Float32s, chosen: Int64s, names: Int32s) -> Float32s:
    """The cosine with the nearest of its name once both are smoothed, and how near that one lay."""
    centres, found = (
        unit_rows(seeds.places.power(4) @ points),
        np.zeros((len(names), 2), np.float32),
    )
    order = np.argsort(-(nearness := seeds.nearness), kind="stable")
    for name in np.intersect1d(names, seeds.labels.indices):
        others = order[seeds.labels.indices[order] == name][: tuning.MOST_COMPARED]
        cosines = points[chosen[names == name]] @ centres[others].T
        nearest = nearness[others][cosines.argmax(axis=1)]
        found[names == name] = np.column_stack([cosines.max(axis=1), nearest])
    return found


def _likeness(seeds: Seeds, space: Space, chosen: Int64s, names: Int32s) -> Float64s:
    """How like its name's seeds its neighbourhood is worded: as such, and against their own."""
    rows, centres = space.vectors.matrix[chosen], unit_length((seeds.labels.T @ seeds.rows).tocsr())
    sizes = np.diff(rows.indptr)
    products = rows.data * centres.T.tocsr()[rows.indices, names.repeat(sizes)]
    cosines = tally(chosen.repeat(sizes), products, len(space.vectors)).astype(np.float32)
    cosines = wander(space.walk, cosines, 3)
    starts = seeds.labels.T @ seeds.places.power(2)
    usual = (starts @ cosines) / starts.sum(axis=1).clip(1e-6)
    return np.column_stack([cosines[chosen], cosines[chosen] / usual[names].clip(tuning.UNREACHED)])


def _novelty(seeds: Seeds, discovery: Discovery, chosen: Int64s, names: Int32s) -> Float64s:
    """How much later its neighbourhood came into the stream than that of any seed of its name."""
    counts = np.bincount(births := grouped(discovery.births)[1])
    ranks = ((np.cumsum(counts) - counts / 2) / len(births)).astype(np.float32)
    ranks = wander(discovery.space.walk, ranks[births], 2)
    latest, places = np.zeros(seeds.labels.shape[1]), stochastic(seeds.places.power(4))
    np.maximum.at(latest, seeds.labels.indices, places @ ranks)
    return (ranks[chosen] - latest[names]).clip(0) * (latest[names] > 0)
