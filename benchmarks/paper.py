"""Repeat the paper's experiments, and rewrite the tables and the plot of docs/paper.md.

python -m benchmarks.paper DATA

DATA holds trees/*.mrg.gz, with atis among them, and streams/dialog.txt.gz.
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ablstream.abl import methods
from ablstream.abl.abl_writer import format_abl
from ablstream.abl.evaluation import Experiment, Result
from ablstream.abl.names import AlignMethod, SelectMethod
from ablstream.abl.treebank import read_treebank
from ablstream.text.sentences import Sentences
from benchmarks.measuring import command_cost, read_stream, write_lines
from benchmarks.pages import DOCS, fill, machine, table

ALIGNERS: tuple[AlignMethod, ...] = ("wm", "wb", "st1", "st2", "st3", "st4")
SELECTORS: tuple[SelectMethod, ...] = ("first", "leaf", "branch")
NEVER_CROSS = ("st1", "st2")
MOST_SENTENCES: dict[AlignMethod, int] = {"wm": 16_000, "context": 128_000, "st4": 256_000}


def run_methods(treebank: Path) -> dict[str, Result]:
    print(f"Scoring {treebank.name}", file=sys.stderr)
    experiment = Experiment(read_treebank(treebank))
    results = []
    for name in ALIGNERS:
        results += experiment.run(name, [None] if name in NEVER_CROSS else SELECTORS)
    return {r.method: r for r in (*results, experiment.default(), *experiment.baselines())}


def method_table(folder: Path) -> str:
    banks = [run_methods(path) for path in sorted(folder.glob("*.mrg.gz"))]

    def mean(key: str, figure: str) -> str:
        return f"{np.mean([getattr(bank[key], figure) for bank in banks]):.1f}"

    rows = []
    for name in (*ALIGNERS, "default"):
        keys = [name if name in banks[0] else f"{name} + {selector}" for selector in SELECTORS]
        bounds = (mean(keys[0], figure) for figure in ("recall_bound", "removed"))
        rows.append([f"`{name}`", *bounds, *(mean(key, "sentence_f1") for key in keys)])
    headings = ["Method", "Recall bound", "Removed", "Sentence F1: `first`", "`leaf`", "`branch`"]
    return table(headings, rows)


def alignment_seconds(lines: list[str], method: AlignMethod) -> float:
    start = time.process_time()
    for batch in methods.align(Sentences.from_words(map(str.split, lines)), method):
        format_abl(batch)
    return time.process_time() - start


def plot_times(stream: list[str], path: Path) -> None:
    from matplotlib.figure import Figure

    distinct = sorted(set(stream))
    random.Random(0).shuffle(distinct)
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for (method, most), marker in zip(MOST_SENTENCES.items(), "os^", strict=True):
        print(f"Timing {method}", file=sys.stderr)
        sizes = [1000 << k for k in range(20) if 1000 << k <= min(most, len(distinct))]
        seconds = [alignment_seconds(distinct[:size], method) for size in sizes]
        power = np.polyfit(np.log(sizes[-4:]), np.log(seconds[-4:]), 1)[0]
        axes.loglog(sizes, seconds, marker=marker, label=f"{method}: grows as $n^{{{power:.1f}}}$")
    axes.set(xlabel="Distinct sentences, n", ylabel="CPU seconds to align")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=120)


def time_commands(lines: Sequence[str], *commands: str) -> list[str]:
    """Each command is a process of its own, and reads the file that the last one wrote."""
    with tempfile.TemporaryDirectory() as folder:
        file = write_lines(Path(folder, "corpus"), lines)
        costs = [command_cost(*command.split(), file, "-o", file) for command in commands]
    wall, cpu, _ = np.sum(costs, axis=0)
    peak = max(cost.gigabytes for cost in costs)
    name = ", ".join(f"`{command}`" for command in commands)
    return [name, f"{len(lines):,}", f"{wall:.1f} s", f"{cpu:.1f} s", f"{peak:.1f} GB"]


def command_table(atis: list[str], stream: list[str]) -> str:
    print("Timing the commands", file=sys.stderr)
    phases = ("align -a st4", "cluster", "select -s branch")
    rows = [time_commands(atis, "align -a wm")]
    rows += [time_commands(lines, *phases) for lines in (stream[:100_000], stream)]
    headings = ["Commands", "Sentences", "Wall", "CPU", "Peak memory"]
    return f"{table(headings, rows)}\n\nMeasured on {machine()}, one run each."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    stream = read_stream(data)
    atis = [" ".join(tree.words) for tree in read_treebank(data / "trees/atis.mrg.gz")]

    fill(
        "paper.md", methods=method_table(data / "trees")
    )  # first, so that nothing is compiled while timed
    plot_times(stream, DOCS / "images/paper-times.png")
    fill("paper.md", commands=command_table(atis, stream))


if __name__ == "__main__":
    main()
