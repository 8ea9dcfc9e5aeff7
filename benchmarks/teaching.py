"""Measure what answers teach, and write the figures into docs/quality.md.

python -m benchmarks.teaching DATA

The corpora in DATA/untouched are for reporting only. Tune nothing on their figures.
"""

import argparse
import gzip
import json
import random
import re
from pathlib import Path
from statistics import fmean

import numpy as np

from ablstream import Engine, Settings
from ablstream.grammar.model import OUT_OF_SCOPE
from ablstream.teach.guesses import guess
from ablstream.teach.scores import score, try_snapshot
from benchmarks.baselines import classify, tag
from benchmarks.pages import fill, table

TUNED = ["snips", "hwu64", "restaurant8k", "clinc150", "sgd", "calls_finance"]
UNTOUCHED = ["airline", "fastfood"]
BOTS = ["sofmattress", "powerplay11"]
ANSWERS, CURVE, BANDS = 200, (50, 200, 1000), 10
COLUMNS = {
    "intent_accuracy": "Intents right",
    "same": "Baseline, same answers",
    "random": "Baseline, random labels",
    "right": "Acted rightly",
    "wrong": "Acted wrongly",
    "foreign": "Foreign acted on",
    "calibration": "Calibration error",
    "slot_f1": "Slot F1",
    "exact": "Wholly right",
}
CURVES = {
    "intent_accuracy": "Intents right",
    "same": "… baseline, same answers",
    "random": "… baseline, random labels",
    "slot_f1": "Slot F1",
    "random_slots": "… baseline, random labels",
}


def read_parts(data, folder, name):
    for part in ("train", "test"):
        with gzip.open(data / f"{folder}/{name}.{part}.jsonl.gz") as file:
            yield list(map(json.loads, file))


def read_corpus(data, name, folder="dialog"):
    """The stream, and the test utterances that it lacks, as answers."""
    stream, test = (
        [as_answer(row["text"], row.get("intent"), row["slots"]) for row in rows]
        for rows in read_parts(data, folder, name)
    )
    seen = {answer["text"] for answer in stream}
    return stream, [answer for answer in test if answer["text"] not in seen]


def as_answer(text, intent, spans):
    words = [match.span() for match in re.finditer(r"\S+", text)]
    slots = [{"start": words[i][0], "end": words[j - 1][1], "name": name} for i, j, name in spans]
    return {"text": text, "slots": slots} | ({"intent": intent} if intent else {})


def texts(answers):
    return [answer["text"] for answer in answers]


def taught(stream, counts):
    """The snapshot and its answers at each count. The corpus's own labels answer the questions."""
    with Engine(Settings(tokenizer="whitespace")) as engine:
        engine.learn(texts(stream))
        split, answers = engine.tokenizer.split, []
        answer_for = {tuple(split(answer["text"])): answer for answer in stream}
        for count in counts:
            while len(answers) < count:
                size = min(50 if len(answers) < ANSWERS else 200, count - len(answers))
                batch = [answer_for[tuple(split(text))] for text in texts(engine.suggest(size))]
                if not batch:
                    raise ValueError(f"The stream has fewer than {count} different utterances.")
                snapshot, answers = engine.teach(batch), answers + batch
            yield snapshot, answers


def calibration_error(pairs):
    """How far confidence is from the share of right guesses, over equal bands of confidence."""
    sure = np.array([guessed["confidence"] or 0 for _, guessed in pairs])
    right = np.array([answer["intent"] == guessed["intent"] for answer, guessed in pairs])
    bands = (sure * BANDS).astype(int).clip(max=BANDS - 1)
    return 100 * np.abs(np.bincount(bands, sure - right)).sum() / len(pairs)


def baseline_intents(labelled, test):
    found = zip(classify(labelled, texts(test)), test, strict=True)
    return 100 * fmean(intent == answer["intent"] for intent, answer in found)


def baseline_slots(labelled, test):
    found = zip(test, tag(labelled, texts(test)), strict=True)
    pairs = [({"slots": a["slots"]}, as_answer(a["text"], None, spans)) for a, spans in found]
    return score(pairs)["slot_f1"]


def measure(stream, test, foreign, counts):
    """By the number of answers, those figures that the corpus has the labels for."""
    shuffled, results = random.Random(0).sample(stream, max(counts)), {}
    for snapshot, answers in taught(stream, counts):
        pairs, drawn = try_snapshot(snapshot, test), shuffled[: len(answers)]
        scores, figures = score(pairs), results.setdefault(len(answers), {})
        if "intent" in stream[0]:
            figures |= {key: scores[key] for key in ("intent_accuracy", "right", "wrong")}
            figures["foreign"] = 100 * fmean(row["acted"] for row in guess(snapshot, foreign))
            figures["calibration"] = calibration_error(pairs)
            figures["same"] = baseline_intents(answers, test)
            figures["random"] = baseline_intents(drawn, test)
        if any(answer["slots"] for answer in stream):
            figures |= {key: scores[key] for key in ("slot_f1", "exact")}
            figures["random_slots"] = baseline_slots(drawn, test)
    return results


def measure_bot(examples, queries):
    """Taught by its author's examples alone, and then after learning the queries unlabelled."""
    queries = [row | {"intent": row["intent"] or OUT_OF_SCOPE} for row in queries]
    in_scope = [row for row in queries if row["intent"] != OUT_OF_SCOPE]
    with Engine() as engine:
        alone = engine.teach(examples)
        engine.learn(texts(queries))
        snapshots = alone, engine.publish()
        return [
            *(score(try_snapshot(each, in_scope))["intent_accuracy"] for each in snapshots),
            baseline_intents(examples, in_scope),
            *(score(try_snapshot(each, queries))["right"] for each in snapshots),
        ]


def row(title, figures):
    return [title, *("" if figure is None else f"{figure:.1f}" for figure in figures)]


def mean(figures):
    known = [figure for figure in figures if figure is not None]
    return fmean(known) if known else None


def with_mean(header, figures):
    means = map(mean, zip(*figures.values(), strict=True))
    return table(header, [*(row(*each) for each in figures.items()), row("**Mean**", means)])


def corpus_table(results):
    figures = {name: list(map(own[ANSWERS].get, COLUMNS)) for name, own in results.items()}
    return with_mean([f"After {ANSWERS} answers", *COLUMNS.values()], figures)


def curve_table(results):
    rows = [
        row(title, (mean(own[count].get(key) for own in results.values()) for count in CURVE))
        for key, title in CURVES.items()
    ]
    return table(["Answers", *(f"{count:,}" for count in CURVE)], rows)


def bot_table(data):
    header = ["Bot", "Intents right", "… live", "… baseline", "Right action", "… live"]
    return with_mean(header, {name: measure_bot(*read_parts(data, "bots", name)) for name in BOTS})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    foreign = gzip.decompress((data / "dialog/out_of_scope.txt.gz").read_bytes()).decode()

    def results(folder, names, counts):
        corpora = {name: read_corpus(data, name, folder) for name in names}
        return {
            name: measure(*each, foreign.splitlines(), counts) for name, each in corpora.items()
        }

    tuned = results("dialog", TUNED, CURVE)
    fill("quality.md", tuned=corpus_table(tuned), curve=curve_table(tuned), bots=bot_table(data))
    fill("quality.md", untouched=corpus_table(results("untouched", UNTOUCHED, [ANSWERS])))


if __name__ == "__main__":
    main()
