"""Runs inside a daemon, which sends itself SIGKILL at a random moment of one kind of work."""

import os
import random
import signal
from contextlib import contextmanager
from threading import Timer, get_ident

from ablstream import daemon
from ablstream.engine import core, stream
from ablstream.engine.budget import Budget
from ablstream.engine.publisher import Publisher
from ablstream.scale.message_topic import MessageTopic
from ablstream.store.database import Database

# Small enough for forgetting to start within seconds.
BUDGET = Budget(kept=1 << 20, crowded=2 << 20, full=3 << 20)
_WORK = {
    "upgrading sentences": (core, "upgrade_store"),
    "upgrading names": (core, "upgrade_names"),
    "start-up": (stream.Stream, "restore"),
    "intake": (core.Core, "commit"),
    "forgetting": (stream.Stream, "_evict"),
    "snapshot": (Publisher, "_learn_and_publish"),
    "sending": (MessageTopic, "send"),
}
_EDITING = Publisher, "change"  # all other work is a kind of request, which writes only here
_STEPS = [(Database, "query"), (Database, "_write_tally"), (MessageTopic, "_write")]


class Killer:
    """It strikes after a random time, before a random read or write, or as the work ends."""

    def __init__(self, seed, is_repeated):
        self._chance = random.Random(seed)
        self._spared = self._chance.randint(0, 2) * is_repeated  # so that some are acknowledged
        self._transactions, self._steps_left, self._worker = 0, 0, None

    @contextmanager
    def work(self):
        self._spared -= 1
        if self._spared >= 0:
            yield
            return
        chance = self._chance
        self._moment = chance.choice(["time", "step", "write", "write", "end"])
        self._worker, self._steps_left = get_ident(), chance.randint(1, chance.choice([4, 20]))
        timer = Timer(10 ** chance.uniform(-3, -0.5), self._strike)
        if self._moment == "time":
            timer.start()
        try:
            yield
            self._strike("at its end")
        finally:  # it was refused
            self._worker = None
            timer.cancel()

    @contextmanager
    def step(self):
        if self._worker == get_ident():
            self._steps_left -= self._moment in ("step", self._transactions and "write")
            if not self._steps_left:
                self._strike()
        yield

    def _strike(self, where=None):
        where = where or ("in a transaction" if self._transactions else "elsewhere")
        os.write(2, f"Killed {where}.\n".encode())
        os.kill(os.getpid(), signal.SIGKILL)

    def watch_transactions(self):
        transaction = Database.transaction

        @contextmanager
        def watched(store):
            with store._lock:
                self._transactions += 1
                try:
                    with transaction(store):
                        yield
                finally:
                    self._transactions -= 1

        Database.transaction = watched


def arm(work, seed, is_repeated):
    Budget.of, stream.PIECE_WORDS = lambda *_: BUDGET, 1000
    daemon.warm_up = lambda _: None  # its fork is warm, and its throwaway engine is not our aim
    if work:
        killer = Killer(seed, is_repeated)
        killer.watch_transactions()
        for owner, name in _STEPS:
            setattr(owner, name, killer.step()(getattr(owner, name)))
        owner, name = _WORK.get(work, _EDITING)
        setattr(owner, name, killer.work()(getattr(owner, name)))
