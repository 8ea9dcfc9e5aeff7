"""Kill a daemon at random while it upgrades, reads Kafka, forgets, is taught, gates and publishes.

    python -m tests.sources.kafka.soak KILLS [--seed N]

After every kill the stored counts must be exactly those of the records before the stored offsets,
every snapshot in the state and on the topic must be whole, every acknowledged answer must be stored
and in the newest snapshot, and the served snapshot must pass the gate.
"""

import argparse
import json
import random
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from threading import Event

from ablstream.config import Settings
from ablstream.engine.budget import Budget
from ablstream.errors import NoSnapshotError
from ablstream.grammar.snapshot import Snapshot
from ablstream.scale.message_topic import read_snapshot
from ablstream.store.store import Store
from tests.brokers import RealBroker
from tests.forking import Daemon, Forked

FORMAT_1 = Path(__file__).parents[2] / "store/format-1/state"
KILLS_A_STATE = 25
# Small enough for forgetting to start within seconds.
BUDGET = Budget(kept=1 << 20, crowded=2 << 20, full=3 << 20)
_SMALL = f"from ablstream.engine.budget import Budget; Budget.of = lambda *_: {BUDGET}"
GATED = [f"open the {thing} now" for thing in ("door", "gate", "box", "jar", "tin", "lid", "bag")]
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
        new = self._chance.randbytes(5 * self._chance.randint(1, 12)).translate(_LETTERS).decode()
        words = [new[start : start + 5] for start in range(0, len(new), 5)]
        return " ".join(["please", self._chance.choice(["play", "find"]), *words]), len(words) + 2


_LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))


class Soak:
    """The life of one state, from its upgrade on."""

    def __init__(self, broker, folder, seed):
        self._broker, self._chance = broker, random.Random(seed)
        self._state, self._gate = shutil.copytree(FORMAT_1, folder / "state"), folder / "gate.jsonl"
        self._gate.write_text("\n".join(json.dumps({"text": t, "intent": "open"}) for t in GATED))
        with Store(self._state) as store:
            self._before, self._edits = store.totals.report(), store.get("edits")
        self._feed = Feed(broker, self._chance)
        self._snapshots = broker.url(f"{self._feed.topic}-snapshots")
        self._published = 0
        self._answers, self._unacknowledged, self._passed = {}, {}, False
        self.kills = Counter()

    def run(self, kills, restart_broker=False):
        moments = [self._intake, self._teaching, self._gating, self._forgetting, self._snapshot]
        moments += [self._sending, self._start_up]
        upgrades = min(kills // 8, 3)
        plan = (moments * kills)[: kills - upgrades]
        self._chance.shuffle(plan)
        for _ in range(upgrades):
            self._kill_while_opening()
        for number, moment in enumerate(plan):
            with ThreadPoolExecutor(1) as self._poster, self._daemon() as daemon:
                if restart_broker and number == kills // 2:
                    self._restart_broker(daemon)
                moment(daemon)
                assert daemon.process.poll() is None, daemon.log
                assert "failed" not in daemon.log.replace("Connection failed", ""), daemon.log
            self.kills[moment.__name__.strip("_").replace("_", "-")] += 1
            self._check_state()
        return self._check_trees()

    def _kill_while_opening(self):
        with tempfile.NamedTemporaryFile() as log:
            (lock := self._state / "lock").unlink(missing_ok=True)
            process = Forked(
                ["run", "--state", str(self._state), "--listen", "127.0.0.1:0"], log, _SMALL
            )
            while not lock.exists() and process.poll() is None:
                time.sleep(0.0002)
            self._pause(0.01)
            process.kill()
            process.wait()
        with Store(self._state) as store:
            [(version,)] = store.query("PRAGMA user_version")
        self.kills[f"upgrade, leaving format {version}"] += 1
        self._check_state()

    def _start_up(self, daemon):
        self._pause(0.2)

    def _intake(self, daemon):
        before = daemon.wait_for_status(ready=True)["sentences"]
        self._feed.send(600)
        daemon.wait_for(lambda: daemon.status()["sentences"] > before)
        self._pause(0.01)

    def _teaching(self, daemon):
        words = (self._chance.randbytes(6).translate(_LETTERS).decode() for _ in range(6))
        texts = [f"please find {word}" for word in words]
        self._teach(daemon, [{text: self._chance.choice(["find", "seek"])} for text in texts])

    def _gating(self, daemon):
        """Answers that pass the gate, and answers that must be kept back, in turn."""
        self._teach(daemon, [dict.fromkeys(GATED, name) for name in ("open", "shut") * 3])

    def _teach(self, daemon, batches):
        def post():
            for batch in batches:
                self._unacknowledged = batch
                answers = [{"text": text, "intent": name} for text, name in batch.items()]
                daemon.http.post("/v1/answers", json=answers).raise_for_status()
                self._answers, self._unacknowledged = self._answers | batch, {}
                self._passed |= "open" in batch.values()
                started.set()

        daemon.wait_for_status(ready=True)
        started = Event()
        posting = self._poster.submit(post)
        daemon.wait_for(lambda: started.is_set() or (posting.done() and posting.result()))
        self._pause(0.15)

    def _forgetting(self, daemon):
        daemon.wait_for_status(ready=True)
        forgotten = daemon.status()["forgotten"]
        while (status := daemon.status())["index_bytes"] <= BUDGET.crowded:
            if status["forgotten"] > forgotten:
                break
            if status["sentences"] == self._expected()["sentences"]:
                self._feed.send(600)
            time.sleep(0.01)
        self._pause(0.1)

    def _snapshot(self, daemon):
        self._intake(daemon)
        self._pause(daemon.status()["snapshot_seconds"] or 0.2)

    def _sending(self, daemon):
        self._intake(daemon)
        self._feed.send(30)
        daemon.wait_for_status(**self._expected(), pending=False)  # the gate may keep it back
        self._pause(0.2)

    def _restart_broker(self, daemon):
        self._intake(daemon)
        self._broker.stop()
        self._broker.start()
        self._feed.send(300)
        daemon.wait_for_status(**self._expected())

    def _pause(self, most):
        time.sleep(self._chance.uniform(0, most))

    def _daemon(self):
        source = ["--source", self._broker.url(self._feed.topic), "--publish-to", self._snapshots]
        options = ["--gate", self._gate, "--snapshot-every", 0.1, "--keep-snapshots", 2]
        return Daemon(self._state, *source, *options, patch=_SMALL)

    def _expected(self, offsets=None):
        return {key: self._before[key] + n for key, n in self._feed.expected(offsets).items()}

    def _check_state(self):
        with Store(self._state) as store:
            counts, positions = store.totals.report(), store.positions().values()
            offsets = dict(pair for at in positions for pair in at.get("offsets", ()))
            expected = self._expected(offsets)
            assert {key: counts[key] for key in expected} == expected
            assert store.get("edits")["names"] == self._edits["names"]
            kept = {
                i.version: Snapshot.from_bytes(store.snapshot(i.version)) for i in store.snapshots()
            }
            assert all(snapshot.version == version for version, snapshot in kept.items())
            rows, served = store.get("answers", []), kept[store.latest_version()]

        answers = {row["text"]: row["intent"] for row in rows}
        assert len(answers) == len(rows)
        assert answers in (self._answers, self._answers | self._unacknowledged)
        self._answers, self._unacknowledged = answers, {}
        assert _intents(kept[max(kept)], answers) == list(answers.values())
        assert not self._passed or set(_intents(served, GATED)) == {"open"}

        published = 0
        with suppress(NoSnapshotError):
            published = Snapshot.from_bytes(read_snapshot(self._snapshots, Settings())).version
        assert self._published <= published <= max(kept)
        self._published = published

    def _check_trees(self):
        with self._daemon() as daemon:
            expected = self._expected()
            daemon.wait_for_status(**expected, ready=True, pending=False)
            status = daemon.status()
            assert status["retained"] + status["forgotten"] == expected["sentences"]
            phrase = daemon.http.get("/v1/phrases", params={"text": REFRAIN}).json()
            assert phrase["count"] == self._feed.refrains
        self._check_state()
        return status


def _intents(snapshot, texts):
    return [analysis.intent.name for analysis in snapshot.parser.parse(texts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments, kills, counts = parser.parse_args(), Counter(), Counter()
    with closing(RealBroker()) as broker:
        while (done := kills.total()) < arguments.kills:
            with tempfile.TemporaryDirectory() as folder:
                soak = Soak(broker, Path(folder), f"{arguments.seed} {done}")
                status = soak.run(min(arguments.kills - done, KILLS_A_STATE), not done)
            kills += soak.kills
            counts.update({key: status[key] for key in ("sentences", "forgotten", "answers")})
            print(f"Exact after {kills.total()} kills: {dict(kills)}; {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
