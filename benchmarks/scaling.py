"""The size of evidence, and the cost and loss of adding it up. Rewrites docs/scaling.md.

python -m benchmarks.scaling DATA [--only merging|quality]
"""

import argparse
import gzip
import json
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import mean

import numpy as np

from ablstream import Engine, Settings
from ablstream.text.sentences import Sentences
from ablstream.trees.evidence_format import pack_evidence, unpack_evidence
from ablstream.trees.evidence_sum import sum_evidence
from ablstream.trees.index import Index
from benchmarks.measuring import cost_of, read_stream
from benchmarks.pages import fill, machine, table
from tests.processes import ABLSTREAM

MOST_NAMES = 100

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
    for total in (2, 8, 32):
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


def merged_snapshot(texts, total):
    settings = Settings(tokenizer="whitespace")
    with Engine(settings) as merger:
        if total == 1:
            merger.learn(texts)
        for number in range(total if total > 1 else 0):
            with Engine(settings) as shard:
                shard.learn(texts[number::total])
                evidence, counters = shard.share()
            merger.remote.put(str(number), pack_evidence(evidence), counters, {})
        return merger.publish()


def named(pairs):
    """For the ids that earn it most, the label that each goes with in a third of its uses."""
    uses, names = Counter(key for key, _ in pairs), {}
    for (key, label), count in Counter(pair for pair in pairs if pair[1]).most_common():
        if len(names) < MOST_NAMES and 3 * count >= uses[key]:
            names.setdefault(key, label)
    return names


def labelled(snapshot, records):
    """The (id, true label) of each utterance and of each phrase, and the share accepted."""
    intents, phrases, parses = [], [], snapshot.parser.parse([record["text"] for record in records])
    for record, parse in zip(records, parses, strict=True):
        slots = {(start, end): kind for start, end, kind in record["slots"]}
        intents.append((parse.intent and parse.intent.id, record["intent"]))
        phrases += [(label, slots.get((start, end))) for start, end, label in parse.phrases]
    return intents, phrases, mean(parse.accepted for parse in parses)


def dialog_scores(train, test, total):
    snapshot = merged_snapshot([record["text"] for record in train], total)
    intent_names, class_names = map(named, labelled(snapshot, train)[:2])
    intents, phrases, accepted = labelled(snapshot, test)
    found = [class_names[key] == kind for key, kind in phrases if key in class_names]
    f1 = 2 * sum(found) / (len(found) + sum(len(record["slots"]) for record in test))
    return mean(intent_names.get(key) == intent for key, intent in intents), f1, accepted


def quality(data):
    def read(name, part):
        with gzip.open(data / f"dialog/{name}.{part}.jsonl.gz") as file:
            return list(map(json.loads, file))

    rows = []
    for name in ("snips", "hwu64"):
        for total in (1, 3, 32):
            scores = dialog_scores(read(name, "train"), read(name, "test"), total)
            rows.append([name, total, *(f"{100 * score:.1f}" for score in scores)])
    return table(["Corpus", "Shards", "Intent accuracy", "Slot F1", "Accepted"], rows)


def main():
    parts = {part.__name__: part for part in (merging, quality)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.only:
        block = parts[name](arguments.data)
        print(block) if name == "quality" else fill("scaling.md", **{name: block})


if __name__ == "__main__":
    main()
