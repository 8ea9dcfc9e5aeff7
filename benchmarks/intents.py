"""Intents over time, and beside an encoder with k-means and a CRF. Rewrites docs/intents.md.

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
from ablstream.teach.scores import score
from benchmarks import teaching
from benchmarks.dialog_scores import MOST_NAMES, Corpus, intent_accuracy, texts
from benchmarks.pages import fill, machine, table

WITH_INTENTS = ["snips", "hwu64", "clinc150"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ANSWERS = 200
ROWS = {
    "unlabelled": "Intents right, with 100 named",
    "intent_accuracy": "Intents right, after 200 answers",
    "slot_f1": "Slot F1, after 200 answers",
    "learning": "Learning, seconds",
    "one": "Parsing one utterance, ms",
    "many": "Parsing many, ms each",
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
def timing(figures, key, unit=1):
    start = time.process_time()
    yield
    figures[key] = (time.process_time() - start) / unit


def ours(data, name, encoder=None):
    corpus, (labelled, test), figures = (
        Corpus.read(data, name),
        teaching.read_corpus(data, name),
        {},
    )
    with Engine(Settings(tokenizer="whitespace", mask=False, encoder=encoder)) as engine:
        with timing(figures, "learning"):
            engine.learn(texts(corpus.stream))
            snapshot = engine.publish()
        figures["unlabelled"] = intent_accuracy(snapshot, corpus)
        answer_for = {tuple(engine.tokenizer.split(a["text"])): a for a in labelled}
        for _ in range(ANSWERS // 50):
            asked = (tuple(engine.tokenizer.split(row["text"])) for row in engine.suggest(50))
            snapshot = engine.teach([answer_for[words] for words in asked])
        figures |= engine.test(test)
    return figures | parsing_times(snapshot.parser.parse, texts(corpus.new))


def usual(data, name, model):
    from sklearn.cluster import KMeans
    from sklearn.linear_model import LogisticRegression

    (labelled, test), figures = teaching.read_corpus(data, name), {}
    new, has_intents = [answer["text"] for answer in test], "intent" in labelled[0]
    with timing(figures, "learning"):
        vectors = model.encode([answer["text"] for answer in labelled], batch_size=64)
        clusters = KMeans(MOST_NAMES, random_state=0).fit(vectors)
    centres = KMeans(ANSWERS, random_state=0).fit_transform(vectors).argmin(axis=0)
    answers, encoded = [labelled[row] for row in centres], model.encode(new)
    intents = [None] * len(new)
    if has_intents:
        votes = Counter(zip(clusters.labels_, (a["intent"] for a in labelled), strict=True))
        names = dict(pair for pair, _ in reversed(votes.most_common()))
        found = zip(clusters.predict(encoded), test, strict=True)
        figures["unlabelled"] = 100 * fmean(names[label] == a["intent"] for label, a in found)
        regression = LogisticRegression(C=100).fit(vectors[centres], [a["intent"] for a in answers])
        intents = regression.predict(encoded).tolist()
    guesses = map(teaching.as_answer, new, intents, teaching.tag(answers, new))
    figures |= score([(a, {"intent": None} | b) for a, b in zip(test, guesses, strict=True)])
    return figures | parsing_times(model.encode, new)  # the rest costs next to nothing


def parsing_times(parse, lines):
    figures = {}
    parse(lines[:2])
    with timing(figures, "one", 200 / 1000):
        for line in lines[:200]:
            parse([line])
    with timing(figures, "many", len(lines) / 1000):
        parse(lines)
    return figures


def pipeline(data):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(ENCODER, device="cpu")
    list(snapshots([["so that no compiled code is still to be loaded"] * 10]))
    methods = {
        "ablstream": lambda name: ours(data, name),
        "With `--encoder`": lambda name: ours(data, name, ENCODER),
        "MiniLM, k-means, CRF": lambda name: usual(data, name, model),
    }
    results = [[method(name) for name in teaching.CORPORA] for method in methods.values()]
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
