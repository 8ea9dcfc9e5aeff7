"""ABL's clustering: types that share a span anywhere in the corpus become one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ablstream.abl.disjoint_sets import join_pairs
from ablstream.text.spans import SENTENCE_TYPE, TypedSpans


def merge_types(corpus: Sequence[TypedSpans]) -> Iterator[TypedSpans]:
    """Each span is left with one type: the smallest of all that are merged with its own."""
    pairs = [np.full((2, 1), SENTENCE_TYPE, np.int32)]
    for batch in corpus:
        repeats = np.flatnonzero(~batch.first_rows())
        pairs.append(np.stack((batch.types[repeats - 1], batch.types[repeats])))
    shared, members = np.unique(np.concatenate(pairs, axis=1), return_inverse=True)
    roots = np.arange(len(shared), dtype=np.int32)
    join_pairs(roots, *members.reshape(2, -1).astype(np.int32))
    merged = shared[roots]
    for batch in corpus:
        batch = batch.keep(batch.first_rows())
        places = np.searchsorted(shared, batch.types, "right") - 1
        yield replace(
            batch, types=np.where(shared[places] == batch.types, merged[places], batch.types)
        )
