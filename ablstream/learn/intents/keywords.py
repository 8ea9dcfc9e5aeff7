"""The words that tell each intent from the others."""

import numpy as np
from scipy.sparse import csr_array

from ablstream.arrays import Int64s

_KEYWORDS = 8  # more than are shown, as a block may take some


def find_keywords(
    words: list[str], counts: csr_array, spread: Int64s, sizes: Int64s
) -> list[tuple[str, ...]]:
    """By their part in its divergence from the stream. `counts` is [word, intent], and public."""
    cells = counts[: len(words)].tocoo()
    shares = cells.data / sizes[cells.col].clip(1)
    # The second term ranks by use where there is one intent, and nothing to diverge from.
    worth = shares * (np.log(shares * sizes.sum() / spread[cells.row].clip(1)) + 0.01)
    order = np.lexsort((-worth, cells.col))
    order = order[worth[order] > 0]
    bounds = np.searchsorted(cells.col[order], np.arange(1, len(sizes)))
    ranked = np.split(cells.row[order], bounds)
    return [tuple(words[word] for word in own[:_KEYWORDS].tolist()) for own in ranked]
