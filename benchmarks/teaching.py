"""Measure accuracy against the number of answers, and write the figures into docs/teaching.md.

python -m benchmarks.teaching DATA
"""

import argparse
import gzip
import json
import random
import re
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import pycrfsuite
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ablstream import Engine, Settings
from ablstream.teach.scores import score
from benchmarks.pages import DOCS, fill, table

CORPORA = ["snips", "hwu64", "restaurant8k", "clinc150"]
FIGURES = {"intent_accuracy": "Intents right", "slot_f1": "Slot F1", "exact": "Wholly right"}
BATCH, OURS, RANDOM = 50, (50, 100, 150, 200, 300, 400), (50, 100, 200, 400, 1000)


def read_corpus(data, name):
    """The stream, and the test utterances that it lacks, as answers."""

    def answers(part):
        with gzip.open(data / f"dialog/{name}.{part}.jsonl.gz") as file:
            for row in map(json.loads, file):
                yield as_answer(row["text"], row["intent"], row["slots"])

    stream = list(answers("train"))
    seen = {answer["text"] for answer in stream}
    return stream, [answer for answer in answers("test") if answer["text"] not in seen]


def as_answer(text, intent, spans):
    words = [match.span() for match in re.finditer(r"\S+", text)]
    slots = [{"start": words[i][0], "end": words[j - 1][1], "name": name} for i, j, name in spans]
    return {"text": text, "slots": slots} | ({"intent": intent} if intent else {})


def taught(stream, test, counts=OURS):
    """The scores after each number of answers, which the corpus's own labels give."""
    with Engine(Settings(tokenizer="whitespace", mask=False)) as engine:
        engine.learn(answer["text"] for answer in stream)
        answer_for = {tuple(engine.tokenizer.split(a["text"])): a for a in stream}
        for count in range(BATCH, max(counts) + 1, BATCH):
            asked = [tuple(engine.tokenizer.split(row["text"])) for row in engine.suggest(BATCH)]
            engine.teach(answer_for[words] for words in asked)
            if count in counts:
                yield count, engine.test(test)


def baseline(stream, test, counts=RANDOM):
    shuffled, texts = random.Random(0).sample(stream, max(counts)), [a["text"] for a in test]
    for count in counts:
        labelled = shuffled[:count]
        intents, spans = classify(labelled, texts), tag(labelled, texts)
        guesses = ({"intent": None} | a for a in map(as_answer, texts, intents, spans))
        yield count, score(list(zip(test, guesses, strict=True)))


def classify(labelled, texts):
    if "intent" not in labelled[0]:
        return [None] * len(texts)
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    model = make_pipeline(letters, LogisticRegression(C=100, max_iter=300))
    model.fit([a["text"] for a in labelled], [a["intent"] for a in labelled])
    return model.predict(texts).tolist()


def tag(labelled, texts):
    """A chain CRF over BIO tags, with each word's affixes, shape and neighbours."""
    trainer, tagger = pycrfsuite.Trainer(verbose=False), pycrfsuite.Tagger()
    trainer.set_params({"c1": 0.02, "c2": 0.02, "max_iterations": 60})
    for answer in labelled:
        tags = []
        for word in re.finditer(r"\S+", answer["text"]):
            inside = [s for s in answer["slots"] if s["start"] <= word.start() < s["end"]]
            tags += ["IB"[s["start"] == word.start()] + s["name"] for s in inside] or ["O"]
        trainer.append(word_features(answer["text"]), tags)
    with TemporaryDirectory() as folder:
        trainer.train(f"{folder}/model")
        tagger.open(f"{folder}/model")
        return [spans_of(tagger.tag(word_features(text))) for text in texts]


def word_features(text):
    words = ["", "", *text.split(), "", ""]
    return [
        ["bias", f"p={word[:3]}", f"s={word[-3:]}", "d=" + re.sub(r"\d", "9", word)]
        + [f"{offset}={words[at + offset]}" for offset in range(-2, 3)]
        for at, word in enumerate(words[2:-2], 2)
    ]


def spans_of(tags):
    spans = []
    for at, each in enumerate(tags):
        if each[0] == "I" and spans and spans[-1][1:] == [at, each[1:]]:
            spans[-1][1] += 1
        elif each != "O":
            spans.append([at, at + 1, each[1:]])
    return spans


def value(scores, figure):
    """None for a corpus that lacks the labels. With no slots, "exact" would repeat the intents."""
    return None if figure == "exact" and scores["slot_f1"] is None else scores[figure]


def curve(results, figure):
    values = {n: [value(r[n], figure) for r in results.values()] for n in results[CORPORA[0]]}
    return {count: mean(v for v in found if v is not None) for count, found in values.items()}


def plot(ours, others):
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.2), sharey=True, layout="constrained")
    for panel, (key, title) in zip(panels, FIGURES.items(), strict=True):
        for results, label in ((ours, "ablstream"), (others, "Baseline on random labels")):
            panel.plot(*zip(*curve(results, key).items(), strict=True), "o-", label=label)
        panel.set(title=title, xlabel="Answers", xscale="log", ylim=(20, 100))
        panel.set_xticks(RANDOM, map(str, RANDOM))
        panel.minorticks_off()
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Per cent")
    panels[0].legend(loc="lower right")
    figure.savefig(DOCS / "images/teaching.png", dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    corpora = {name: read_corpus(data, name) for name in CORPORA}
    ours, others = (
        {name: dict(method(*corpus)) for name, corpus in corpora.items()}
        for method in (taught, baseline)
    )
    plot(ours, others)

    def cells(values):
        return ["" if each is None else f"{each:.1f}" for each in values]

    rows = [[name, *cells(value(r[200], key) for key in FIGURES)] for name, r in ours.items()]
    for title, results, count in (
        ("**Mean**", ours, 200),
        ("Baseline, 200 random labels", others, 200),
        ("Baseline, 1,000 random labels", others, 1000),
    ):
        rows.append([title, *cells(curve(results, key)[count] for key in FIGURES)])
    header = ["After 200 answers", *FIGURES.values()]
    fill("teaching.md", accuracy=table(header, rows))


if __name__ == "__main__":
    main()
