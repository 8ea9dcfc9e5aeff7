"""Score the spans that a model finds for a treebank's sentences."""

from collections.abc import Callable

from ablstream.research.scoring import Score, score_brackets
from ablstream.research.tree import Span, Tree
from ablstream.select.context import Spans
from ablstream.text.sentences import Sentences


def score(find: Callable[[Sentences], Spans], trees: list[Tree]) -> Score:
    spans = find(Sentences.from_words(tree.words for tree in trees))
    found: list[list[Span]] = [[] for _ in trees]
    for sentence, start, end in zip(*(column.tolist() for column in spans[:3]), strict=True):
        found[sentence].append((start, end))
    return score_brackets(trees, found)
