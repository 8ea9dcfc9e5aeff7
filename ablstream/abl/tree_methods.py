"""The paper's four suffix tree methods.

A bracket opens after each phrase whose node is directly below the suffix tree's root. The last word
of such a phrase branches wherever the phrase does, so the nodes of single words give every opening.
The prefix tree gives the closings in the same way.
"""

from collections.abc import Iterator
from dataclasses import replace

from ablstream.abl.openings import align_at_words
from ablstream.arrays import Bools
from ablstream.text.sentences import Sentences
from ablstream.text.spans import TypedSpans, batches
from ablstream.trees.index import Index

_WORDS_AT_ONCE = 1 << 18


def extend_index(index: Index, sentences: Sentences) -> None:
    # The trees reserve room for the worst case, so a whole corpus at once would waste memory.
    for chosen in batches(sentences.lengths + 1, _WORDS_AT_ONCE):
        index.add(sentences.take(chosen).without_unused_words())


def align_by_trees(
    sentences: Sentences, suffixes: bool, prefixes: bool, paired: bool
) -> Iterator[TypedSpans]:
    opens_after, closes_before = _branching_words(sentences)
    return align_at_words(sentences, opens_after & suffixes, closes_before & prefixes, paired)


def _branching_words(sentences: Sentences) -> list[Bools]:
    index = Index()
    # The trees take variants of a word for one, and the paper's methods do not.
    numerals = ["", *map(str, range(1, len(sentences.words)))]
    extend_index(index, replace(sentences, words=numerals))
    words = index.corpus.vocabulary.find(numerals).clip(0)[:, None]
    return [tree.fan_out(tree.locate(words), 1) > 1 for tree in (index.suffixes, index.prefixes)]
