"""Speed on other kinds of text, and through every interface. Rewrites docs/speed.md.

    python -m benchmarks.doors DATA [--only PART...]

DATA holds streams/dialog.txt.gz, streams/prose.txt.gz, streams/typed.txt and dialog/snips.
"""

import argparse
import json
import statistics
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path
from zlib import crc32

from ablstream import Client, Snapshot
from ablstream.export import FORMATS
from ablstream.serve.owner import owner_token
from benchmarks import live, teaching
from benchmarks.dialog_scores import Corpus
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


def interfaces(data, folder, dialog):
    snips = [utterance.text for utterance in Corpus.read(data, "snips").stream]
    small, large = (
        dict(_interfaces(folder / name, lines, teaching.read_corpus(data, "snips")[0]))
        for name, lines in (("snips", snips), ("whole", dialog))
    )
    return [(name, small[name], large[name]) for name in small]


def _interfaces(folder, lines, answers):
    folder.mkdir()
    state, one = folder / "state", write_lines(folder / "one.txt", lines[:1])
    some = lines[:: len(lines) // 1000][:1000]
    command_cost("learn", write_lines(folder / "all.txt", lines), "--state", state)
    for command in (["show"], ["topics"], ["parse", one]):
        yield f"`{command[0]}`", f"{command_cost(*command, '--state', state).wall:.2f} s"
    exports = (["--format", name, *["--all-intents"] * (name == "hassil")] for name in FORMATS)
    slowest = max(command_cost("export", *each, "--state", state).wall for each in exports)
    yield "The slowest `export`", f"{slowest:.2f} s"

    def median(call, inputs=some[:200]):
        def once(value):
            start = time.perf_counter()
            call(value)
            return time.perf_counter() - start

        return f"{(ms := 1000 * statistics.median(map(once, inputs))):,.{2 * (ms < 10)}f} ms"

    with Daemon(state, *live.NO_TIMER) as daemon, Client(daemon.url, owner_token(state)) as client:
        client.suggest(1)  # waits until the model is in memory again
        snapshot, ask = client.snapshot(), partial(live.ask, live.connect(daemon))
        yield "`POST /v1/parse`, one sentence", median(partial(ask, "/v1/parse"))
        yield "… 1,000 sentences", median(partial(ask, "/v1/parse"), ["\n".join(some)] * 5)
        for path in ("phrases?text=to", "status", "topics", "trends"):
            yield f"`GET /v1/{path}`", median(ask, [f"/v1/{path}"] * 20)
        classes, intents = list(snapshot.grammar.classes), list(snapshot.grammar.intents)
        words = [i.keywords[0] for i in snapshot.grammar.intents.values() if i.keywords][20:23]
        for title, call, inputs in (
            ("`name` of an intent", lambda label: client.name(label, f"a_{label}"), intents[:3]),
            ("`pin`", lambda phrase: client.pin(phrase, classes[0]), ["a b", "c d", "e f"]),
            ("`block`", client.block, words),
            ("`teach`, 50 answers", client.teach, [answers[n:45_000:275][:50] for n in range(3)]),
            ("`suggest`, 50", client.suggest, [50] * 3),
            ("`test`, 1,000 utterances", client.test, [answers[:1000]] * 3),
            ("`rename`", partial(client.rename, "PlayMusic"), ["play"]),
        ):
            yield title, median(call, inputs)
        content = client.snapshot().to_bytes()
        catalogue = {f"new {''.join(name)}": [] for name in product("abdeiklnot", repeat=5)}
        yield "`set_values`, 100,000", median(partial(client.set_values, "city"), [catalogue])
        ask = partial(live.ask, live.connect(daemon))
        yield "`POST /v1/sentences`, one sentence", median(partial(ask, "/v1/sentences"))
        yield "`forget`", median(client.forget, ["thank you"])
    yield "`Snapshot.from_bytes`", median(Snapshot.from_bytes, [content] * 3)
    yield "`Snapshot.parse`, after 150 answers", median(Snapshot.from_bytes(content).parse, some)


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
        total, start = 0, time.perf_counter()
        with Daemon(state, "--source", log, "--memory-mb", megabytes) as daemon:
            for part in range(5):
                write_lines(log, lines := list(instalment(part)))
                total += len(lines)
                while (status := json.loads(live.ask(live.connect(daemon), "/v1/status")))[
                    "sentences"
                ] < total:
                    time.sleep(0.5)
            peak = f"{peak_gigabytes(daemon) * 1e9 / 2**20:,.0f}"
        rate = f"{total / (time.perf_counter() - start):,.0f}"
        yield name, f"{total:,}", f"{status['retained']:,}", rate, peak


HEADERS = {
    texts: ["Text", "Lines", "`learn`", "`parse`", "Peak memory"],
    interfaces: ["On the state of", "snips", "The whole stream"],
    budget: ["Stream, budget", "Lines", "Retained", "Lines/s", "Peak MiB"],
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
