"""Daemons forked from a process that has loaded everything, so that a soak can start thousands."""

import multiprocessing
import os

from ablstream import Engine
from ablstream.cli.main import main
from ablstream.demo import sample_stream
from ablstream.engine.budget import Budget

# Small enough for forgetting to start within seconds.
BUDGET = Budget(kept=1 << 20, crowded=2 << 20, full=3 << 20)

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.sources.kafka.preload"])


def warm_up():
    import ablstream.daemon
    import ablstream.scale.mirror  # noqa: F401

    with Engine() as engine:
        engine.learn(sample_stream(300))
        slots = [{"start": 7, "end": 11, "name": "city"}]
        engine.teach([{"text": "fly to rome", "intent": "fly", "slots": slots}]).parse(
            "fly to oslo"
        )
        engine.phrase("to")
        engine.forget("please")
    Budget.of = lambda _: BUDGET


def _run(arguments, log):
    os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 2)
    main(arguments)


class Forked:
    """As much of `subprocess.Popen` as `Daemon` uses."""

    def __init__(self, arguments, stderr):
        self._process = _context.Process(target=_run, args=(arguments, stderr.name))
        self._process.start()
        self.kill, self.wait = self._process.kill, self._process.join

    def poll(self):
        return self._process.exitcode
