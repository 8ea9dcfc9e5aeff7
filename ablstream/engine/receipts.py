"""Split a batch into sentences, and account for each of its records."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np

from ablstream.errors import InputError
from ablstream.limits import BATCH_BYTES
from ablstream.store.counters import Counters
from ablstream.text.admission import admit
from ablstream.text.batch import Batch, Receipt
from ablstream.text.sentences import Sentences
from ablstream.text.speakers import hash_speakers
from ablstream.text.tokenizer import Tokenizer

# Splitting takes up to fifty times its text in memory, so a large batch is split in slices.
_SLICE_CHARACTERS = 4 * BATCH_BYTES


def split_batch(
    batch: Batch, tokenizer: Tokenizer, speaker_key: bytes, take: Callable[[Sentences], object]
) -> tuple[Receipt, Counters]:
    """`take` is given the sentences that are accepted, a slice at a time."""
    if batch.speakers is not None and len(batch.speakers) != len(batch.texts):
        raise InputError(f"{len(batch.texts):,} texts have {len(batch.speakers):,} speakers.")
    speakers = (
        hash_speakers(batch.speakers, speaker_key)
        if batch.speakers and any(batch.speakers)
        else None
    )
    ends = (np.fromiter(map(len, batch.texts), np.int64) + 1).cumsum()
    slices = ends // (batch.bulk * _SLICE_CHARACTERS)
    cuts = [0, *(np.flatnonzero(np.diff(slices)) + 1).tolist(), len(batch.texts)]
    rejections, accepted, words = list(batch.rejections), 0, 0
    for start, end in pairwise(cuts):
        sentences, refused = admit(Batch(batch.texts[start:end]), tokenizer)
        rejections += [each._replace(record=start + each.record) for each in refused]
        if speakers is not None:
            sentences = replace(sentences, speakers=speakers[start:end])
        if not sentences.lengths.all():
            sentences = sentences.take(np.flatnonzero(sentences.lengths))
        if len(sentences):
            take(sentences)
        accepted += len(sentences)
        words += len(sentences.text) - len(sentences)
    skipped = len(batch.texts) - accepted - len(rejections)
    reasons: dict[str, int] = dict(Counter(rejection.reason for rejection in rejections))
    counted = Counters(accepted, words, skipped=skipped, rejections=reasons)
    return Receipt(accepted, skipped, sorted(rejections)), counted
