"""Export a grammar in every format, and try each file in its real loader.

python -m benchmarks.exports DATA [--snapshot FILE --stream FILE] [--formats gbnf hassil]

DATA holds dialog/snips.{train,test}.jsonl.gz. Needs the test extra. Times are CPU times.
"""

import argparse
import gzip
import json
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from ablstream import Engine, Snapshot, export_snapshot
from tests.export.loaders import LOADERS, read_rasa

Result = TypeVar("Result")
HEADINGS = "Format|Size, MB|Export, s|Load, s|Reported|Stream|New|Swapped|Sentence, ms".split("|")


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def read_snips(data: Path, part: str) -> list[str]:
    with gzip.open(data / "dialog" / f"snips.{part}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def swapped(sentences: list[list[str]], rng: random.Random) -> list[list[str]]:
    """Each sentence with two different neighbouring words exchanged."""
    result = []
    for words in sentences:
        if places := [at for at in range(len(words) - 1) if words[at] != words[at + 1]]:
            at = rng.choice(places)
            result.append([*words[:at], words[at + 1], words[at], *words[at + 2 :]])
    return result


def shares(accepts: Callable[[str], bool], samples: list[list[str]]) -> list[str]:
    return [f"{sum(map(accepts, texts)) / len(texts):.0%}" for texts in samples]


def measure(snapshot: Snapshot, format: str, samples: list[list[str]]) -> list[str]:
    export, exporting = timed(lambda: export_snapshot(snapshot, format))
    row = [format, f"{len(export.content) / 1e6:.1f}", f"{exporting:.2f}"]
    reported = f"{export.report.coverage:.0%}"
    if format == "rasa":  # training data accepts nothing by itself
        read_rasa(export.content)
        return [*row, "", reported, "", "", "", ""]
    accepts, loading = timed(lambda: LOADERS[format](export.content))
    accepted, matching = timed(lambda: shares(accepts, samples))
    each = 1000 * matching / sum(map(len, samples))
    return [*row, f"{loading:.1f}", reported, *accepted, f"{each:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--snapshot", type=Path, help="instead of learning from snips")
    parser.add_argument("--stream", type=Path, help="the text file that it was learned from")
    parser.add_argument("--formats", nargs="+", default=[*LOADERS, "rasa"])
    parser.add_argument("--sample", type=int, default=200, help="sentences in each column")
    arguments = parser.parse_args()

    if arguments.stream:
        stream = arguments.stream.read_text(encoding="utf-8").splitlines()
    else:
        stream = read_snips(arguments.data, "train")
    if arguments.snapshot:
        snapshot = Snapshot.load(arguments.snapshot)
    else:
        with Engine() as engine:
            engine.learn(stream)
            snapshot = engine.publish()

    rng = random.Random(0)
    seen, new = (
        [snapshot.tokenizer.split(text) for text in rng.sample(texts, arguments.sample)]
        for texts in (stream, read_snips(arguments.data, "test"))
    )
    samples = [[" ".join(words) for words in part] for part in (seen, new, swapped(new, rng))]
    print(f"| {' | '.join(HEADINGS)} |\n|---|{'--:|' * (len(HEADINGS) - 1)}")
    own = shares(lambda text: snapshot.parse(text).accepted, samples)
    print(f"| the snapshot | | | | {snapshot.coverage:.0%} | {' | '.join(own)} | |")
    for format in arguments.formats:
        print(f"| {' | '.join(measure(snapshot, format, samples))} |", flush=True)


if __name__ == "__main__":
    main()
