"""Kill a daemon at random as it upgrades, reads Kafka, forgets, is edited, gates and publishes.

    python -m tests.sources.kafka.soak KILLS [--seed N] [--jobs N]

After every kill the stored counts must be exactly those of the records before the stored offsets,
and every snapshot in the state and on the topic must be whole. Each acknowledged answer, name and
value must be stored and in the newest snapshot, and any other must be there whole or not at all.
The served snapshot must pass the gate.
"""

import argparse
import json
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import httpx

from ablstream import Engine, Settings, Snapshot
from ablstream.scale.message_topic import SNAPSHOT, MessageTopic
from ablstream.store.database import FORMAT
from ablstream.store.store import Store
from tests.brokers import RealBroker
from tests.forking import Daemon, Forked
from tests.learn.test_intents import requests
from tests.processes import PATIENCE, wait_until

OLD_STATES = Path(__file__).parents[2] / "store"
KILLS_A_STATE = 25
GATED = [f"open the {thing} now" for thing in ("door", "gate", "box", "jar", "tin", "lid", "bag")]
PARTITIONS = 3
# Sent often, so it is never forgotten, and the trees must count every time.
REFRAIN = "once more with feeling"


class Feed:
    """Requests on a few topics, and records with ever-new words. Remembers how each counts."""

    def __init__(self, broker, chance):
        self._producer, self._chance = broker.producer(), chance
        self.topic = broker.topic(PARTITIONS)
        self._sent = [[] for _ in range(PARTITIONS)]
        self.refrains = 0

    def send(self, records):
        for partition, sent in enumerate(self._sent):
            for value, kind in (self._record() for _ in range(records // PARTITIONS)):
                self._producer.produce(self.topic, value, None, partition)
                sent.append(kind)
        assert self._producer.flush(PATIENCE) == 0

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
        if draw < 0.3:
            [(text, _)] = requests(1, draw)
            return text, len(text.split())
        new = self._chance.randbytes(5 * self._chance.randint(1, 12)).translate(_LETTERS).decode()
        words = [new[start : start + 5] for start in range(0, len(new), 5)]
        return " ".join(["please", self._chance.choice(["play", "find"]), *words]), len(words) + 2


_LETTERS = bytes(ord("a") + byte % 26 for byte in range(256))


class Given(NamedTuple):
    """What people gave."""

    answers: list  # of (text, intent, the names of its slots)
    names: dict
    values: dict

    @classmethod
    def read(cls, store):
        answers = [
            (row["text"], row["intent"], [span[2] for span in row.get("spans", ())])
            for row in store.get("answers", [])
        ]
        return cls(
            sorted(answers), store.get("edits")["names"], store.get("values", {}).get("listed", {})
        )

    def taught(self, batch):
        kept = [answer for answer in self.answers if answer[0] not in batch]
        return self._replace(answers=sorted(kept + [(*pair, []) for pair in batch.items()]))

    def renamed(self, old, new):
        def rename(name):
            return new if name == old else name

        answers = [(text, rename(name), [*map(rename, own)]) for text, name, own in self.answers]
        names = {label: rename(name) for label, name in self.names.items()}
        return Given(answers, names, {rename(slot): own for slot, own in self.values.items()})


class Soak:
    """The life of one state, from its upgrade on."""

    def __init__(self, broker, folder, seed, format):
        self._broker, self._chance, self._format = broker, random.Random(seed), format
        old = OLD_STATES / f"format-{format}/state"
        self._state, self._gate = shutil.copytree(old, folder / "state"), folder / "gate.jsonl"
        self._gate.write_text("\n".join(json.dumps({"text": t, "intent": "open"}) for t in GATED))
        with Store(self._state) as store:
            self._before, self._given = store.totals.report(), Given.read(store)
        with Engine(Settings(state=shutil.copytree(old, folder / "unharmed"))) as engine:
            self._upgraded = [engine.store.get(key) for key in ("edits", "intent_ids")]
        self._feed = Feed(broker, self._chance)
        self._snapshots = broker.url(f"{self._feed.topic}-snapshots")
        self._topic = MessageTopic(self._snapshots, Settings())
        self._published, self._loaded, self._passed = 0, {}, False
        self._expect = None  # from what is stored to what must be, if the last request was taken
        self.kills = Counter()

    def run(self, kills, restart_broker=False):
        self._upgrade(kills // 5)
        drivers = {
            "start-up": None,
            **dict.fromkeys(["intake", "snapshot", "sending", "forgetting"], self._feeding),
            "teaching": self._teaching,
            "gating": self._gating,
            "naming an intent": self._naming_an_intent,
            "naming a topic": self._naming_a_topic,
            "renaming": self._renaming,
            "loading values": self._loading_values,
        }
        plan = self._chance.sample([*drivers], len(drivers)) * kills
        self._feed.send(300)
        with self._daemon() as daemon:  # so that there are intents and topics to name
            self._catch_up(daemon)
            if restart_broker:
                self._broker.stop()
                self._broker.start()
                self._feed.send(300)
                self._catch_up(daemon)
        for work in plan[: kills - self.kills.total()]:
            self._kill(work, drivers[work])
        return self._check_trees()

    def _upgrade(self, most):
        """However often it is cut short, it must end as it would have."""
        while True:
            with Store(self._state) as store:
                is_old, lacks_names = store.format < FORMAT, store.get("upgrading")
                upgraded = [store.get(key) for key in ("edits", "intent_ids")]
            if not (is_old or lacks_names):
                assert upgraded == self._upgraded
                return
            if self.kills.total() == most:
                Engine(Settings(state=self._state)).close()
            else:
                is_first_step = is_old and self._chance.random() < 0.7
                self._kill("upgrading sentences" if is_first_step else "upgrading names")

    def _kill(self, work, driver=None):
        """The driver keeps the daemon at that work until it has killed itself."""
        if driver:
            self._feed.send(90)  # so that it reads and learns meanwhile
        is_repeated = driver and work not in ("sending", "forgetting")
        patch = _armed(work, self._chance.random(), bool(is_repeated))
        with tempfile.NamedTemporaryFile("a") as file, httpx.Client(**_HTTP) as self._http:
            log = Path(file.name).read_text
            process = Forked(["run", "--state", *map(str, self._options())], file, patch)

            def is_dead():
                if driver and "Ready" in log() and process.poll() is None:
                    self._http.base_url = re.search(r"Listening on (\S+)", log())[1]
                    with suppress(httpx.TransportError):
                        while True:
                            assert time.monotonic() < deadline, f"No kill in {work}. {log()}"
                            driver()
                return process.poll() is not None

            try:
                deadline = time.monotonic() + PATIENCE
                wait_until(is_dead)
            finally:
                process.kill()
            where = re.search(r"Killed (.*)\.", log())
            assert where, log()
            assert not re.search("(?<!Connection )failed|Traceback|Error", log()), log()
        work += f" of format {self._format}" * work.startswith("upgrading")
        self.kills[work, where[1]] += 1
        self._check_state()

    def _feeding(self):
        if self._get("status")["sentences"] == self._expected()["sentences"]:
            self._feed.send(300)
        time.sleep(0.03)

    def _teaching(self):
        self._teach({f"please find {self._word()}": self._chance.choice(["find", "seek"])})

    def _gating(self):
        """Answers that pass the gate, and answers that must be kept back, in turn."""
        is_open = (GATED[0], "open", []) in self._given.answers
        self._teach(dict.fromkeys(GATED, "shut" if is_open else "open"))

    def _teach(self, batch):
        answers = [{"text": text, "intent": name} for text, name in batch.items()]
        self._post("answers", answers, lambda _: self._given.taught(batch))

    def _naming_an_intent(self):
        self._name(self._chance.choice([*self._newest().grammar.intents]))

    def _naming_a_topic(self):
        self._name(self._chance.choice([*self._newest().grammar.topics]))

    def _name(self, label):
        name, before = self._word(), self._given

        def expect(stored):
            """A new snapshot may have changed what the topic holds."""
            named = [each for each, its in stored.names.items() if its == name and label[0] == "t"]
            return before._replace(names=before.names | dict.fromkeys(named or [label], name))

        self._post("edits/name", {"id": label, "name": name}, expect, may_refuse=True)

    def _renaming(self):
        given, new = self._given, self._word()
        used = {name for _, intent, slots in given.answers for name in (intent, *slots)}
        used = used.union(given.names.values(), given.values) - {"open", "shut"}
        old = self._chance.choice(sorted(used))
        self._post("edits/rename", {"old": old, "new": new}, lambda _: given.renamed(old, new))

    def _loading_values(self):
        given = self._given
        slots = {slot for *_, own in given.answers for slot in own}.union(given.values)
        slot = self._chance.choice([*sorted(slots), self._word()])
        entries = {self._word(): [self._word()] for _ in range(50)}
        values = given.values | {slot: {value: [value, *ways] for value, ways in entries.items()}}
        body = {"slot": slot, "entries": entries}
        self._post("edits/set_values", body, lambda _: given._replace(values=values))

    def _post(self, path, body, expect, may_refuse=False):
        self._expect = expect
        answer, self._expect = self._http.post(f"/v1/{path}", json=body), None
        assert answer.is_success or (may_refuse and answer.status_code == 400), answer.text
        with Store(self._state) as store:
            stored = Given.read(store)
        assert stored == (expect(stored) if answer.is_success else self._given)
        self._given = stored
        self._passed |= (GATED[0], "open", []) in stored.answers

    def _get(self, path):
        return self._http.get(f"/v1/{path}").raise_for_status().json()

    def _newest(self):
        with Store(self._state) as store:
            store.query("BEGIN")  # or the daemon could prune it
            return self._load(store, store.snapshots()[-1])

    def _load(self, store, info):
        content = store.snapshot(info.version)  # which checks its checksum
        if info not in self._loaded:
            self._loaded[info] = Snapshot.from_bytes(content)
        assert self._loaded[info].version == info.version
        return self._loaded[info]

    def _word(self):
        return self._chance.randbytes(8).translate(_LETTERS).decode()

    def _options(self):
        source = ["--source", self._broker.url(self._feed.topic), "--publish-to", self._snapshots]
        options = ["--gate", self._gate, "--snapshot-every", 0.1, "--keep-snapshots", 2]
        return [self._state, "--listen", "127.0.0.1:0", *source, *options]

    def _daemon(self):
        return Daemon(*self._options(), patch=_armed(None, 0, False))

    def _expected(self, offsets=None):
        return {key: self._before[key] + n for key, n in self._feed.expected(offsets).items()}

    def _catch_up(self, daemon):
        counts = self._expected()
        daemon.wait_for_status(**counts, ready=True)
        daemon.http.post("/v1/snapshots").raise_for_status()
        return daemon.wait_for_status(**counts, pending=False)

    def _check_state(self):
        with Store(self._state) as store:
            counts, positions = store.totals.report(), store.positions().values()
            offsets = dict(pair for at in positions for pair in at.get("offsets", ()))
            expected = self._expected(offsets)
            assert {key: counts[key] for key in expected} == expected
            self._loaded = {info: self._load(store, info) for info in store.snapshots()}
            kept = {info.version: snapshot for info, snapshot in self._loaded.items()}
            stored, served, newest = (
                Given.read(store),
                kept[store.latest_version()],
                kept[max(kept)],
            )

        assert stored == self._given or (self._expect and stored == self._expect(stored))
        self._given, self._expect = stored, None
        texts, intents = ([answer[place] for answer in stored.answers] for place in (0, 1))
        assert _intents(newest, texts) == intents
        named = newest.grammar.intents | newest.grammar.classes
        assert {label: named[label].name for label in stored.names} == stored.names
        assert (newest.values.listed if newest.values else {}) == stored.values
        assert not self._passed or set(_intents(served, GATED)) == {"open"}

        if message := self._topic.follow().get(SNAPSHOT):
            published = Snapshot.from_bytes(message.content).version
            assert self._published <= published <= max(kept)
            self._published = published

    def _check_trees(self):
        with self._daemon() as daemon:
            status = self._catch_up(daemon)
            assert status["retained"] + status["forgotten"] == status["sentences"]
            phrase = daemon.http.get("/v1/phrases", params={"text": REFRAIN}).json()
            assert phrase["count"] == self._feed.refrains
        self._check_state()
        self._topic = MessageTopic(self._snapshots, Settings())  # as a new replica reads it
        assert not self._published or SNAPSHOT in self._topic.follow()
        return status


_HTTP = {"timeout": PATIENCE, "trust_env": False, "verify": False}


def _armed(*arguments):
    return f"from tests.sources.kafka.killing import arm; arm{arguments}"


def _intents(snapshot, texts):
    return [analysis.intent.name for analysis in snapshot.parser.parse(texts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kills", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=2, help="States that live side by side.")
    arguments, kills, counts = parser.parse_args(), Counter(), Counter()
    started = time.monotonic()

    def live(done):
        with tempfile.TemporaryDirectory() as folder:
            format = 1 + done // KILLS_A_STATE % 2
            soak = Soak(broker, Path(folder), f"{arguments.seed} {done}", format)
            return soak.kills, soak.run(min(arguments.kills - done, KILLS_A_STATE))

    with closing(RealBroker()) as broker, ThreadPoolExecutor(arguments.jobs) as pool:
        for more, status in pool.map(live, range(0, arguments.kills, KILLS_A_STATE)):
            kills += more
            counts.update({key: status[key] for key in ("sentences", "forgotten", "answers")})
            seconds = time.monotonic() - started
            print(f"Exact after {kills.total()} kills, {seconds:.0f} s: {dict(counts)}", flush=True)
    for work in sorted({work for work, _ in kills}):
        print(f"{work}:", {where: n for (its, where), n in sorted(kills.items()) if its == work})


if __name__ == "__main__":
    main()
