"""What learning leaves behind, and the memory of a whole process, which only a new one shows."""

import gc
import subprocess
import sys

import pytest

from ablstream import Engine
from ablstream.grammar.model import Grammar
from tests.learn.test_intents import answers_for, requests, texts

PROGRAM = """
import sys
import numpy as np
from ablstream import Engine, Settings

random = np.random.default_rng(0)
phrases = [" ".join(f"w{n % 3000:o}".translate(str.maketrans("01234567", "abcdefgh"))
           for n in random.zipf(1.2, 3)) for _ in range(4000)]
with Engine(Settings(state=sys.argv[1], memory_mb=512)) as engine:
    for _ in range(int(sys.argv[2])):
        engine.learn(map(" ".join, random.choice(phrases, (6000, 2))))
        engine.publish()
        status = open("/proc/self/status").read()
        print(*(int(status.split(key)[1].split()[0]) >> 10 for key in ("VmRSS:", "VmHWM:")))
    assert engine.status()["forgotten"] or sys.argv[2] == "2"
"""


def measure(state, snapshots):
    command = [sys.executable, "-c", PROGRAM, state, str(snapshots)]
    lines = subprocess.check_output(command, text=True).splitlines()
    return [tuple(map(int, line.split())) for line in lines]


@pytest.mark.soak
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_engine_stays_flat_and_within_the_least_budget(tmp_path):
    measure(tmp_path / "compiling", 2)
    resident, peak = zip(*measure(tmp_path / "state", 24), strict=True)
    assert peak[-1] <= 512
    assert min(resident[-6:]) <= min(resident[12:18]) + 16


def test_old_models_go_without_a_search_for_cycles():
    """That search goes by the number of objects, and so comes far too late for large arrays."""
    gc.collect()
    gc.disable()
    try:
        with Engine() as engine:
            engine.learn(texts(requests(300)))
            engine.teach(answers_for(requests(20)))
            for seed in range(1, 4):
                engine.learn(texts(requests(100, seed)))
                engine.publish()
                engine.suggest(1)
            gc.set_debug(gc.DEBUG_SAVEALL)
            gc.collect()
            assert not sum(type(each) is Grammar for each in gc.garbage)
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
        gc.enable()
