"""Join batches and cut them up, keeping each rejection with its record."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, pairwise

from ablstream.text.batch import Batch


def append(batch: Batch, more: Batch) -> None:
    start = len(batch.texts)
    batch.rejections.extend(r._replace(record=start + r.record) for r in more.rejections)
    batch.texts.extend(more.texts)
    if more.speakers and batch.speakers is None:
        object.__setattr__(batch, "speakers", [""] * start)
    if batch.speakers is not None:
        batch.speakers.extend(more.speakers or [""] * len(more.texts))


def cut(batch: Batch, sizes: Iterable[int]) -> list[Batch]:
    starts = [0, *accumulate(sizes)]
    parts = [Batch(batch.texts[start:end]) for start, end in pairwise(starts)]
    for rejection in batch.rejections:
        number = bisect_right(starts, rejection.record) - 1
        parts[number].rejections.append(
            rejection._replace(record=rejection.record - starts[number])
        )
    return parts
