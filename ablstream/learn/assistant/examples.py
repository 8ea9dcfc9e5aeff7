"""The typical utterances of an intent, which are what naming it says."""

import numpy as np

from ablstream.arrays import Int64s
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.understanding import THRESHOLD
from ablstream.learn.assistant import tuning
from ablstream.text.sentences import Sentences


def typical_of(label: str, snapshot: Snapshot, sample: Sentences, is_old: bool = False) -> Int64s:
    """The first in the sample to which the snapshot gives that intent. Doubtful ones come last.

    If the snapshot `is_old` they are left out, as they may be of a topic that it never saw.
    """
    intent, members, doubts = list(snapshot.grammar.intents).index(label), [], []
    for first in range(0, len(sample), tuning.SUBSAMPLE):
        some = sample.take(np.arange(first, min(first + tuning.SUBSAMPLE, len(sample))))
        _, verdicts, scores, _, _ = snapshot.parser.understand(some.without_unused_words())
        own = np.flatnonzero(verdicts.intents == intent)
        members += (first + own).tolist()
        doubts += (np.minimum(verdicts.confidence, scores)[own] < THRESHOLD).tolist()
        if doubts.count(False) >= tuning.EXAMPLES:
            break
    count = min((is_old and doubts.count(False)) or len(doubts), tuning.EXAMPLES)
    return np.array(members, np.int64)[np.argsort(doubts, kind="stable")[:count]]
