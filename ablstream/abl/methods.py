"""ABL's alignment and selection phases, with each method under its name."""

from collections.abc import Iterator, Sequence
from functools import partial

from ablstream.abl.context_method import ContextMethod
from ablstream.abl.crossing import earliest_first, select_spans
from ablstream.abl.edit_distance import Report, align_by_edit_distance
from ablstream.abl.geometric_mean import best_geometric_mean
from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.abl.probability import branch_costs, leaf_costs
from ablstream.abl.tree_methods import align_by_trees, branching_baseline
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans


def align(
    sentences: Sentences,
    method: AlignMethod,
    empty: bool = True,
    report: Report = lambda done, total: None,
) -> Iterator[TypedSpans]:
    """Batches of hypotheses, in the order of the sentences. Only edit distance calls `report`.

    >>> from ablstream.abl.abl_writer import format_abl
    >>> pair = Sentences.from_words([["to", "rome"], ["to", "new", "york"]])
    >>> print(*(format_abl(batch).decode() for batch in align(pair, "wm")), end="")
    to rome @@@ (0,2,[0])(1,2,[1])
    to new york @@@ (0,3,[0])(1,3,[1])
    """
    match method:
        case "wm" | "wb":
            corpus = align_by_edit_distance(sentences, method == "wb", empty, report)
        case "st1" | "st2" | "st3" | "st4":
            corpus = align_by_trees(sentences, method != "st2", method != "st1", method == "st4")
        case "left" | "right":
            corpus = branching_baseline(sentences, method == "right")
        case "context":
            corpus = ContextMethod([sentences]).align(sentences)
    return corpus if empty else map(TypedSpans.without_empty, corpus)


def select(corpus: Sequence[TypedSpans], method: SelectMethod) -> Iterator[TypedSpans]:
    """The same batches, without crossing hypotheses."""
    if method in ("leaf", "branch"):
        costs = leaf_costs(corpus) if method == "leaf" else branch_costs(corpus)
        for batch, its_costs in zip(corpus, costs, strict=True):
            yield select_spans(batch, partial(best_geometric_mean, costs=its_costs))
    else:
        sentences = (batch.sentences for batch in corpus)
        choose = earliest_first if method == "first" else ContextMethod(sentences).choose
        yield from (select_spans(batch, choose) for batch in corpus)
