"""The page in real Chromium: fixtures, and steps that several tests take."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import PATIENCE

expect.set_options(timeout=1000 * PATIENCE)
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
# Each new window would otherwise draw its own toolbar as a web page, which costs more than ours.
_LEAN = ["--disable-gpu", "--disable-features=InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_LEAN)


@pytest.fixture
def page(browser, request):
    """Fails the test on a script error, a breach of the CSP or a request to another origin."""
    page = browser.new_page(**getattr(request, "param", {}))
    page.set_default_timeout(1000 * PATIENCE)
    # The page looks at the daemon every two seconds, which a test need not sit out.
    page.add_init_script(
        "{const wait = setTimeout; setTimeout = (act, ms) => wait(act, ms === 2000 ? 200 : ms)}"
    )
    faults, urls = [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert faults == []
    origin = urls[0].partition("#")[0]
    assert [url for url in urls if not url.removeprefix("blob:").startswith(origin)] == []


def open_tab(page, name):
    page.locator("nav a", has_text=name).click()
    expect(page.locator("[aria-current]")).to_contain_text(name)


def open_fold(page, tab, title):
    open_tab(page, tab)
    fold = page.locator(".fold", has=page.get_by_role("heading", name=title, exact=True))
    if fold.get_attribute("open") is None:
        fold.locator("summary").first.click()
    return fold


def as_owner(page, served, tab="What people ask"):
    page.goto(f"{served.url}/#token={served.server.owner_token}")
    open_tab(page, tab)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def hear_of(page, snapshot):
    expect(page.locator("header")).to_contain_text(f"Snapshot {snapshot.version},")


def show_snapshot(page, snapshot):
    hear_of(page, snapshot)
    button(page, "Show newest").click()
    expect(button(page, "Show newest")).to_be_disabled()


def topic_of(snapshot, text):
    intent = snapshot.parse(text).intent.id
    return next(topic["id"] for topic in snapshot.topics() if intent in topic["intents"])


def name_box(page, label):
    return page.get_by_label(f"Name of {label}", exact=True)


def row_of(page, topic):
    return page.locator(".topics > li", has=name_box(page, topic))
