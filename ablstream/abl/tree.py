"""A sentence with unlabelled brackets, as a treebank or a parser gives it."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

Span = tuple[int, int]  # counts words; the end is excluded

# Universal Dependencies, and the Penn, Chinese, French, NEGRA and Alpino treebanks.
PUNCTUATION_TAGS = frozenset(
    "PUNCT , . : `` '' \" -LRB- -RRB- HYPH NFP PU PONCT $, $. $*LRB* $LRB $[ LET".split()  # noqa: SIM905
)


class Tree(NamedTuple):
    words: list[str]
    spans: set[Span]
    line: int = 0  # where it starts in its file
    punctuation: frozenset[int] = frozenset()  # positions in `words`

    def without(self, positions: frozenset[int]) -> "Tree":
        """The same brackets around the other words."""
        if not positions:
            return self
        kept = [position not in positions for position in range(len(self.words))]
        before = [0, *accumulate(kept)]
        spans = {(before[start], before[end]) for start, end in self.spans}
        words = [word for position, word in enumerate(self.words) if kept[position]]
        return Tree(words, {(start, end) for start, end in spans if start < end}, self.line)


def without_punctuation(trees: Iterable[Tree]) -> list[Tree]:
    """Sentences of punctuation alone are left out."""
    return [bare for tree in trees if (bare := tree.without(tree.punctuation)).words]
