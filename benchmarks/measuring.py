"""Time whole processes, and the unit that makes their times comparable between machines."""

import gzip
import os
import re
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

from pydivsufsort import divsufsort, kasai

from ablstream.text.sentences import Sentences
from tests.processes import ABLSTREAM

# A child reports its parent's peak memory as its own unless a small process stands between them.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, used = os.wait4(child.pid, 0)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e9)
sys.exit(status > 0)
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    gigabytes: float


def cost_of(*command, **variables):
    launch = [ABLSTREAM[0], "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launch, capture_output=True, text=True, env=os.environ | variables)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return Cost(*map(float, done.stdout.split()))


def command_cost(*arguments, **variables):
    return cost_of(*ABLSTREAM, *arguments, **variables)


def peak_gigabytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e9


def read_stream(data, name="dialog"):
    return gzip.decompress((data / f"streams/{name}.txt.gz").read_bytes()).decode().split("\n")[:-1]


def write_lines(path, lines):
    with path.open("a", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def yardstick(lines):
    """Y: the CPU seconds of libdivsufsort for a suffix array and its LCP array, in C, offline."""
    text = Sentences.from_words(line.split() for line in lines).text

    def once():
        start = time.process_time()
        kasai(text, divsufsort(text))
        return time.process_time() - start

    return statistics.median(once() for _ in range(3))
