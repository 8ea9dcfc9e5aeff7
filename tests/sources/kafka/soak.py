"""Kill a daemon at random while it reads Kafka, forgets and publishes, and restart the broker.

    python -m tests.sources.kafka.soak KILLS [--seed N]

After every kill the stored counts must be exactly those of the records before the stored offsets,
and every snapshot in the state and on the topic must be whole.
"""

import argparse
import random
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from ablstream.config import Settings
from ablstream.engine.budget import Budget
from ablstream.errors import NoSnapshotError
from ablstream.grammar.snapshot import Snapshot
from ablstream.sources.kafka import read_snapshot
from ablstream.store.store import Store
from tests.brokers import RealBroker
from tests.processes import Daemon

MEMORY_MB = 768
PARTITIONS = 3
# Sent often, so it is never forgotten, and the trees must count every time.
REFRAIN = "once more with feeling"


class Feed:
    """Records with ever-new words. Remembers what each one must count as."""

    def __init__(self, broker, chance):
        self._broker, self._chance = broker, chance
        self.topic = broker.topic(PARTITIONS)
        self._sent = [[] for _ in range(PARTITIONS)]
        self.refrains = 0

    def send(self, records):
        for partition, sent in enumerate(self._sent):
            values, kinds = zip(
                *(self._record() for _ in range(records // PARTITIONS)), strict=True
            )
            self._broker.produce(self.topic, values, partition, **{"batch.num.messages": 700})
            sent += kinds

    def expected(self, offsets=None):
        kinds = Counter()
        for partition, sent in enumerate(self._sent):
            kinds.update(sent if offsets is None else sent[: offsets.get(partition, 0)])
        counts = {kind: kinds.pop(kind, 0) for kind in ("rejected", "skipped")}
        words = sum(length * count for length, count in kinds.items())
        return counts | {"sentences": kinds.total(), "words": words}

    def _record(self):
        """A value, and its number of words or else its fate."""
        draw = self._chance.random()
        if draw < 0.002:
            return (b"\xff", "rejected") if draw < 0.001 else (None, "skipped")
        if draw < 0.05:
            self.refrains += 1
            return REFRAIN, 4
        new = self._chance.randbytes(5 * self._chance.randint(1, 30)).translate(_LETTERS).decode()
        words = [new[start : start + 5] for start in range(0, len(new), 5)]
        return " ".join(["please", self._chance.choice(["play", "find"]), *words]), len(words) + 2


_LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))


class Soak:
    def __init__(self, broker, state, seed):
        self._broker, self._state, self._chance = broker, state, random.Random(seed)
        self._feed = Feed(broker, self._chance)
        self._snapshots = broker.url(f"{self._feed.topic}-snapshots")
        self._published = 0
        self.kills = Counter()

    def run(self, kills):
        moments = [self._intake, self._forgetting, self._snapshot, self._sending, self._start_up]
        plan = (moments * kills)[:kills]
        self._chance.shuffle(plan)
        for number, moment in enumerate(plan):
            with self._daemon() as daemon:
                if number == kills // 2:
                    self._restart_broker(daemon)
                moment(daemon)
                assert daemon.process.poll() is None, daemon.log
                assert "failed" not in daemon.log.replace("Connection failed", ""), daemon.log
            self.kills[moment.__name__.strip("_").replace("_", "-")] += 1
            print(f"kill {number + 1}, {moment.__name__[1:]}: {self._check_state()}", flush=True)
        return self._check_trees()

    def _start_up(self, daemon):
        self._pause(1.5)

    def _intake(self, daemon):
        before = daemon.wait_for_status(ready=True)["sentences"]
        self._feed.send(6_000)
        daemon.wait_for(lambda: daemon.status()["sentences"] > before)
        self._pause(0.1)

    def _forgetting(self, daemon):
        daemon.wait_for_status(ready=True)
        while (status := daemon.status())["index_bytes"] <= Budget.of(MEMORY_MB).crowded:
            if status["sentences"] == self._feed.expected()["sentences"]:
                self._feed.send(6_000)
            time.sleep(0.05)
        # A snapshot that is under way finishes before the trees are rebuilt.
        self._pause(3)

    def _snapshot(self, daemon):
        self._intake(daemon)
        self._pause(daemon.status()["snapshot_seconds"] or 1)

    def _sending(self, daemon):
        self._intake(daemon)
        before = daemon.status()["snapshot"]
        self._feed.send(300)
        daemon.wait_for(lambda: daemon.status()["snapshot"] != before)
        self._pause(0.5)

    def _restart_broker(self, daemon):
        self._intake(daemon)
        self._broker.stop()
        self._broker.start()
        self._feed.send(300)
        daemon.wait_for_status(**self._feed.expected())

    def _pause(self, most):
        time.sleep(self._chance.uniform(0, most))

    def _daemon(self):
        source = ["--source", self._broker.url(self._feed.topic), "--publish-to", self._snapshots]
        return Daemon(self._state, *source, "--memory-mb", MEMORY_MB, "--snapshot-every", 0.5)

    def _check_state(self):
        with Store(self._state) as store:
            counts = store.totals.report()
            offsets = dict(pair for at in store.positions().values() for pair in at["offsets"])
            expected = self._feed.expected(offsets)
            assert {key: counts[key] for key in expected} == expected
            versions = [info.version for info in store.snapshots()]
            assert [Snapshot.from_bytes(store.snapshot(n)).version for n in versions] == versions
        published = 0
        with suppress(NoSnapshotError):
            published = Snapshot.from_bytes(read_snapshot(self._snapshots, Settings())).version
        assert self._published <= published <= max(versions, default=0)
        self._published = published
        return f"{counts['sentences']:,} sentences, snapshot {published} on the topic"

    def _check_trees(self):
        with self._daemon() as daemon:
            expected = self._feed.expected()
            daemon.wait_for_status(**expected, ready=True, pending=False)
            status = daemon.status()
            assert status["retained"] + status["forgotten"] == expected["sentences"]
            phrase = daemon.http.get("/v1/phrases", params={"text": REFRAIN}).json()
            assert phrase["count"] == self._feed.refrains
        self._check_state()
        return status


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with closing(RealBroker()) as broker, tempfile.TemporaryDirectory() as state:
        soak = Soak(broker, Path(state), arguments.seed)
        status = soak.run(arguments.kills)
    print(f"Exact after kills at {dict(soak.kills)}:")
    print({key: status[key] for key in ("sentences", "forgotten", "rejected", "snapshot")})


if __name__ == "__main__":
    main()
