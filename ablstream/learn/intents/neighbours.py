"""Each utterance's nearest neighbours, and an embedding in which neighbours lie close together."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float32s, Float64s, Int32s, Records, fast_kernel, tally
from ablstream.learn.intents import tuning
from ablstream.learn.intents.kmeans import NEW, indicator, kmeans, unit_rows
from ablstream.learn.threads import side_by_side


def sparse_neighbours(queries: csr_array, rows: csr_array) -> csr_array:
    """[query, row]: the cosines of about the nearest rows, found through an inverted index.

    Time is linear in the number of queries, as each reads only its rarest features' entries.
    """
    index = rows.T.tocsr()
    spread = np.diff(index.indptr)[queries.indices]
    owners = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
    order = np.argsort(owners * (rows.shape[0] + 1) + spread, kind="stable")
    shape = (queries.shape[0], 2 * tuning.NEIGHBOURS)
    nearest, likeness = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    features, values = queries.indices[order], queries.data[order]

    def search(first: int) -> None:
        part = slice(first, first + tuning.AT_ONCE)
        _search(
            queries.indptr[first:], features, values,
            index.indptr, index.indices.view(np.uint32), index.data, tuning.ENTRIES_READ, first,
            np.zeros(rows.shape[0], np.float32), np.empty(tuning.ENTRIES_READ, np.uint32),
            nearest[part], likeness[part],
        )  # fmt: skip
        _cosines(
            queries.indptr[first:], features, values, rows.indptr, rows.indices, rows.data,
            np.zeros(rows.shape[1], np.float32), nearest[part], likeness[part],
        )  # fmt: skip

    side_by_side(search, range(0, len(nearest), tuning.AT_ONCE))
    return _keep_nearest(nearest, likeness, rows.shape[0])


def dense_neighbours(points: Float32s, seed: int) -> csr_array:
    """The same among an encoder's vectors. Each cell of them is compared with the cells nearby."""
    size, cell_size, count = len(points), tuning.AT_ONCE, min(tuning.NEIGHBOURS, len(points))
    unplaced, random = np.full(size, NEW, np.int32), np.random.default_rng(seed)
    cells = kmeans(points, unplaced, size // cell_size + 1, random)
    likeness_of_cells = points @ unit_rows(indicator(cells, cells.max() + 1).T @ points).T
    nearest, likeness = np.empty((size, count), np.int32), np.empty((size, count), np.float32)
    for cell in np.unique(cells):
        others = np.argsort(-likeness_of_cells[:, cell] - (cells == cell))[: 8 * cell_size]
        for own in np.array_split(
            found := np.flatnonzero(cells == cell), len(found) // cell_size + 1
        ):
            cosines = points[own] @ points[others].T
            best = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
            nearest[own], likeness[own] = others[best], np.take_along_axis(cosines, best, 1).clip(0)
    return _keep_nearest(nearest, likeness, size)


def random_walk(neighbours: csr_array) -> csr_array:
    """The chances of a step to another utterance. Those near to many others draw less."""
    links = neighbours + neighbours.T
    degrees = np.diff(links.indptr)
    # Only an utterance with no neighbour steps to itself.
    links.data[links.indices == np.where(degrees > 1, range(len(degrees)), -1).repeat(degrees)] = 0
    links.eliminate_zeros()
    links.data /= np.sqrt(links.sum(axis=1)).clip(1e-9)[links.indices]
    return stochastic(links)


def wander(walk: csr_array, values: Float32s, steps: int) -> Float32s:
    """Average `values` over neighbours, so many times."""
    for _ in range(steps):
        values = walk @ values
    return values


def links_between(walk: csr_array, labels: Int32s) -> Float64s:
    """[cluster, cluster]: the steps between them, as a mean of both ways."""
    size = int(labels.max(initial=-1)) + 1
    pairs = size * labels.repeat(np.diff(walk.indptr)) + labels.take(walk.indices)
    links = tally(pairs, walk.data, size * size).reshape(size, size)
    return (links + links.T) / 2


def stochastic(rows: csr_array) -> csr_array:
    """With rows that sum to 1."""
    rows = csr_array(rows, copy=True)
    rows.data /= rows.sum(axis=1).clip(1e-9).repeat(np.diff(rows.indptr))
    return rows


def _keep_nearest(nearest: Records, likeness: Float32s, size: int) -> csr_array:
    best = np.argsort(-likeness, axis=1, kind="stable")[:, : tuning.NEIGHBOURS]
    values, columns = (np.take_along_axis(a, best, 1).ravel() for a in (likeness, nearest))
    offsets = np.arange(len(best) + 1, dtype=np.int32) * np.int32(best.shape[1])
    graph = csr_array((values, columns.astype(np.int32), offsets), shape=(len(best), size))
    graph.eliminate_zeros()
    return graph


@fast_kernel
def _search(
    offsets: Int32s,
    features: Int32s,
    values: Float32s,
    first_entries: Int32s,
    entry_rows: Records,
    entry_values: Float32s,
    budget: int,
    skipped: int,
    sums: Float32s,
    touched: Records,
    nearest: Int32s,
    likeness: Float32s,
) -> None:
    """The rows that share most of each query's first features, best first."""
    last = nearest.shape[1] - 1
    for query in range(len(nearest)):
        count, left = 0, budget
        for place in range(offsets[query], offsets[query + 1]):
            first, size = first_entries[features[place]], first_entries[features[place] + 1]
            size -= first
            if size > left:  # each query reads another part of a long list
                first, size = first + (skipped + query) * 7919 % (size - left + 1), left
            for entry in range(np.uint64(first), np.uint64(first + size)):
                row = entry_rows[entry]
                touched[count] = row
                count += sums[row] == 0
                sums[row] += values[place] * entry_values[entry]
            left -= size
        for index in range(count):
            row = touched[index]
            total, sums[row] = sums[row], 0
            if total > likeness[query, last]:
                place = last
                while place and likeness[query, place - 1] < total:
                    nearest[query, place] = nearest[query, place - 1]
                    likeness[query, place] = likeness[query, place - 1]
                    place -= 1
                nearest[query, place], likeness[query, place] = row, total


@fast_kernel
def _cosines(
    offsets: Int32s,
    features: Int32s,
    values: Float32s,
    row_offsets: Int32s,
    row_features: Int32s,
    row_values: Float32s,
    dense: Float32s,
    nearest: Int32s,
    likeness: Float32s,
) -> None:
    """Replace each partial sum by the whole product."""
    for query in range(len(nearest)):
        for place in range(offsets[query], offsets[query + 1]):
            dense[features[place]] = values[place]
        for index in range(nearest.shape[1]):
            if likeness[query, index] > 0:
                row, total = nearest[query, index], np.float32(0)
                for entry in range(np.uint64(row_offsets[row]), np.uint64(row_offsets[row + 1])):
                    total += dense[np.uint32(row_features[entry])] * row_values[entry]
                likeness[query, index] = total
        for place in range(offsets[query], offsets[query + 1]):
            dense[features[place]] = 0
