"""The words that tell each intent from the others."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float64s, Int64s
from ablstream.learn.intents import tuning


def find_keywords(
    words: list[str], counts: csr_array, spread: Int64s, sizes: Float64s, total: int
) -> list[tuple[str, ...]]:
    """Common in it, and rare elsewhere. `counts` is [word, intent], and public."""
    cells = counts[: len(words)].tocoo()
    shares = cells.data / sizes[cells.col].clip(1)
    rarity = total / spread[cells.row].clip(1)
    worth = shares**1.5 * np.log1p(shares * rarity) * np.log1p(rarity) ** 2
    order = np.lexsort((-worth, cells.col))
    bounds = np.searchsorted(cells.col[order], np.arange(1, len(sizes)))
    ranked = np.split(cells.row[order], bounds)[: len(sizes)]
    return [tuple(words[word] for word in own[: tuning.KEYWORDS].tolist()) for own in ranked]
