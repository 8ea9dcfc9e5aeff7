"""Intents over time, and topics beside an encoder with k-means. Rewrites docs/quality.md.

python -m benchmarks.intents DATA [stream] [pipeline]
"""

import argparse
import time
from collections import Counter, deque
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.optimize import linear_sum_assignment

from ablstream import Engine, Settings
from ablstream.learn.intents.encoder import Encoder
from ablstream.text.sentences import Sentences
from benchmarks.dialog_scores import MOST_NAMES, Corpus, intent_accuracy, texts
from benchmarks.pages import fill, machine, table

WITH_INTENTS = ["snips", "hwu64", "clinc150"]
ENCODER = "Xenova/all-MiniLM-L6-v2"
TUNED, UNTOUCHED = [*WITH_INTENTS, "sgd", "calls_finance"], ["airline", "fastfood"]
ROWS = {
    "unlabelled": "Intents right, with 100 named",
    "given": "Matched, with the count given",
    "free": "Matched, with no count",
}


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


def matched(corpus, groups):
    """The share of the stream that is right, when groups and labels are paired one to one."""
    labels = [utterance.intent for utterance in corpus.stream]
    sides = [np.unique(list(map(str, side)), return_inverse=True)[1] for side in (labels, groups)]
    shared = np.zeros([side.max() + 1 for side in sides])
    np.add.at(shared, tuple(sides), 1)
    return 100 * shared[linear_sum_assignment(-shared)].sum() / len(labels)


def labels_in(corpus):
    return len({utterance.intent for utterance in corpus.stream})


def ours(corpus, encoder=None):
    figures = {}
    settings = Settings(tokenizer="whitespace", mask=False, encoder=encoder)
    with Engine(settings) as engine, timing(figures, "learning"):
        engine.learn(texts(corpus.stream))
        snapshot = engine.publish()
    intents = [p.intent and p.intent.id for p in snapshot.parser.parse(texts(corpus.stream))]

    def by_topic(count):
        topic_of = {label: t["id"] for t in snapshot.topics(count) for label in t["intents"]}
        return matched(corpus, map(topic_of.get, intents))

    return figures | {
        "unlabelled": intent_accuracy(snapshot, corpus),
        "given": by_topic(labels_in(corpus)),
        "free": max(by_topic(None), matched(corpus, intents)),
        "counts": (len(snapshot.grammar.intents), len(snapshot.topics())),
    }


def usual(corpus, encoder):
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import normalize

    def encode(utterances):
        return normalize(encoder.encode(Sentences.from_words(map(str.split, texts(utterances)))))

    figures = {}
    with timing(figures, "learning"):
        vectors = encode(corpus.stream)
        clusters = KMeans(MOST_NAMES, random_state=0).fit(vectors)
    votes = Counter(zip(clusters.labels_, (u.intent for u in corpus.stream), strict=True))
    names = dict(pair for pair, _ in reversed(votes.most_common()))
    found = zip(clusters.predict(encode(corpus.new)), corpus.new, strict=True)
    return figures | {
        "unlabelled": 100 * fmean(names[label] == u.intent for label, u in found),
        "given": matched(corpus, KMeans(labels_in(corpus), random_state=0).fit_predict(vectors)),
        "free": matched(corpus, clusters.labels_),
    }


def pipeline(data):
    encoder = Encoder(ENCODER)
    list(snapshots([["so that no compiled code is still to be loaded"] * 10]))
    methods = {
        "ablstream": ours,
        "With `--encoder`": lambda corpus: ours(corpus, ENCODER),
        "MiniLM, k-means": lambda corpus: usual(corpus, encoder),
    }
    corpora = [Corpus.read(data, name) for name in TUNED]
    corpora += [Corpus.read(data, name, "untouched") for name in UNTOUCHED]
    results = [list(map(method, corpora)) for method in methods.values()]

    def cell(figures):
        return f"{fmean(figures[: len(TUNED)]):.1f} ({fmean(figures[len(TUNED) :]):.1f})"

    rows = [
        [title, *(cell([result[key] for result in own]) for own in results)]
        for key, title in (ROWS | {"learning": "Learning, seconds"}).items()
    ]
    sizes = [[c.name, labels_in(c), *r["counts"]] for c, r in zip(corpora, results[0], strict=True)]
    print(table(["Corpus", "Labels", "Intents", "Topics"], sizes))
    return f"{table(['', *methods], rows)}\n\nMeasured on {machine()}."


def main():
    parts = {part.__name__: part for part in (stream, pipeline)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        fill("quality.md", **{name: parts[name](arguments.data)})


if __name__ == "__main__":
    main()
