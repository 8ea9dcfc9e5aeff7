"""Methods run on a treebank's words alone, and scored against its brackets."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from ablstream.abl import methods
from ablstream.abl.clustering import merge_types
from ablstream.abl.context_method import ContextMethod
from ablstream.abl.edit_distance import Report
from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.abl.scoring import Score, score_baselines, score_brackets
from ablstream.abl.tree import Span, Tree
from ablstream.errors import InputError
from ablstream.limits import MAX_RECORD_WORDS
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans


class Result(NamedTuple):
    """Percentages. The last two are the paper's, and describe the hypotheses before selection."""

    method: str
    precision: float
    recall: float
    f1: float
    sentence_f1: float
    recall_bound: float  # the recall if exactly the right hypotheses were selected
    removed: float  # the share of hypotheses that this would remove


def _result(method: str, hypotheses: Score, selected: Score | None = None) -> Result:
    removed = 100 - hypotheses.precision
    return Result(method, *(selected or hypotheses), hypotheses.recall, removed)


class Experiment:
    def __init__(self, trees: Sequence[Tree]) -> None:
        if not trees:
            raise InputError("the treebank holds nothing but punctuation")
        self._trees = trees

    def default(self) -> Result:
        """The brackets that `parse` gives after `learn`."""
        method = ContextMethod([self._sentences])
        before, after = (self._score(method.align(self._sentences, s)) for s in (False, True))
        return _result("default", before, after)

    def run(
        self,
        aligner: AlignMethod,
        selectors: Sequence[SelectMethod | None],
        empty: bool = True,
        report: Report = lambda done, total: None,
    ) -> list[Result]:
        """Align and cluster once, then select in each way. None selects every hypothesis."""
        corpus = list(merge_types(list(methods.align(self._sentences, aligner, empty, report))))
        before = self._score(corpus)
        return [
            _result(f"{aligner} + {name}", before, self._score(methods.select(corpus, name)))
            if name
            else _result(aligner, before)
            for name in selectors
        ]

    def given(self, name: str, found: Iterable[Iterable[Span]]) -> Result:
        return _result(name, score_brackets(self._trees, found))

    def baselines(self) -> list[Result]:
        scores = score_baselines(self._trees)
        return [_result(f"{side}-branching", score) for side, score in scores.items()]

    @cached_property
    def _sentences(self) -> Sentences:
        for tree in self._trees:
            if len(tree.words) > MAX_RECORD_WORDS:
                raise InputError(
                    f"the tree on line {tree.line} has more than {MAX_RECORD_WORDS:,} words"
                )
        return Sentences.from_words(tree.words for tree in self._trees)

    def _score(self, corpus: Iterable[TypedSpans]) -> Score:
        return score_brackets(self._trees, (spans for batch in corpus for spans in batch.spans()))
