"""Speed on other kinds of text, and through every interface. Rewrites docs/speed.md.

    python -m benchmarks.doors DATA [--only PART...]

DATA holds streams/dialog.txt.gz, streams/prose.txt.gz and streams/typed.txt.
"""

import argparse
import json
import statistics
import tempfile
import time
from pathlib import Path
from zlib import crc32

from ablstream import Client, Engine, Settings, Snapshot
from ablstream.export import FORMATS
from benchmarks import live
from benchmarks.measuring import command_cost, peak_gigabytes, read_stream, write_lines
from benchmarks.pages import fill, table
from tests.processes import Daemon


def in_han(line):
    """Each word as one or two Chinese characters, without spaces: Chinese in shape only."""
    codes = (crc32(word.encode()) for word in line.split())
    return "".join(
        chr(0x4E00 + c % 4000) + chr(0x4E00 + (c >> 12) % 4000) * (c >> 31) for c in codes
    )


def new_words(start, stop):
    return (f"say a{n:x}z then b{n:x}z and c{n:x}z" for n in range(start, stop))


def texts(data, folder, dialog):
    typed = (data / "streams/typed.txt").read_text("utf-8").splitlines()
    kinds = {
        "One sentence": dialog[:1],
        "Dialog": dialog[::10],
        "Dialog as typed": typed,
        "Prose": read_stream(data, "prose"),
        "Chinese characters": [in_han(line) for line in dialog[::10]],
        "100 sentences, repeated": dialog[:100] * 10_000,
        "Ever-new words": list(new_words(0, 300_000)),
        "2,000 words, all the same": [f"w{n} " * 2000 for n in range(100)],
    }
    for number, (kind, lines) in enumerate(kinds.items()):
        file, state = write_lines(folder / f"{number}.txt", lines), folder / f"state{number}"
        learn = command_cost("learn", file, "--state", state)
        parse = command_cost("parse", file, "--state", state, "--format", "json")
        memory = max(learn.gigabytes, parse.gigabytes)
        yield (
            kind,
            f"{len(lines):,}",
            f"{learn.wall:.1f} s",
            f"{parse.wall:.1f} s",
            f"{memory:.2f} GB",
        )


def interfaces(_, folder, dialog):
    state, one = folder / "whole", write_lines(folder / "one.txt", dialog[:1])
    command_cost("learn", write_lines(folder / "whole.txt", dialog), "--state", state)
    commands = [["show"], ["generate"], ["uncovered"], ["parse", one]]
    for command in commands + [["export", "--format", name] for name in FORMATS]:
        shown = " ".join(str(word) for word in command if word != one)
        yield f"`{shown}`", f"{command_cost(*command, '--state', state).wall:.1f} s"

    def median(call, times=200):
        def once(line):
            start = time.perf_counter()
            call(line)
            return time.perf_counter() - start

        return f"{1000 * statistics.median(map(once, dialog[::997][:times])):,.2f} ms"

    with Daemon(state, *live.NO_TIMER) as daemon, Client(daemon.url) as client:
        http = live.connect(daemon)
        live.ask(http, "/v1/sentences", "ready")
        for path in ("/v1/sentences", "/v1/parse"):
            yield (
                f"`POST {path}`, one sentence",
                median(lambda line, p=path: live.ask(http, p, line)),
            )
        many = "\n".join(dialog[::997])
        yield (
            "`POST /v1/parse`, 1,000 sentences",
            median(lambda _: live.ask(http, "/v1/parse", many), 5),
        )
        for path in ("/v1/phrases?text=to", "/v1/status", "/metrics", "/v1/snapshots/latest"):
            yield f"`GET {path}`", median(lambda _, p=path: live.ask(http, p), 20)
        content = client.snapshot().to_bytes()
        label = next(iter(client.snapshot().grammar.classes))
        yield "`Client.name`, which publishes", median(lambda _: client.name(label, "some"), 1)
        yield "`Client.forget`", median(lambda _: client.forget("thank you"), 1)
    yield "`Snapshot.from_bytes`", median(lambda _: Snapshot.from_bytes(content), 3)
    yield "`Snapshot.parse`", median(Snapshot.from_bytes(content).parse)
    with Engine(Settings()) as engine:
        yield "`Engine.learn`, one sentence, in memory", median(lambda line: engine.learn([line]))


def budget(_, folder, dialog):
    """More text than the memory budget holds, in five instalments, with snapshots under way."""

    def tenfold(part):
        return (f"{line} v{copy}" for copy in (2 * part, 2 * part + 1) for line in dialog)

    streams = {
        "Ever-new words, 768 MiB": (
            768,
            lambda part: new_words(part * 400_000, (part + 1) * 400_000),
        ),
        "Ten variants of the stream, 3,072 MiB": (3072, tenfold),
    }
    for name, (megabytes, instalment) in streams.items():
        state, log = folder / f"budget{megabytes}", write_lines(folder / f"{megabytes}.log", [])
        peaks, disk, total, start = [], [], 0, time.perf_counter()
        with Daemon(state, "--source", log, "--memory-mb", megabytes) as daemon:
            for part in range(5):
                write_lines(log, lines := list(instalment(part)))
                total += len(lines)
                while (status := json.loads(live.ask(live.connect(daemon), "/v1/status")))[
                    "sentences"
                ] < total:
                    time.sleep(0.5)
                peaks.append(f"{peak_gigabytes(daemon) * 1e9 / 2**20:,.0f}")
                disk.append(f"{status['state_bytes'] / 2**20:,.0f}")
        rate = f"{total / (time.perf_counter() - start):,.0f}"
        yield (
            name,
            f"{total:,}",
            f"{status['retained']:,}",
            rate,
            " / ".join(peaks),
            " / ".join(disk),
        )


HEADERS = {
    texts: ["Text", "Lines", "`learn`", "`parse`", "Peak memory"],
    interfaces: ["On the state of the whole stream", "Time"],
    budget: ["Stream, budget", "Lines", "Retained", "Lines/s", "Peak MiB so far", "State, MiB"],
}


def main():
    parts = {part.__name__: part for part in HEADERS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    dialog = read_stream(arguments.data)
    command_cost("demo")
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as folder:
            rows = list(parts[name](arguments.data, Path(folder), dialog))
        fill("speed.md", **{name: table(HEADERS[parts[name]], rows)})


if __name__ == "__main__":
    main()
