"""The page, in real Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serve.served import TOKENS, class_of, serving, trips

expect.set_options(timeout=60_000)
MARKUP = "<img/src=x/onerror=document.title='taken'><b>bold</b>"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """Fails the test on a script error, a breach of the CSP or a request to another origin."""
    page = browser.new_page()
    faults, urls = [], []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert [url for url in urls if not url.removeprefix("blob:").startswith(urls[0])] == []


def open_tab(page, name):
    page.get_by_role("link", name=name).click()
    expect(page.locator("[aria-current]")).to_contain_text(name)


def test_the_page_follows_the_daemon_from_empty_to_stopped(page):
    with serving() as served:
        response = page.goto(served.url)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        expect(page.get_by_text("No grammar yet")).to_be_visible()
        served.http.post("/v1/sentences", json=trips())
        page.get_by_role("button", name="Publish now").click()
        expect(page.locator(".card", has_text="new york")).to_be_visible()
        expect(page.locator("#totals dd").first).to_have_text("72")
        expect(page.locator("#intake-chart polyline")).to_be_attached()
        served.learn(trips(["lima"]))
        expect(page.locator("#coverage-chart polyline")).to_be_attached()
        open_tab(page, "Changes")
        expect(page.locator("ins")).to_have_text(["lima"])
    expect(page.get_by_role("alert")).to_have_text("The daemon does not answer.")


def test_search_tree_and_download(page, learned):
    page.goto(learned.url)
    page.get_by_label("Search").fill("New  York")
    expect(page.locator(".card mark")).to_have_text(["new york"])
    page.get_by_label("Search").fill("hotels")
    open_tab(page, "Templates")
    expect(page.locator("#view .line").first).to_contain_text("hotels")

    page.get_by_label("Try a sentence").fill("Fly to New York on Monday!")
    expect(page.locator("#tree .word")).to_have_text(["fly", "to", "new", "york", "on", "monday"])
    expect(page.locator("#verdict")).to_have_text("Accepted")
    page.get_by_label("Try a sentence").fill("monday on on")
    expect(page.locator("#verdict")).to_have_text("Not accepted")

    with page.expect_download() as download:
        page.get_by_role("button", name="jsgf").click()
    expected = learned.http.get("/v1/snapshots/1?format=jsgf").content
    assert download.value.path().read_bytes() == expected
    expect(page.locator("#report")).to_contain_text("covers about")


def test_naming_blocking_and_undoing_with_tokens(page):
    def enter(role, token):
        page.get_by_role("textbox", name=f"Enter the {role} token").fill(token)
        page.get_by_role("button", name="Use token").click()

    with serving(**TOKENS) as served:
        city = class_of(served.learn(trips()), "rome")
        page.goto(served.url)
        enter("read", "wrong")
        expect(page.get_by_text("The daemon refused that token.")).to_be_visible()
        enter("read", TOKENS["read_token"])
        page.locator(".card", has_text="new york").click()
        page.get_by_label("Name", exact=True).fill("city")
        page.get_by_role("button", name="Save name").click()
        enter("edit", TOKENS["edit_token"])
        expect(page.locator("#class-title")).to_have_text(f"city ({city})")
        page.get_by_role("button", name="Block oslo").click()
        expect(page.locator("#class-members")).not_to_contain_text("oslo")
        assert (served.engine.edits.names, served.engine.edits.blocks) == (
            {city: "city"},
            ("oslo",),
        )
        page.get_by_role("button", name="Close").click()
        open_tab(page, "Edits")
        page.locator("#view .line", has_text="oslo").get_by_role("button", name="Undo").click()
        expect(page.locator("#view")).not_to_contain_text("oslo")
        assert not served.engine.edits.blocks


def test_markup_in_an_utterance_stays_text_and_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    with serving(tokenizer="whitespace", mask=False) as served:
        served.learn(trips())
        served.learn(trips([MARKUP, "w" * 200]))
        page.goto(served.url)
        page.get_by_label("Try a sentence").fill(f"fly to {MARKUP} on monday")
        expect(page.locator("#tree")).to_contain_text(MARKUP)
        for tab in ("Classes", "Changes"):
            open_tab(page, tab)
            expect(page.locator("#view")).to_contain_text(MARKUP)
            assert page.locator("main img, main b").count() == 0
            assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.title() == "ablstream"
