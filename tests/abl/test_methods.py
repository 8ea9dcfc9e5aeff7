import random
from itertools import combinations
from typing import get_args

import pytest

from ablstream.abl import methods, tree_methods
from ablstream.abl.clustering import merge_types
from ablstream.abl.context_method import ContextMethod
from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.text import spans
from ablstream.text.sentences import Sentences
from tests.abl.reference import random_sentences, read, rows, write

CORPORA = {
    "none": [],
    "one word": [["a"]],
    "repeats": [["a", "b", "c"]] * 12,
    "random": random_sentences(random.Random(10), count=60, longest=12, words="abcdefgHh#"),
    "long": [random.Random(11).choices([str(n) for n in range(150)], k=110), ["1", "2"]],
}


@pytest.mark.parametrize("aligner", get_args(AlignMethod))
@pytest.mark.parametrize("sentences", CORPORA.values(), ids=CORPORA)
def test_every_pipeline_keeps_the_words_and_ends_in_a_tree(sentences, aligner):
    aligned = write(methods.align(Sentences.from_words(sentences), aligner))
    corpus = list(merge_types(read(aligned)))
    assert write(corpus) == aligned
    for selector in get_args(SelectMethod):
        selected = list(methods.select(corpus, selector))
        assert [words for batch in selected for words in batch.sentences] == sentences
        for words, kept, offered in zip(sentences, rows(selected), rows(corpus), strict=True):
            assert kept[0] == (0, len(words), 0)
            assert set(kept) <= set(offered)
            assert not any(a < c < b < d for (a, b, _), (c, d, _) in combinations(sorted(kept), 2))


def test_batches_do_not_change_the_result(monkeypatch):
    def run():
        corpus = list(methods.align(Sentences.from_words(CORPORA["random"]), "st4"))
        return len(corpus), [write(methods.select(corpus, name)) for name in ("leaf", "branch")]

    few, expected = run()
    monkeypatch.setattr(tree_methods, "batches", lambda costs: spans.batches(costs, 100))
    many, found = run()
    assert few < many
    assert found == expected


def test_the_context_selector_takes_the_likeliest_of_crossing_hypotheses():
    sentences = Sentences.from_words(random_sentences(random.Random(12), count=40, longest=3))
    (graded,) = ContextMethod([sentences]).align(sentences)
    lines = (f"{' '.join(w)} @@@ " + "(0,2,[1])(1,3,[2])" * (len(w) == 3) for w in sentences)
    (selected,) = methods.select(read("\n".join(lines)), "context")
    assert len(selected) > 0
    assert list(selected.spans()) == [spans[1:2] for spans in graded.spans()]
