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
from benchmarks.teaching import read_corpus, texts
from tests.processes import Daemon

LATE = "RateBook"  # the intent that people begin to ask for
ANSWERS, BATCH, LIVE = 150, 25, 3000


def feed(client, usual, late):
    """For about half a minute, with more and more of the `late` utterances."""
    chance = random.Random(0)
    timed = [(chance.random(), text) for text in usual]
    timed += [(chance.random() ** 0.2, text) for text in late]
    live = [text for _, text in sorted(timed)]
    while live:
        count = chance.randint(10, 45)
        client.add(live[:count])
        del live[:count]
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
    random.Random(0).shuffle(stream)
    usual = texts(answer for answer in stream if answer["intent"] != LATE)
    late = texts(answer for answer in stream if answer["intent"] == LATE)[: LIVE // 10]
    with (
        tempfile.TemporaryDirectory() as state,
        Daemon(state) as daemon,
        Client(daemon.url, token := owner_token(Path(state))) as client,
        sync_playwright() as playwright,
    ):
        client.add(usual[LIVE:])
        teach(client, stream)
        feed(client, usual[:LIVE], late)
        client.publish()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 850})
        page.goto(f"{daemon.url}/#token={token}")
        page.wait_for_selector(".trends li")
        page.screenshot(path=DOCS / "images" / "page.png")
        page.set_viewport_size({"width": 1200, "height": 600})
        page.click("nav >> text=Teach it")
        page.select_option(".aim select", label="GetWeather")
        page.wait_for_selector(".guess >> text=GetWeather")
        page.wait_for_selector(".progress strong >> text=%")
        page.screenshot(path=DOCS / "images" / "label.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
