"""Give its own intent to what is said often and has nothing in common with the rest of a cluster.

Clustering counts an utterance once however often it is said, so it leaves "stop" just anywhere.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ablstream.arrays import Float64s, Int32s, tally
from ablstream.learn.intents import tuning
from ablstream.text.privacy import PUBLIC_UTTERANCES


def part_strangers(wording: csr_array, traffic: Float64s, labels: Int32s) -> Int32s:
    """A cluster's parts are joined by no feature. The busiest, and the quiet ones, stay."""
    size, count = len(labels), int(labels.max(initial=0)) + 1
    often = max(PUBLIC_UTTERANCES, tuning.OWN_SHARE * traffic.sum())
    owners = np.arange(size).repeat(np.diff(wording.indptr))
    cell_of = np.unique(wording.indices * np.int64(count) + labels[owners], return_inverse=True)[1]

    # One word in common does not hold a frequent utterance that is unlike the others as a whole.
    sums = tally(cell_of, wording.data, 0)
    products = tally(owners, wording.data * (sums[cell_of] - wording.data), size)
    squares = tally(labels[owners], wording.data * sums[cell_of], count)[labels] - 2 * products - 1
    apart = (traffic >= often) & (products < tuning.UNLIKE * np.sqrt(squares.clip(0)))

    held, nodes = ~apart[owners], size + len(sums)
    links = csr_array((held[held], (owners[held], size + cell_of[held])), shape=(nodes, nodes))
    parts = connected_components(links, directed=False)[1][:size]
    busy = tally(parts, traffic, 0)[parts] * (np.diff(wording.indptr) > 0)
    order = np.lexsort((-busy, labels))
    busiest = parts[order[np.searchsorted(labels[order], labels)]]
    return np.where((busy >= often) & (parts != busiest), count + parts, labels).astype(np.int32)
