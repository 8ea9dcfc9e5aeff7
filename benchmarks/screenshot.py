"""Take the picture of the page while a daemon learns Snips: python -m benchmarks.screenshot DATA"""

import gzip
import json
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from ablstream import Client
from benchmarks.pages import DOCS
from tests.processes import Daemon

SENTENCE = "Will it be chilly in North Dakota tomorrow?"
NAMES = {
    "spotify": "service",
    "chilly": "temperature",
    "brasserie": "restaurant",
    "utah": "place",
}


def feed(client, texts):
    """At an uneven pace, for about a minute."""
    chance = random.Random(0)
    chance.shuffle(texts)
    while texts:
        count = chance.randint(30, 110)
        client.add(texts[:count])
        del texts[:count]
        time.sleep(0.25)


def main(data):
    with gzip.open(data / "dialog/snips.train.jsonl.gz") as file:
        texts = [json.loads(line)["text"] for line in file]
    with (
        tempfile.TemporaryDirectory() as state,
        Daemon(state, "--snapshot-every", 8) as daemon,
        Client(daemon.url) as client,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 932})
        feed(client, texts[1500:])
        for label, found in client.snapshot(client.publish()).grammar.classes.items():
            for member in NAMES.keys() & found.members.keys():
                client.name(label, NAMES[member])
        feed(client, texts[:1500])
        page.goto(daemon.url)
        page.wait_for_selector("#tree svg")
        page.fill("#sentence", SENTENCE)
        page.wait_for_timeout(1000)
        page.screenshot(path=DOCS / "images" / "page.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
