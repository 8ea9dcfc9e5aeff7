"""Measure the classes and the graph, and write the figures into docs/method.md.

python -m benchmarks.dialog DATA [quality] [stream] [ablation]
"""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from statistics import mean
from unittest.mock import patch

import numpy as np

from ablstream.learn.classes import phrase_classes
from ablstream.learn.edits import Edits
from ablstream.learn.graph import contrast
from ablstream.learn.induce import induce_grammar
from ablstream.learn.phrases import phrase_boundaries, quantities
from ablstream.text.sentences import Sentences
from ablstream.trees.index import Index
from benchmarks.dialog_scores import (
    labelled_corpus,
    numbered,
    scores,
    treebank_corpus,
    word_pair_scores,
)
from benchmarks.measuring import read_stream
from benchmarks.pages import fill, table

LABELLED = ["snips", "hwu64", "restaurant8k"]
UNLABELLED = ["atis", "atis_tr"]
FIGURES = ["Slot F1", "Covered", "Fooled", "Margin"]
INSTALMENTS = 50


def learn(*parts):
    """The grammar after each of these lots of sentences."""
    index, memory = Index(), None
    for sentences in parts:
        index.add(sentences)
        grammar, memory = induce_grammar(index.evidence(), memory, Edits(), 0)
        yield grammar


def row(title, *results):
    columns = zip(*results, strict=True)
    return [title, *("" if None in column else f"{mean(column):.1f}" for column in columns)]


def quality(data, corpora):
    def at_once(corpus):
        return scores(*learn(numbered(corpus.stream)), corpus)

    results = list(map(at_once, corpora))
    rows = [row(name, result) for name, result in zip(LABELLED, results, strict=True)]
    rows.append(row("**Mean**", *results))
    rows.append(
        row("Mean, accepting when every word pair was seen", *map(word_pair_scores, corpora))
    )
    held_out = {" ".join(each.words) for corpus in corpora for each in corpus.new}
    first = [line.split() for line in read_stream(data) if line not in held_out]
    large = []
    for corpus in corpora:
        lines = first + [each.words for each in corpus.stream]
        large.append(scores(*learn(Sentences.from_words(lines)), corpus))
    rows.append(row("Mean, with a million lines of other dialog in the stream", *large))
    rows += [row(name, at_once(treebank_corpus(data, name))) for name in UNLABELLED]
    return table(["Corpus", *FIGURES], rows)


def stream(data, corpora):
    def kept(sentences):
        order = np.random.default_rng(0).permutation(len(sentences))
        parts = map(sentences.take, np.split(order, [len(order) * 10 // 11]))
        before, after = (
            {
                (phrase, label)
                for label, entry in grammar.classes.items()
                for phrase in entry.members
            }
            for grammar in learn(*parts)
        )
        return 100 * len(before & after) / len(before)

    rows = []
    for corpus in corpora:
        sentences = numbered(corpus.stream)
        parts = np.array_split(np.arange(len(sentences)), INSTALMENTS)
        *_, last = learn(*map(sentences.take, parts))
        rows.append(row(corpus.name, [kept(sentences), *scores(last, corpus)]))
    large = Sentences.from_words(line.split() for line in read_stream(data))
    rows.append(row("The million lines", [kept(large), *[None] * len(FIGURES)]))
    return table(["Corpus", "Kept their class", *FIGURES], rows)


def ablation(data, corpora):
    def without_longer_neighbours(evidence):
        single = (evidence.phrases.lengths == 1)[:, None]
        left, right = (side.multiply(single).tocsr() for side in (evidence.left, evidence.right))
        return replace(evidence, left=left, right=right)

    def without_longer_phrases(evidence):
        single = evidence.phrases.lengths == 1
        return replace(without_longer_neighbours(evidence), public=evidence.public & single)

    def no_pairs(kinds, first, *_):
        return np.zeros(len(first), bool)

    def evidence_of(corpus):
        index = Index()
        index.add(numbered(corpus.stream))
        return index.evidence()

    changes = {
        "Nothing": (replace, nullcontext()),
        "Word counts (runs of rare words)": (
            replace,
            patch.object(phrase_boundaries, "_rare_runs", no_pairs),
        ),
        "Pair counts and branching (collocations)": (
            replace,
            patch.object(phrase_boundaries, "_collocations", no_pairs),
        ),
        "Neighbours of numbers (quantities)": (replace, patch.object(quantities, "_BOUND", 2)),
        "Neighbours of longer phrases": (without_longer_neighbours, nullcontext()),
        "Longer phrases as members": (without_longer_phrases, nullcontext()),
        "Reversed and skipping pairs (contrast)": (replace, patch.object(contrast, "_SHUFFLED", 1)),
        "Debt in the graph's states": (replace, patch.object(contrast, "_DEBTS", 1)),
        "Uniting alike classes": (
            replace,
            patch.object(phrase_classes, "merge_alike", lambda pairs, items, classes, *_: classes),
        ),
    }
    evidence, rows = list(map(evidence_of, corpora)), []
    for title, (degrade, patched) in changes.items():
        with patched:
            grammars = [induce_grammar(degrade(each), None, Edits(), 0)[0] for each in evidence]
        rows.append(row(title, *map(scores, grammars, corpora)))
    return table(["Left out", *FIGURES], rows)


def main():
    parts = {part.__name__: part for part in (quality, stream, ablation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    arguments = parser.parse_args()
    corpora = [labelled_corpus(arguments.data, name) for name in LABELLED]
    for name in arguments.parts or parts:
        fill("method.md", **{name: parts[name](arguments.data, corpora)})


if __name__ == "__main__":
    main()
