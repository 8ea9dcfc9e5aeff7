"""Take pictures of the page while a daemon learns Snips: python -m benchmarks.screenshot DATA"""

import random
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from ablstream import Client
from ablstream.serve.owner import owner_token
from benchmarks.pages import DOCS
from benchmarks.teaching import read_corpus
from tests.processes import Daemon

SENTENCE = "Will it be chilly in Canada tomorrow?"
ANSWERS, BATCH = 150, 50


def feed(client, texts):
    """At an uneven pace, for about a minute."""
    chance = random.Random(0)
    chance.shuffle(texts)
    while texts:
        count = chance.randint(30, 110)
        client.add(texts[:count])
        del texts[:count]
        time.sleep(0.25)


def teach(client, stream):
    """The corpus's own labels answer the daemon's questions."""
    split = client.snapshot(client.publish()).tokenizer.split
    answer_for = {tuple(split(answer["text"])): answer for answer in stream}
    for _ in range(ANSWERS // BATCH):
        asked = (tuple(split(question["text"])) for question in client.suggest(BATCH))
        client.teach([answer_for[words] for words in asked if words in answer_for])


def main(data):
    stream, _ = read_corpus(data, "snips")
    texts = [answer["text"] for answer in stream]
    with (
        tempfile.TemporaryDirectory() as state,
        Daemon(state, "--snapshot-every", 15) as daemon,
        Client(daemon.url, token := owner_token(Path(state))) as client,
        sync_playwright() as playwright,
    ):
        feed(client, texts[1500:])
        teach(client, stream)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 900})
        page.goto(f"{daemon.url}/#token={token}")
        page.fill("#sentence", SENTENCE)
        feed(client, texts[:1500])
        page.wait_for_selector(".verdict")
        page.screenshot(path=DOCS / "images" / "page.png")
        page.set_viewport_size({"width": 1200, "height": 540})
        page.click("nav >> text=Label")
        page.wait_for_selector(".words")
        page.screenshot(path=DOCS / "images" / "label.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
