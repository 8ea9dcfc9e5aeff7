"""Measure how far `estimate` is from the truth: python -m benchmarks.estimate DATA

It prints each corpus's figures, and writes their means into docs/quality.md.
"""

import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

from ablstream import Engine, Settings
from ablstream.teach.scores import OUTCOMES, score, try_snapshot
from benchmarks.pages import fill, table
from benchmarks.teaching import mean, read_corpus, row, texts

CORPORA = ["snips", "hwu64", "clinc150", "sgd", "calls_finance"]
STAGES = {"50": (50, False), "200": (150, False), "200, and 50 at random": (50, True)}
BATCH, MOST_HELD_OUT, WEAKEST = 25, 2000, 5


def truth(snapshot, labelled):
    return score(try_snapshot(snapshot, labelled))


def rivals_found(estimate, snapshot, labelled):
    """For the weakest intents: whether their commonest mistake is one that the estimate names."""
    mistakes = defaultdict(Counter)
    for answer, guessed in try_snapshot(snapshot, labelled):
        if answer["intent"] != guessed["intent"]:
            mistakes[guessed["intent"]][answer["intent"]] += 1
            mistakes[answer["intent"]][guessed["intent"]] += 1
    return [
        mistakes[own["name"]].most_common(1)[0][0] in own["confused_with"]
        for own in estimate["intents"][:WEAKEST]
        if mistakes[own["name"]] and own["confused_with"]
    ]


def measure(name, stream, test):
    """By stage. Traffic to come is a random part of the stream, which is not learned."""
    stream = random.Random(0).sample(stream, len(stream))
    cut = min(len(stream) // 4, MOST_HELD_OUT)
    coming, stream = stream[:cut], stream[cut:]
    with Engine(Settings(tokenizer="whitespace")) as engine:
        engine.learn(texts(stream))
        split = engine.tokenizer.split
        answer_for = {tuple(split(answer["text"])): answer for answer in stream}
        for stage, (count, drawn) in STAGES.items():
            for _ in range(count // BATCH):
                asked = texts(engine.suggest(BATCH, random=drawn))
                snapshot = engine.teach([answer_for[tuple(split(text))] for text in asked])
            found, real, tested = engine.estimate(), truth(snapshot, coming), truth(snapshot, test)
            shown = (f"{found[k]} {found['intervals'][k]} {real[k]} {tested[k]}" for k in OUTCOMES)
            print(name, stage, *shown, sep=" | ", flush=True)
            errors = [abs(found[kind] - real[kind]) for kind in OUTCOMES]
            inside = [low <= real[kind] <= high for kind, (low, high) in found["intervals"].items()]
            others = (
                abs(found["right"] - tested["right"]),
                abs(engine.accuracy()["right"] - real["right"]),
            )
            rivals = rivals_found(found, snapshot, coming)
            yield [*errors, 100 * fmean(inside), *others, 100 * fmean(rivals) if rivals else None]


def main(data):
    results = [list(measure(name, *read_corpus(data, name))) for name in CORPORA]
    header = ["Answers", "Right", "Wrong", "Refused", "Within the interval, %"]
    header += ["Right, on the test set", "Right, by `accuracy()`", "Rival named, %"]
    rows = [
        row(stage, map(mean, zip(*figures, strict=True)))
        for stage, figures in zip(STAGES, zip(*results, strict=True), strict=True)
    ]
    fill("quality.md", estimate=table(header, rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
