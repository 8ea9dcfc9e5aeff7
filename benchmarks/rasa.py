"""Time `serve` beside Rasa's own server, on the same examples. Rewrites docs/serving.md.

    python -m benchmarks.rasa DATA RASA

RASA is the `rasa` command of an environment of its own, as Rasa 3.6 needs Python 3.10.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from ablstream.teach.rasa import write_rasa
from ablstream.teach.scores import score
from benchmarks.measuring import command_cost, cost_of
from benchmarks.pages import fill, machine, table
from benchmarks.teaching import read_corpus
from tests.brokers import free_port
from tests.processes import ABLSTREAM

EXAMPLES, CLIENTS, SECONDS = 200, 8, 5
# Rasa chooses its default pipeline for this, and with no policies trains nothing else.
CONFIG = "recipe: default.v1\nassistant_id: benchmark\nlanguage: en\npipeline:\npolicies: []\n"
FIGURES = {  # the form of each, and whether more is better
    "Training": ("{:.1f} s", False),
    "… CPU time": ("{:.1f} s", False),
    "From launch to the first answer": ("{:.1f} s", False),
    "Peak memory while serving": ("{:,.0f} MB", False),
    "… at the end, without files that processes share": ("{:,.0f} MB", False),
    "Latency, median": ("{:.2f} ms", False),
    "… 99th percentile": ("{:.2f} ms", False),
    "CPU time a request": ("{:.2f} ms", False),
    f"Requests a second, from {CLIENTS} connections": ("{:,.0f}", True),
}
SCORES = {
    "intent_accuracy": "Best guess is right",
    "right": "Acted rightly",
    "wrong": "Acted wrongly",
    "slot_f1": "Slot F1",
}


async def ask(port, texts):
    """Each reply and its seconds, on one connection. An HTTP library would outweigh us."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    replies = []
    for text in texts:
        body, start = json.dumps({"text": text}).encode(), time.perf_counter()
        head = (
            f"POST /model/parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n"
        )
        writer.write(head.encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(reply)
        replies.append((reply, time.perf_counter() - start))
    writer.close()
    return replies


async def rate(port, texts):
    start = time.perf_counter()

    def until_time_is_up():
        while time.perf_counter() < start + SECONDS:
            yield random.choice(texts)

    replies = await asyncio.gather(*(ask(port, until_time_is_up()) for _ in range(CLIENTS)))
    return sum(map(len, replies)) / (time.perf_counter() - start)


@contextmanager
def launched(command, port):
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(ConnectionError):
                    asyncio.run(ask(port, ["hello"]))
                    break
                time.sleep(0.02)
            yield server, time.perf_counter() - start
        finally:
            server.kill()


def as_guess(reply):
    parsed = json.loads(reply)
    guesses = (each["name"] for each in parsed["intent_ranking"] if each["name"] != "nlu_fallback")
    return {
        "intent": next(guesses, None),
        "acted": parsed["intent"]["name"] != "nlu_fallback",
        "slots": [each | {"name": each["entity"]} for each in parsed["entities"]],
    }


def measure(training, command, port, test):
    texts = [answer["text"] for answer in test]
    with launched(list(map(str, command)), port) as (server, start):
        times = psutil.Process(server.pid).cpu_times
        before = sum(times()[:2])
        replies, seconds = zip(*asyncio.run(ask(port, texts)), strict=True)
        cpu = (sum(times()[:2]) - before) / len(texts)
        requests = asyncio.run(rate(port, texts))
        status = Path(f"/proc/{server.pid}/status").read_text()
    memory = (int(size) * 1024 / 1e6 for size in re.findall(r"(?:VmHWM|RssAnon):\s*(\d+)", status))
    cuts = statistics.quantiles(seconds, n=100)
    milliseconds = (1000 * each for each in (cuts[49], cuts[98], cpu))
    figures = training.wall, training.cpu, start, *memory, *milliseconds, requests
    scores = score(list(zip(test, map(as_guess, replies), strict=True)))
    return dict(zip(FIGURES, figures, strict=True)) | scores


def ours(examples, test):
    train = ["teach", examples, "--state", "state"]
    command_cost(*train[:-1], "compiled")
    training, port = command_cost(*train), free_port()
    command_cost("export", "--state", "state", "--format", "msgpack", "-o", "grammar.msgpack")
    serve = [*ABLSTREAM, "serve", "--snapshot", "grammar.msgpack", "--listen", f"127.0.0.1:{port}"]
    with launched(serve, port):  # so that its code is compiled
        pass
    return measure(training, serve, port, test)


def theirs(rasa, examples, test):
    Path("config.yml").write_text(CONFIG)
    training, port = cost_of(rasa, "train", "nlu", "--nlu", examples), free_port()
    serve = [rasa, "run", "--enable-api", "--interface", "127.0.0.1", "--port", port]
    return measure(training, serve, port, test)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("rasa", type=lambda path: Path(path).absolute())
    arguments = parser.parse_args()
    stream, test = read_corpus(arguments.data, "snips")
    os.environ["RASA_TELEMETRY_ENABLED"] = "false"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        examples = Path("nlu.yml")
        examples.write_text(write_rasa(random.Random(0).sample(stream, EXAMPLES)), "utf-8")
        we, they = ours(examples, test), theirs(arguments.rasa, examples, test)
    rows = []
    for name, (form, more_is_better) in FIGURES.items():
        gain = we[name] / they[name] if more_is_better else they[name] / we[name]
        rows.append((name, form.format(we[name]), form.format(they[name]), f"{gain:.1f}"))
    rows += [(name, f"{we[key]:.1f}%", f"{they[key]:.1f}%", "") for key, name in SCORES.items()]
    header = ["", "ablstream", "Rasa", "Times better"]
    fill("serving.md", rasa=f"On {machine()}.\n\n{table(header, rows)}")


if __name__ == "__main__":
    main()
