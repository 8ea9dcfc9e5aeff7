"""Of the maximal non-crossing sets of a sentence, the one with the best geometric mean.

The mean is over the spans that cross another; the rest are always kept. No chart can insist that a
set be maximal, so all sets are tried while such spans are few. Past that, the better of two is
taken: the likeliest of the largest sets, and the set that takes the likeliest spans first.
"""

import numpy as np

from ablstream.abl.crossing import cheapest_first, contested, greatest_total
from ablstream.arrays import Bools, Float32s, Int32s, Int64s, kernel
from ablstream.brackets.network import MAX_WORDS
from ablstream.text.spans import TypedSpans

_MODULUS = 67  # the powers of two in an int64 all leave different remainders
_TIE = 1e-5  # means this close are equal but for rounding


def best_geometric_mean(spans: TypedSpans, costs: Float32s, exact_spans: int = 24) -> Bools:
    """`costs` are negative log probabilities. Of equal means, the larger set wins.

    All sets are tried where at most `exact_spans` (below 63) cross another.
    """
    crossed = contested(spans)
    spans, costs = spans.keep(crossed), costs[crossed]
    chosen = np.zeros(len(spans), bool)
    scratch = np.empty((2, _MODULUS), np.int64), np.empty((_MODULUS, 5), np.int64)
    ticks = np.rint(costs * (1 / _TIE)).astype(np.int64)
    _try_all_sets(spans.offsets, spans.starts, spans.ends, ticks, exact_spans, *scratch, chosen)
    many = spans.for_each_row(np.diff(spans.offsets) > exact_spans)
    if many.any():
        chosen[many] = _better_of_two(spans.keep(many), costs[many])
    kept = ~crossed
    kept[crossed] = chosen
    return kept


def _better_of_two(spans: TypedSpans, costs: Float32s) -> Bools:
    # One more span then outweighs the costs of a whole tree.
    reward = MAX_WORDS * np.float64(costs.max() + 1)
    candidates = greatest_total(spans, reward - costs), cheapest_first(spans, costs)
    sizes = np.diff(spans.offsets)
    firsts, sizes = spans.offsets[:-1][sizes > 0], sizes[sizes > 0]
    largest, greedy = (
        np.add.reduceat(costs * kept, firsts) / np.add.reduceat(kept, firsts) for kept in candidates
    )
    return np.where(np.repeat(largest <= greedy + _TIE, sizes), *candidates)


@kernel
def _try_all_sets(
    offsets: Int64s,
    starts: Int32s,
    ends: Int32s,
    costs: Int64s,
    exact_spans: int,
    by_bit: Int64s,
    stack: Int64s,
    chosen: Bools,
) -> None:
    """Bron and Kerbosch's search, on sets of spans held as bits.

    `free` spans may still be taken. `passed` ones were not, so a later one has to cross them.
    """
    rivals, cost = by_bit[0], by_bit[1]
    for sentence in range(len(offsets) - 1):
        first, count = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        if not 0 < count <= exact_spans:
            continue
        for one in range(count):
            start, end, crossing = starts[first + one], ends[first + one], 0
            for other in range(count):
                left, right = starts[first + other], ends[first + other]
                follows = (start < left) & (left < end) & (end < right)
                precedes = (left < start) & (start < right) & (right < end)
                crossing |= (follows | precedes) << other
            place = (1 << one) % _MODULUS
            rivals[place], cost[place] = crossing, costs[first + one]
        best = best_total = best_size = depth = 0
        free, passed, taken, total, size = (1 << count) - 1, 0, 0, 0, 0
        while True:
            pivot = passed & -passed if passed else free & -free
            options = free & (pivot | rivals[pivot % _MODULUS])
            if options:
                bit = options & -options
                free ^= bit
                if options != bit:
                    stack[depth, 0], stack[depth, 1], stack[depth, 2] = free, passed | bit, taken
                    stack[depth, 3], stack[depth, 4] = total, size
                    depth += 1
                free, passed = free & ~rivals[bit % _MODULUS], passed & ~rivals[bit % _MODULUS]
                taken, total, size = taken | bit, total + cost[bit % _MODULUS], size + 1
                continue
            gain = best_total * size - total * best_size
            if not passed and (gain > 0 or (gain == 0 and size > best_size)):
                best, best_total, best_size = taken, total, size
            if not depth:
                break
            depth -= 1
            free, passed, taken = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            total, size = stack[depth, 3], stack[depth, 4]
        for one in range(count):
            chosen[first + one] = best >> one & 1
