"""A real engine behind a real server, on a free port."""

import threading
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import httpx
from prometheus_client.parser import text_string_to_metric_families

from ablstream.config import Settings
from ablstream.engine.engine import Engine
from ablstream.serve.server import HttpServer
from ablstream.text.batch import Batch

TOKENS = {"read_token": "r-secret", "feed_token": "f-secret", "edit_token": "e-secret"}
CITIES = ["rome", "oslo", "paris", "new york", "cairo", "delhi"]
DAYS = ["monday", "tuesday", "friday", "sunday"]


def trips(cities=CITIES):
    verbs = ["fly to", "book a train to", "show me hotels in"]
    return [f"{verb} {city} on {day}" for verb, city, day in product(verbs, cities, DAYS)]


def alarms():
    verbs, hours = (
        ["wake me at", "please wake me at", "wake me up at"],
        ["six", "seven", "nine", "ten"],
    )
    return [
        f"{v} {hour} {day}" for v, hour, day in product(verbs, hours, ["today", "tomorrow"])
    ] * 2


def export_query(name):
    return f"format={name}&all_intents={name == 'hassil'}"


def bearer(role):
    return {"Authorization": f"Bearer {TOKENS[f'{role}_token']}"}


def class_of(snapshot, phrase):
    return next(key for key, found in snapshot.grammar.classes.items() if phrase in found.members)


def scrape(served):
    families = text_string_to_metric_families(served.http.get("/metrics").text)
    return {
        (sample.name.removeprefix("ablstream_"), *sample.labels.values()): sample.value
        for family in families
        for sample in family.samples
    }


@dataclass
class Served:
    engine: Engine
    server: HttpServer
    http: httpx.Client
    url: str

    @property
    def as_owner(self):
        return {"Authorization": f"Bearer {self.server.owner_token}"}

    def learn(self, texts):
        self.engine.add(Batch(texts))
        return self.engine.publish()


@contextmanager
def serving(sources=(), restore=True, **settings):
    with Engine(Settings(**{"listen": "127.0.0.1:0", **settings}), restore=restore) as engine:
        server = HttpServer(engine, sources)
        thread = threading.Thread(target=server.run)
        thread.start()
        url = server.url.replace("0.0.0.0", "127.0.0.1")
        try:
            with httpx.Client(base_url=url, timeout=120, trust_env=False, verify=False) as http:
                yield Served(engine, server, http, url)
        finally:
            server.stop()
            thread.join()
