"""Treebanks as streams of several sizes and kinds, each with the statistics that it would yield."""

import gzip
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from ablstream.abl.tree import Tree
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence import Evidence
from ablstream.trees.index import Index
from benchmarks.context.languages import other_language
from benchmarks.context.tagged_trees import Node, deepen, flatten, read_node, rewrite

LANGUAGES = {
    "atis": "en",
    "gum": "en",
    "ewt": "en",
    "atis_tr": "tr",
    "de": "de",
    "fr": "fr",
    "ko": "ko",
}

_HEAD_FINAL = {"tr", "ko"}
_PHRASE_STRUCTURE = {"gum"}
_EXTRA_TEXT = {"gum": "prose", "ewt": "prose", "atis": "dialog"}
_EXTRA_LINES = (15_000, 120_000)
_SMALLER = (500, 1_000, 2_000)
_OTHER_LANGUAGES = 14


class Stream(NamedTuple):
    treebank: str
    kind: str  # whole, smaller, larger or rewritten
    evidence: Evidence
    trees: list[Tree]
    deep_trees: list[Tree]  # the same sentences, bracketed in the style of phrase structure


def read_lines(path: Path) -> list[str]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [line for line in file if line.strip()]


def read_raw(data: Path, name: str) -> list[list[str]]:
    return [line.split() for line in read_lines(data / "streams" / f"{name}.txt.gz")]


def evidence_of(sentences: list[list[str]]) -> Evidence:
    index = Index()
    index.add(Sentences.from_words(sentences))
    return index.evidence()


def streams_of(data: Path, treebank: str) -> Iterator[Stream]:
    random = Random(treebank)
    nodes = list(map(read_node, read_lines(data / "trees" / f"{treebank}.mrg.gz")))
    deepening = [] if treebank in _PHRASE_STRUCTURE else [deepen]

    def stream(kind: str, nodes: list[Node], extra: list[list[str]]) -> Stream:
        trees = [Tree(*flatten(node)) for node in nodes]
        deep = [Tree(*flatten(rewrite(node, deepening))) for node in nodes]
        return Stream(treebank, kind, evidence_of(extra + [t.words for t in trees]), trees, deep)

    yield stream("whole", nodes, [])
    for size in _SMALLER:
        if size < len(nodes):
            yield stream("smaller", random.sample(nodes, size), [])
    if treebank in _EXTRA_TEXT:
        raw = read_raw(data, _EXTRA_TEXT[treebank])
        for size in _EXTRA_LINES:
            yield stream("larger", nodes, random.sample(raw, min(size, len(raw))))
    for _ in range(_OTHER_LANGUAGES):
        rules = other_language(LANGUAGES[treebank] in _HEAD_FINAL, random)
        chosen = random.sample(nodes, min(len(nodes), random.randint(1_000, 3_000)))
        yield stream("rewritten", [rewrite(node, rules) for node in chosen], [])
