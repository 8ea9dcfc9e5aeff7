"""Measure what is learned with no labels, for docs/quality.md.

python -m benchmarks.dialog DATA [quality] [mixed] [instalments] [ablation]
"""

import argparse
import gzip
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from ablstream import Engine, Settings
from ablstream.learn.classes import tuning
from ablstream.learn.edits import Edits
from ablstream.learn.induce import induce_grammar
from ablstream.trees.index import Index
from benchmarks.dialog_scores import (
    Corpus,
    acceptance,
    intent_accuracy,
    numbered,
    perplexity,
    slot_f1,
    texts,
)
from benchmarks.measuring import read_stream
from benchmarks.pages import fill, table

WITH_SLOTS = ["snips", "hwu64", "restaurant8k"]
INSTALMENTS = 50
# The constants that switch each step off.
STEPS = {
    "Collocations": {"COLLOCATION": 9, "MUTUAL": 9},
    "Quantities": {"BOUND": 9, "CONTENT_BOUND": 9},
    "Public words as parts of names": {"NAME_SHARE": 0},
    "Topics": {"TOPIC_WEIGHT": 0},
    "All but 400 classes": {"MOST_CLASSES": 400},
}


def snapshot_of(lines):
    with Engine(Settings(tokenizer="whitespace")) as engine:
        engine.learn(lines)
        return engine.publish()


def evidence_of(sentences):
    index = Index()
    index.add(sentences)
    return index.evidence()


def classes_of(evidence, memory=None):
    return induce_grammar(evidence, memory, Edits())


def large_stream(data, corpora):
    """The million lines without these corpora's new utterances, and then their streams."""
    held_out = {text for corpus in corpora for text in texts(corpus.new)}
    others = [line for line in read_stream(data) if line not in held_out]
    return others + [text for corpus in corpora for text in texts(corpus.stream)]


def row(title, figures):
    return [title, *("" if figure is None else f"{figure:.1f}" for figure in figures)]


def with_mean(header, corpora, results):
    columns = ([x for x in column if x is not None] for column in zip(*results, strict=True))
    rows = [row(corpus.name, result) for corpus, result in zip(corpora, results, strict=True)]
    print(table(["Corpus", *header], rows))
    return table(header, [row("", map(fmean, columns))[1:]])


def quality(data, corpora):
    foreign = gzip.decompress((data / "dialog/out_of_scope.txt.gz").read_bytes()).decode()
    corpora, results = [*corpora, Corpus.read(data, "clinc150")], []
    for corpus in corpora:
        snapshot = snapshot_of(texts(corpus.stream))
        found = intent_accuracy(snapshot, corpus), slot_f1(snapshot.grammar, corpus)
        accepted = acceptance(snapshot, corpus, foreign.splitlines())
        results.append([*found, *accepted, perplexity(snapshot, corpus)])
    header = ["Intents", "Slot F1", "New", "Noisy", "Foreign", "Scrambled", "Junk", "Perplexity"]
    return with_mean(header, corpora, results)


def mixed(data, corpora):
    results = []
    for corpus in corpora:
        snapshot = snapshot_of(large_stream(data, [corpus]))
        results.append([intent_accuracy(snapshot, corpus), slot_f1(snapshot.grammar, corpus)])
    return with_mean(["Intents", "Slot F1"], corpora, results)


def instalments(data, corpora):
    def grammars(sentences, parts):
        index, memory = Index(), None
        for part in parts:
            index.add(sentences.take(part))
            grammar, memory = classes_of(index.evidence(), memory)
            yield grammar

    def homes(grammar):
        return {(p, label) for label, entry in grammar.classes.items() for p in entry.members}

    results = []
    for corpus in corpora:
        sentences = numbered(texts(corpus.stream))
        order = np.random.default_rng(0).permutation(len(sentences))
        before, after = map(homes, grammars(sentences, np.split(order, [len(order) * 10 // 11])))
        *_, last = grammars(sentences, np.array_split(np.arange(len(order)), INSTALMENTS))
        results.append([100 * len(before & after) / len(before), slot_f1(last, corpus)])
    return with_mean(["Kept their class", "Slot F1"], corpora, results)


def ablation(data, corpora):
    def sample_only(evidence):
        return evidence_of(evidence.draw.sentences.without_unused_words())

    def words_only(evidence):
        return replace(evidence, public=evidence.public & (evidence.phrases.lengths == 1))

    alone = [evidence_of(numbered(texts(corpus.stream))) for corpus in corpora]
    together = evidence_of(numbered(large_stream(data, corpora)))

    def measure(title, degrade=lambda evidence: evidence):
        *own, shared = (classes_of(degrade(evidence))[0] for evidence in [*alone, together])
        scores = map(slot_f1, own, corpora), (slot_f1(shared, corpus) for corpus in corpora)
        return row(title, map(fmean, scores))

    rows = [
        measure("Nothing"),
        measure("The trees' counts beyond the sample", sample_only),
        measure("The trees' phrases of several words", words_only),
    ]
    for title, constants in STEPS.items():
        with patch.multiple(tuning, **constants):
            rows.append(measure(title))
    return table(["Left out", "Each alone", "In a million lines"], rows)


def main():
    parts = {part.__name__: part for part in (quality, mixed, instalments, ablation)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    arguments = parser.parse_args()
    corpora = [Corpus.read(arguments.data, name) for name in WITH_SLOTS]
    for name in arguments.parts or parts:
        block = parts[name](arguments.data, corpora)
        print(block) if name == "ablation" else fill("quality.md", **{name: block})


if __name__ == "__main__":
    main()
