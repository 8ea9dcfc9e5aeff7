"""The words that tell each intent from the others."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Float64s, Int64s

_KEYWORDS = 8  # more than are shown, as a block may take some


def find_keywords(
    words: list[str], counts: csr_array, spread: Int64s, sizes: Float64s, total: int
) -> list[tuple[str, ...]]:
    """Common in it, and rare elsewhere. `counts` is [word, intent], and public."""
    cells = counts[: len(words)].tocoo()
    shares = cells.data / sizes[cells.col].clip(1)
    # The floor ranks by use where there is one intent, and nothing to differ from.
    rarity = np.log(total / spread[cells.row].clip(1)).clip(0.1)
    lift = shares * total / spread[cells.row].clip(1)
    worth = shares**1.5 * np.log(lift.clip(1) + 0.01) * rarity**2
    order = np.lexsort((-worth, cells.col))
    bounds = np.searchsorted(cells.col[order], np.arange(1, len(sizes)))
    ranked = np.split(cells.row[order], bounds)
    return [tuple(words[word] for word in own[:_KEYWORDS].tolist()) for own in ranked][: len(sizes)]
