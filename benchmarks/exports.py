"""Try every export in its real loader, and rewrite the table of docs/exports.md.

python -m benchmarks.exports DATA

DATA holds dialog/snips.{train,test}.jsonl.gz. Needs the test extra.
"""

import argparse
import gzip
import json
import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import pocketsphinx

from ablstream import Engine, Snapshot, export_snapshot
from benchmarks.pages import fill, machine, table
from tests.export.loaders import DICTIONARY, LOADERS

Result = TypeVar("Result")
HEADER = ["Format", "MB", "Export, s", "Load, s", "Reported", "Stream", "New", "Scrambled", "ms"]
SAMPLE = 200


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.process_time()
    return work(), time.process_time() - started


def read_snips(data: Path, part: str) -> list[str]:
    with gzip.open(data / "dialog" / f"snips.{part}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line)["text"] for line in lines]


def scrambled(sentences: list[list[str]], rng: random.Random) -> list[list[str]]:
    """The sentences of four words or more, each in another order."""
    pairs = ((words, rng.sample(words, len(words))) for words in sentences if len(words) > 3)
    return [shuffled for words, shuffled in pairs if shuffled != words]


def shares(accepts: Callable[[str], bool], samples: list[list[str]]) -> list[str]:
    return [f"{sum(map(accepts, texts)) / len(texts):.0%}" for texts in samples]


def decoder_seconds(snapshot: Snapshot) -> float:
    """Parsing JSGF is the smaller part of making a decoder ready."""
    content = export_snapshot(snapshot, "jsgf", dictionary=DICTIONARY).content
    decoder = pocketsphinx.Decoder(lm=None, loglevel="FATAL")
    return timed(lambda: decoder.add_jsgf_string("grammar", content))[1]


def measure(snapshot: Snapshot, format: str, samples: list[list[str]]) -> list[str]:
    export, exporting = timed(
        lambda: export_snapshot(snapshot, format, all_intents=format == "hassil")
    )
    row = [f"`{format}`", f"{len(export.content) / 1e6:.1f}", f"{exporting:.1f}"]
    reported = f"{export.report.coverage:.0%}"
    if format == "rasa":  # training data accepts nothing by itself
        return [*row, "", reported, "", "", "", ""]
    accepts, loading = timed(lambda: LOADERS[format](export.content))
    if format == "jsgf":
        loading = decoder_seconds(snapshot)
    try:
        accepted, matching = timed(lambda: shares(accepts, samples))
    except AssertionError:  # llguidance gave up
        return [*row, f"{loading:.1f}", reported, "over the loader's limits", "", "", ""]
    each = 1000 * matching / sum(map(len, samples))
    return [*row, f"{loading:.1f}", reported, *accepted, f"{each:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()

    stream, held_out = (read_snips(arguments.data, part) for part in ("train", "test"))
    with Engine() as engine:
        engine.learn(stream)
        snapshot = engine.publish()
    rng = random.Random(0)
    typed = [rng.sample(texts, SAMPLE) for texts in (stream, held_out)]
    seen, new = (list(map(snapshot.tokenizer.split, texts)) for texts in typed)
    samples = [[" ".join(words) for words in part] for part in (seen, new, scrambled(new, rng))]
    typed.append(samples[-1])
    own = shares(lambda text: snapshot.parse(text).accepted, samples)
    rows = [["the snapshot", "", "", "", f"{snapshot.coverage:.0%}", *own, ""]]
    rows += [
        measure(snapshot, format, typed if format == "hassil" else samples)
        for format in [*LOADERS, "rasa"]
    ]
    caption = f"snips: {len(stream):,} utterances; {machine()}."
    fill("exports.md", snips=f"{caption}\n\n{table(HEADER, rows)}")


if __name__ == "__main__":
    main()
