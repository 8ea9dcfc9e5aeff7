"""Every headline speed figure, with two peers beside it. Rewrites docs/speed.md.

    python -m benchmarks.speed DATA [--only PART...]

DATA holds streams/ and dialog/. It takes about ten minutes, and wants a quiet machine.
"""

import argparse
import codecs
import shutil
import statistics
import sys
import tempfile
import time
from functools import cached_property
from itertools import count
from pathlib import Path

from ablstream import Engine, Settings
from benchmarks import live, teaching
from benchmarks.measuring import command_cost, cost_of, read_stream, write_lines, yardstick
from benchmarks.pages import DOCS, fill, machine, table

LARGE_CORPORA = ["snips", "hwu64", "clinc150", "sgd"]


class Bench:
    """Each part yields rows of (what, measured)."""

    def __init__(self, data, folder):
        self.folder, self.lines, self._names = folder, read_stream(data), count()
        self.data = data
        self.unit = yardstick(self.lines)
        self.whole = self.file(self.lines)
        command_cost("demo")

    def path(self):
        return self.folder / str(next(self._names))

    def file(self, lines):
        return write_lines(self.path(), lines)

    def time(self, seconds):
        return f"{seconds:.{1 + (seconds < 1)}f} s, {seconds / self.unit:.{1 + (seconds < 1)}f} Y"

    @cached_property
    def learned(self):
        state = self.path()
        return state, command_cost("learn", self.whole, "--state", state)

    @cached_property
    def file_intake(self):
        return live.file_intake(self.path(), self.whole, len(self.lines))

    @cached_property
    def curve(self):
        sizes = (10_000, 30_000, 100_000, 300_000)
        files = {size: self.file(self.lines[:size]) for size in sizes}
        costs = {
            n: command_cost("learn", file, "--state", self.path()) for n, file in files.items()
        }
        return costs | {len(self.lines): self.learned[1]}

    def intake(self):
        seconds, rate, memory = self.file_intake
        yield "Intake of the stream from a file, from launch", self.time(seconds)
        yield "… sentences a second, once ready", f"{rate:,.0f}"
        yield "… peak memory", f"{memory:.2f} GB"
        posted = live.http_intake(self.path(), self.lines, 1000)
        yield "HTTP intake, 1,000 lines a request", f"{posted / rate:.2f} of the file rate"

    def learning(self):
        state, learn = self.learned
        parse, brackets = (
            command_cost("parse", self.whole, "--state", state, "--format", name)
            for name in ("json", "brackets")
        )
        yield "`learn`, whole stream", self.time(learn.wall)
        yield "… peak memory", f"{learn.gigabytes:.2f} GB"
        yield "`parse --format json`, whole stream", self.time(parse.wall)
        yield "`learn` plus `parse --format brackets`, CPU", self.time(learn.cpu + brackets.cpu)
        yield "`learn`, 10,000 lines", self.time(self.curve[10_000].wall)
        growth = learn.wall / self.curve[100_000].wall
        yield "`learn`, ten times the input", f"{growth:.1f} times as long"
        tenth = live.file_intake(self.path(), self.file(self.lines[:100_000]), 100_000)
        yield (
            "Intake, ten times the input",
            f"{self.file_intake[0] / tenth[0]:.1f} times as long",
        )

    def running(self):
        # Pairs of halves of different lines: new sentences, in the stream's own words.
        halves = [line.split() for line in self.lines]
        more = [
            " ".join(a[: len(a) // 2] + b[len(b) // 2 :])
            for a, b in zip(halves, halves[7:] + halves[:7], strict=True)
        ]
        more = [line for start in range(100) for line in more[start::100]]
        state = shutil.copytree(self.learned[0], self.path())
        # The first hundredth in other letters: a topic that the stream cannot have seen.
        topic = [codecs.encode(line, "rot13") for line in self.lines[: len(self.lines) // 100]]
        measured = live.restart_and_snapshots(state, self.file([]), topic, more)
        restart, first, snapshot, fresh, meanwhile, alone = measured
        yield "Restart, until ready", self.time(restart)
        yield "The first snapshot after that", self.time(first)
        yield "The next, after 1% more text on a new topic", self.time(snapshot)
        yield "… of which has a new intent", f"{fresh:.0%}"
        share = f"{meanwhile / alone:.2f} of its rate before"
        yield "Intake during a snapshot", f"{meanwhile:,.0f}/s, {share}"
        state = self.path()
        command_cost("learn", self.file(self.lines[::10]), "--state", state)
        for path, p99 in live.latencies(state, self.file([]), self.lines).items():
            yield f"`{path}` under full intake, p99", f"{p99:.0f} ms"

    def updating(self):
        """The means also count the snapshots that catch up."""

        def timed(call, arguments):
            seconds = []
            for argument in arguments:
                start = time.perf_counter()
                call(argument)
                seconds.append(time.perf_counter() - start)
            return statistics.median(seconds), statistics.fmean(seconds)

        def publish(lines):
            engine.learn(lines)
            engine.publish()

        def teach(answer):
            engine.teach([answer], report=lambda *_: None)

        snips = teaching.read_corpus(self.data, "snips")[0]
        lines = [answer["text"] for answer in snips]
        for _ in range(2):  # the first loads the compiled code
            with Engine(Settings(state=self.path())) as engine:
                engine.learn(lines[:-50])
                first, _ = timed(publish, [[]])
                next_ = timed(publish, [[line] for line in lines[-50:]])
                engine.teach(snips[:140])
                answering = timed(teach, snips[140:152])
        shares = "; ".join(f"{seconds / first:.2f} of the first" for seconds in next_)
        yield "A snapshot after one more sentence, on snips: median; mean", shares
        yield "One more answer, with 140 taught on snips", "; ".join(map(self.time, answering))

        corpora = (teaching.read_corpus(self.data, name)[0] for name in LARGE_CORPORA)
        with Engine(Settings(state=self.path())) as engine:
            split = engine.tokenizer.split
            answers = [*{tuple(split(a["text"])): a for some in corpora for a in some}.values()]
            engine.learn(answer["text"] for answer in answers)
            engine.teach(answers[:-20], report=lambda *_: None)
            answering = timed(teach, answers[-20:])
        yield f"… with {len(answers) - 20:,}", "; ".join(map(self.time, answering))

    def kafka(self):
        from benchmarks.kafka_intake import compare

        bare, ours = compare([line.encode() for line in self.lines], runs=1)
        yield "Kafka intake", f"{bare.wall / ours.wall:.2f} of a bare consumer's rate"

    def starting(self):
        for arguments in (["--help"], ["status", "--state", self.learned[0]]):
            wall = statistics.median(command_cost(*arguments).wall for _ in range(5))
            yield f"`{arguments[0]}`", f"{wall:.2f} s"
        cold = command_cost(
            "demo", "--state", state := self.path(), NUMBA_CACHE_DIR=str(self.path())
        )
        yield "The first run ever (`demo`), which compiles", self.time(cold.wall)
        with Engine(Settings(state=state)) as engine:
            (snapshot := self.path()).write_bytes(engine.publish().to_bytes())
        parse = f"import ablstream; ablstream.Snapshot.load({str(snapshot)!r}).parse('to oslo')"
        cold = cost_of(sys.executable, "-c", parse, NUMBA_CACHE_DIR=str(self.path()))
        yield "The first `Snapshot.parse` ever, taught, which compiles", self.time(cold.wall)

    def peers(self):
        """Each peer stops at the size where one more step would take minutes."""
        curves = {"ablstream learn": self.curve}
        for peer, most in (("drain3", 100_000), ("suffix-tree", 100_000)):
            command = [sys.executable, "-m", "benchmarks.peers", peer]
            sizes = [size for size in self.curve if size <= most]
            curves[peer] = {n: cost_of(*command, self.file(self.lines[:n])) for n in sizes}
        plot(curves)

        def cell(cost):
            return f"{cost.cpu:.1f} s, {cost.gigabytes:.2f} GB" if cost else "not run"

        rows = [[f"{n:,}", *(cell(curve.get(n)) for curve in curves.values())] for n in self.curve]
        return table(["Lines", *curves], rows)


def plot(curves):
    from matplotlib.figure import Figure

    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.loglog(list(curve), [cost.cpu for cost in curve.values()], "o-", label=name)
    axes.set(xlabel="lines of the dialog stream", ylabel="CPU seconds")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(DOCS / "images" / "speed.png", dpi=110)


def main():
    parts = ["intake", "learning", "running", "updating", "kafka", "starting"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, help="print these, and write nothing")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench, rows = Bench(arguments.data, Path(folder)), []
        for part in arguments.only or parts:
            for row in getattr(bench, part)():
                print(*row, sep="  |  ", flush=True)
                rows.append(row)
        if not arguments.only:
            heading = f"On {machine()}, where Y was {bench.unit:.2f} s."
            headline = table(["", "Measured"], rows)
            fill("speed.md", headline=f"{heading}\n\n{headline}", peers=bench.peers())


if __name__ == "__main__":
    main()
