"""Intents over time, and beside an encoder with k-means. Rewrites docs/intents.md.

python -m benchmarks.intents DATA [stream] [pipeline]
"""

import argparse
import time
from collections import Counter, deque
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import numpy as np

from ablstream import Engine, Settings
from ablstream.learn.intents.encoder import Encoder
from ablstream.text.sentences import Sentences
from benchmarks.dialog_scores import MOST_NAMES, Corpus, intent_accuracy, texts
from benchmarks.pages import fill, machine, table

WITH_INTENTS = ["snips", "hwu64", "clinc150"]
ENCODER = "Xenova/all-MiniLM-L6-v2"
ROWS = {"unlabelled": "Intents right, with 100 named", "learning": "Learning, seconds"}


def snapshots(parts):
    with Engine(Settings(tokenizer="whitespace")) as engine:
        for part in parts:
            engine.learn(part)
            yield engine.publish()


def stream(data):
    rows = []
    for corpus in (Corpus.read(data, name) for name in WITH_INTENTS):
        lines = np.random.default_rng(0).permutation(np.array(texts(corpus.stream), object))
        before, after = (
            [parse.intent and parse.intent.id for parse in snapshot.parser.parse(texts(corpus.new))]
            for snapshot in snapshots(np.split(lines, [len(lines) * 10 // 11]))
        )
        figures = [100 * fmean(a == b for a, b in zip(before, after, strict=True))]
        for count in (1, 50):
            [last] = deque(snapshots(np.array_split(lines, count)), maxlen=1)
            figures.append(intent_accuracy(last, corpus))
        rows.append([corpus.name, *(f"{figure:.1f}" for figure in figures)])
    return table(["Corpus", "Kept", "At once", "In 50 instalments"], rows)


@contextmanager
def timing(figures, key):
    start = time.process_time()
    yield
    figures[key] = time.process_time() - start


def ours(corpus, encoder=None):
    figures = {}
    with Engine(Settings(tokenizer="whitespace", mask=False, encoder=encoder)) as engine:
        with timing(figures, "learning"):
            engine.learn(texts(corpus.stream))
            snapshot = engine.publish()
        return figures | {"unlabelled": intent_accuracy(snapshot, corpus)}


def usual(corpus, encoder):
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    def encode(utterances):
        return normalize(encoder.encode(Sentences.from_words(map(str.split, texts(utterances)))))

    figures = {}
    with timing(figures, "learning"):
        vectors = encode(corpus.stream)
        clusters = KMeans(MOST_NAMES, random_state=0).fit(vectors)
    if corpus.stream[0].intent:
        votes = Counter(zip(clusters.labels_, (u.intent for u in corpus.stream), strict=True))
        names = dict(pair for pair, _ in reversed(votes.most_common()))
        found = zip(clusters.predict(encode(corpus.new)), corpus.new, strict=True)
        figures["unlabelled"] = 100 * fmean(names[label] == u.intent for label, u in found)
    return figures


def pipeline(data):
    encoder = Encoder(ENCODER)
    list(snapshots([["so that no compiled code is still to be loaded"] * 10]))
    methods = {
        "ablstream": ours,
        "With `--encoder`": lambda corpus: ours(corpus, ENCODER),
        "MiniLM, k-means": lambda corpus: usual(corpus, encoder),
    }
    corpora = [Corpus.read(data, name) for name in [*WITH_INTENTS, "restaurant8k"]]
    results = [list(map(method, corpora)) for method in methods.values()]
    rows = [
        [title, *(f"{fmean(r[key] for r in own if r.get(key) is not None):.3g}" for own in results)]
        for key, title in ROWS.items()
    ]
    return f"{table(['', *methods], rows)}\n\nMeasured on {machine()}."


def main():
    parts = {part.__name__: part for part in (stream, pipeline)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        fill("intents.md", **{name: parts[name](arguments.data)})


if __name__ == "__main__":
    main()
