"""False alarms on steady streams, and how often a new intent is seen. Rewrites docs/quality.md.

python -m benchmarks.trends DATA [CORPUS...]
"""

import argparse
import random
import time
from collections import Counter
from pathlib import Path

from ablstream import Engine
from benchmarks.dialog_scores import Corpus, texts
from benchmarks.measuring import read_stream
from benchmarks.pages import fill, machine, table

CORPORA = ["snips", "clinc150", "sgd", "hwu64"]
TRIALS, LOOKS, NEW, WINDOW = 10, 8, 30, 1000


def steady(lines, first, step):
    """With one snapshot, of the first lines. Returns the alarms, and the longest look."""
    alarms, slowest = Counter(), 0
    with Engine() as engine:
        engine.learn(lines[:first])
        engine.publish()
        for start in range(first, len(lines), step)[:LOOKS]:
            engine.learn(lines[start : start + step])
            started = time.process_time()
            found = engine.trends()
            slowest = max(slowest, time.process_time() - started)
            alarms.update(["looks", *filter(found.get, found)])
    return f"{alarms['phrases']}, {alarms['intents']} of {alarms['looks']}", slowest


def detected(rows, rng):
    """Trials in which a phrase is reported that is mostly in the unseen intent's utterances."""
    sizes, hits = Counter(row.intent for row in rows), 0
    for intent in rng.choices(sorted(name for name in sizes if sizes[name] >= NEW), k=TRIALS):
        rng.shuffle(rows)
        usual = texts([row for row in rows if row.intent != intent])
        new = texts([row for row in rows if row.intent == intent])[:NEW]
        window = rng.sample(new + usual[: WINDOW - NEW], WINDOW)
        with Engine() as engine:
            engine.learn(usual[WINDOW - NEW :] + window)
            found = engine.trends()["phrases"]
        print(intent, [each["phrase"] for each in found])
        hits += any(2 * sum(each["phrase"] in t for t in new) > each["recent"] for each in found)
    return f"{hits} of {TRIALS}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    arguments, rng, rows = parser.parse_args(), random.Random(0), []
    for name in arguments.corpora:
        labelled = list(Corpus.read(arguments.data, name).stream)
        lines = rng.sample(texts(labelled), len(labelled))
        alarms = [steady(lines, first, step)[0] for first, step in ((300, 100), (3000, 750))]
        rows.append([name, *alarms, detected(labelled, rng)])
        print(rows[-1])
    header = ["Corpus", "False alarms, 300 to 1,100", "3,000 to 9,000", "Unseen intent found"]
    lines = read_stream(arguments.data)
    alarms, slowest = steady(rng.sample(lines, 30_000 * LOOKS + 10_000), 10_000, 30_000)
    long = (
        f"On the dialog stream, up to 250,000 utterances, the false alarms were {alarms}, "
        f"and the slowest look took {slowest:.2f} s of CPU ({machine()})."
    )
    fill("quality.md", trends=f"{table(header, rows)}\n\n{long}")


if __name__ == "__main__":
    main()
