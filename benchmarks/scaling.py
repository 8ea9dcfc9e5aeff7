"""The size of evidence, and the cost and loss of adding it up. Rewrites docs/scaling.md.

python -m benchmarks.scaling DATA [--only merging|quality]
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean

import numpy as np

from ablstream import Engine, Settings
from ablstream.abl.scoring import score_brackets
from ablstream.abl.treebank import read_treebank
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence_format import pack_evidence, unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from ablstream.trees.index import Index
from benchmarks.dialog import FIGURES, LABELLED, row
from benchmarks.dialog_scores import labelled_corpus, scores
from benchmarks.measuring import cost_of, read_stream
from benchmarks.pages import fill, machine, table
from tests.processes import ABLSTREAM

_SUM_FILES = """
import pathlib, sys
from ablstream.trees.evidence_format import unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
sum_evidence(unpack_evidence(path.read_bytes()) for path in pathlib.Path(sys.argv[1]).iterdir())
"""


def index_of(sentences):
    index = Index()
    for piece in sentences.pieces(100_000):
        index.add(piece)
    return index


def public_counts(evidence):
    spelled = list(evidence.words)
    for prefix, last in zip(
        evidence.phrases.prefix.tolist(), evidence.phrases.last.tolist(), strict=True
    ):
        if prefix >= 0:
            spelled.append(f"{spelled[prefix]} {spelled[last]}")
    return {spelled[row]: evidence.counts[row] for row in np.flatnonzero(evidence.public)}


def merging(data):
    stream = Sentences.from_words(line.split() for line in read_stream(data))
    truth, rows = public_counts(index_of(stream).evidence()), []
    for total in (2, 4, 8, 16, 32):
        packed, seconds = [], []
        for number in range(total):
            index = index_of(stream.take(np.arange(number, len(stream), total)))
            start = time.process_time()
            packed.append(pack_evidence(index.evidence(rare=True)))
            seconds.append(time.process_time() - start)
        with tempfile.TemporaryDirectory() as folder:
            for number, content in enumerate(packed):
                Path(folder, str(number)).write_bytes(content)
            cost = cost_of(ABLSTREAM[0], "-c", _SUM_FILES, folder)
        found = public_counts(sum_evidence(map(unpack_evidence, packed)))
        common = found.keys() & truth.keys()
        rows.append([
            total,
            f"{mean(map(len, packed)) / 1e6:.1f} MB",
            f"{mean(seconds):.1f} s",
            f"{cost.cpu:.1f} s",
            f"{cost.gigabytes:.2f} GB",
            f"{len(common) / len(truth):.1%}",
            f"{sum(found[phrase] for phrase in common) / sum(truth.values()):.1%}",
        ])  # fmt: skip
    header = ["Shards", "Evidence, each", "CPU to make it", "CPU to add all", "Peak memory"]
    return f"{table([*header, 'Phrases found', 'Counts'], rows)}\n\nOn {machine()}."


def merged_snapshot(sentences, total):
    settings, texts = Settings(tokenizer="whitespace"), [" ".join(words) for words in sentences]
    with Engine(settings) as merger:
        if total == 1:
            merger.learn(texts)
        for number in range(total if total > 1 else 0):
            with Engine(settings) as shard:
                shard.learn(texts[number::total])
                evidence, counters = shard.share()
            merger.remote.put(str(number), pack_evidence(evidence), counters, {})
        return merger.publish()


def quality(data):
    corpora = [labelled_corpus(data, name) for name in LABELLED]
    treebanks = [
        read_treebank(data / f"trees/{name}.mrg.gz") for name in ("atis", "gum", "atis_tr")
    ]

    def dialog(corpus, total):
        return scores(
            merged_snapshot((each.words for each in corpus.stream), total).grammar, corpus
        )

    def brackets(trees, total):
        parser = merged_snapshot((tree.words for tree in trees), total).parser
        parses = parser.parse(" ".join(tree.words) for tree in trees)
        return score_brackets(
            trees, [{span[:2] for span in p.brackets} for p in parses]
        ).sentence_f1

    rows = []
    for total in (1, 3, 32):
        results = (
            [*dialog(c, total), brackets(t, total)] for c, t in zip(corpora, treebanks, strict=True)
        )
        rows.append(row(f"{total} shards" if total > 1 else "One daemon", *results))
    return table(["", *FIGURES, "Bracket F1"], rows)


def main():
    parts = {part.__name__: part for part in (merging, quality)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        fill("scaling.md", **{name: parts[name](arguments.data)})


if __name__ == "__main__":
    main()
