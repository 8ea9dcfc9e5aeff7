"""A taught daemon at the least budget, as its topics change. Rewrites docs/operations.md.

python -m benchmarks.long_run DATA [--snapshots N]
"""

import argparse
import gzip
import os
import random
import statistics
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

from benchmarks.dialog_scores import Corpus, texts
from benchmarks.live import NO_TIMER
from benchmarks.measuring import peak_gigabytes, read_stream
from benchmarks.pages import fill, machine, table
from tests.processes import Daemon
from tests.serve.served import scrape

BUDGET_MIB, FIRST, ANSWERS = 512, 3000, 300
NEW, USUAL = 270, 30  # utterances for each snapshot: on its own topic, and on the taught ones


def topics(lines, count, rng):
    """For each topic, utterances that share a word."""
    lines = rng.sample(lines, len(lines))
    uses = Counter(word for line in lines for word in set(line.split()))
    words = [word for word, n in uses.most_common() if n >= 2 * NEW][-count:]
    wanted, found = set(words), defaultdict(list)
    for line in lines:
        for word in sorted(wanted.intersection(line.split()))[:1]:
            found[word].append(line)
    return [found[word][:NEW] for word in rng.sample(words, count)]


def labelled(utterance):
    words = utterance.text.split()
    starts = [len(" ".join([*words[:place], ""])) for place in range(len(words) + 1)]
    slots = [
        {"start": starts[first], "end": starts[stop] - 1, "name": name}
        for (first, stop), name in utterance.slots.items()
    ]
    return {"text": utterance.text, "intent": utterance.intent, "slots": slots}


def scores(daemon, test, *foreign):
    found, *acted = (post(daemon, "test", rows) for rows in (test, *foreign))
    figures = [*map(found.get, ("intent_accuracy", "right", "wrong", "slot_f1"))]
    figures += [each["wrong"] for each in acted]
    return [f"{figure:.1f}" for figure in figures]


def post(daemon, path, body=None):
    return daemon.http.post(f"/v1/{path}", json=body).raise_for_status().json()


@contextmanager
def taught(lines, answers):
    options = "--memory-mb", BUDGET_MIB, *NO_TIMER
    with (
        tempfile.TemporaryDirectory() as state,
        tempfile.TemporaryDirectory() as cache,  # a first run holds the compiler too
        Daemon(state, *options, env=os.environ | {"NUMBA_CACHE_DIR": cache}) as daemon,
    ):
        daemon.wait_for_status(ready=True)
        post(daemon, "sentences", lines)
        post(daemon, "answers", answers)
        yield daemon


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--snapshots", type=int, default=200)
    arguments, rng = parser.parse_args(), random.Random(0)
    corpus, count = Corpus.read(arguments.data, "snips"), arguments.snapshots
    usual = rng.sample(corpus.stream, len(corpus.stream))
    others = sorted(set(read_stream(arguments.data)).difference(texts(usual + corpus.new)))
    answers = [*map(labelled, {each.text: each for each in usual[:ANSWERS]}.values())]
    with gzip.open(arguments.data / "dialog/out_of_scope.txt.gz", "rt") as file:
        foreign = [{"text": line.strip(), "intent": "out_of_scope"} for line in file]
    coming = topics(others, count, rng)
    untaught = [{"text": topic.pop(), "intent": "out_of_scope"} for topic in coming * 4 if topic]
    tests, resident = (list(map(labelled, corpus.new)), foreign, untaught), []
    lines = texts(usual[:FIRST])
    with taught(lines, answers) as daemon:
        rows = [["At the start", *scores(daemon, *tests)]]
        for number, topic in enumerate(coming, 1):
            lines += (new := topic + texts(rng.sample(usual, USUAL)))
            post(daemon, "sentences", new)
            post(daemon, "snapshots")
            metrics, peak = scrape(daemon), peak_gigabytes(daemon) * 1e9 / 2**20
            resident.append(metrics["resident_memory_bytes",] / 2**20)
            if number % 10 == 0:
                used = f"{resident[-1]:.0f} MiB, at most {peak:.0f}"
                cpu = f"{metrics['cpu_seconds_total',]:.0f} s"
                print(f"{number}: {used}; {cpu};", *scores(daemon, *tests), flush=True)
        rows.append([f"After {count} snapshots", *scores(daemon, *tests)])
        status = daemon.status()
    with taught(lines[-status["retained"] :], answers) as daemon:
        rows.append(["A new daemon, on the text that was kept", *scores(daemon, *tests)])
    parts = [resident[count * part // 4 : count * (part + 1) // 4] for part in range(4)]
    quarters = ", ".join(f"{statistics.median(part):.0f}" for part in parts)
    memory = (
        f"A first daemon, with {BUDGET_MIB} MiB and {ANSWERS} answers on Snips, made {count} "
        f"snapshots, each after about {NEW} utterances on a new topic and {USUAL} on the taught "
        f"ones,\nand forgot {status['forgotten']:,} of {status['sentences']:,}. Its median "
        f"memory by quarter was {quarters} MiB, and its peak {peak:.0f}\n"
        f"(`python -m benchmarks.long_run DATA`; {machine()})."
    )
    header = ["%", "Best guess right", "Acts rightly", "Wrongly", "Slot F1"]
    header += ["Acts on out of scope", "On the new topics"]
    fill("operations.md", long_run=f"{memory}\n\n{table(header, rows)}")


if __name__ == "__main__":
    main()
