"""Find the blocks whose text was forgotten, once the stream holds them again."""

import numpy as np

from ablstream.learn.edits import Edits
from ablstream.learn.phrases.members import spell_rows
from ablstream.text.privacy import is_public
from ablstream.trees.evidence import Evidence


def returned_blocks(edits: Edits, evidence: Evidence) -> list[str]:
    """Those that could be published. `Edits.recognising` puts them in force."""
    if not edits.hashed_blocks:
        return []
    lengths, sample = list(edits.hashed_blocks.values()), evidence.sample
    rows = np.flatnonzero(evidence.public & np.isin(evidence.phrases.lengths, lengths))
    texts = spell_rows(evidence, rows)
    if max(lengths) > len(evidence.phrases.levels):  # only a whole utterance can show it
        texts += map(" ".join, sample.take(np.flatnonzero(is_public(1, sample.weights))))
    return sorted(set(edits.recognising(texts).blocks).difference(edits.blocks))
