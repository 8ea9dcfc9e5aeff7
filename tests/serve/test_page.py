"""Reading and editing on the page."""

import os
import random
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from ablstream.text.batch import Batch
from tests.brokers import free_port
from tests.forking import Daemon
from tests.serve.browsing import (
    PHONE,
    as_owner,
    button,
    hear_of,
    name_box,
    open_fold,
    open_tab,
    row_of,
    show_snapshot,
    topic_of,
)
from tests.serve.served import TOKENS, alarms, class_of, serving, trips

ASKS, TEACH, SHIP = "What people ask", "Teach it", "Ship it"
MARKUP = "<img/src=x/onerror=document.title='taken'><b>bold</b>"
TOWNS = [f"{start}{end}" for start in "bdfgklmnp" for end in ("ara", "eno", "ilo", "oru", "usk")]
SONGS = [f"play some {a} music by the {b}" for a in TOWNS[:9] for b in ("doors", "cure", "who")]


def open_class(page, member):
    open_fold(page, ASKS, "Classes of phrases").locator(".card", has_text=member).click()
    return page.get_by_role("dialog")


def test_from_an_empty_daemon_to_named_intents(page, tmp_path):
    with serving(feed_token=TOKENS["feed_token"]) as served:
        response = page.goto(served.url)
        assert "default-src 'none'" in response.headers["content-security-policy"]
        expect(page.locator(".health")).to_have_text("Learning")
        button(page, "Publish now").click(force=True)
        (tmp_path / "sentences.txt").write_text("\n".join(trips() + alarms()))
        environment = {"PATH": os.environ["PATH"], "ABLSTREAM_FEED_TOKEN": TOKENS["feed_token"]}
        command = page.locator("pre").inner_text()
        subprocess.run(command, shell=True, cwd=tmp_path, env=environment, check=True)
        expect(page.locator(".stream dd").first).to_have_text(str(len(trips() + alarms())))
        assert served.engine.versions() == []
        button(page, "Publish now").click()

        expect(page.locator("[aria-current]")).to_have_text(ASKS)
        topic = topic_of(served.engine.publish(), "wake me at six tomorrow")
        row_of(page, topic).locator(".opener").click()
        expect(row_of(page, topic).locator(".rule", has_text="wake me").first).to_be_visible()
        name_box(page, topic).fill("set_alarm")
        page.keyboard.press("Enter")
        expect(page.locator(".toast")).to_contain_text("is now set_alarm")
        page.get_by_label("Try a sentence").fill("Wake me at six tomorrow!")
        expect(page.locator(".analysis .intent")).to_have_text("set_alarm")
        expect(page.locator(".verdict")).to_have_text("Accepted")
        expect(page.locator(".tree .word")).to_have_text(["wake", "me", "at", "six", "tomorrow"])
        button(page, "Undo").click()
        expect(page.locator(".analysis .intent")).not_to_have_text("set_alarm")
        assert served.engine.edits.names == {}

        open_fold(page, SHIP, "Exports")
        with page.expect_download() as download:
            button(page, "Download jsgf").click()
        expected = served.http.get("/v1/snapshots/latest?format=jsgf").content
        assert download.value.path().read_bytes() == expected
        expect(page.locator("main")).to_contain_text("covers about")


def test_a_new_snapshot_disturbs_nothing(page, empty):
    topic = topic_of(empty.learn(trips(TOWNS) + alarms() * 6), "wake me at six today")
    as_owner(page, empty)
    row_of(page, topic).locator(".opener").click()
    expect(row_of(page, topic).locator(".examples li").first).to_contain_text("wake me")
    box = name_box(page, topic)
    box.press_sequentially("set_al")
    page.mouse.move(0, 0)
    places = "all => all.map(each => [each.getBoundingClientRect().y, each.textContent])"
    rows = page.locator(".topics li, .fold > summary")
    before = rows.evaluate_all(places)
    hear_of(page, empty.learn(alarms() * 30 + SONGS))  # alarms now come first by traffic
    page.keyboard.type("arm")
    expect(box).to_have_value("set_alarm")
    assert [y for y, _ in rows.evaluate_all(places)] == pytest.approx([y for y, _ in before], abs=1)
    expect(page.locator(".topics")).not_to_contain_text("play")

    dialog = open_class(page, "bara")
    dialog.get_by_label("Phrase to pin").press_sequentially("new yo")
    dialog.evaluate("dialog => dialog.scrollTop = 300")
    members = dialog.locator("li .text").all_inner_texts()
    hear_of(page, empty.learn(trips(["pusk"]) * 5))
    assert dialog.locator("li .text").all_inner_texts() == members
    assert dialog.evaluate("dialog => dialog.scrollTop") == 300
    expect(dialog.get_by_label("Phrase to pin")).to_be_focused()
    expect(dialog.get_by_label("Phrase to pin")).to_have_value("new yo")


def test_a_name_goes_to_the_utterances_that_were_on_show(page):
    with serving(keep_snapshots=1) as served:
        first = served.learn(trips() + alarms())
        topics = [topic_of(first, text) for text in (alarms()[0], trips()[0])]
        page.goto(served.url)
        for topic, name in zip(topics, ["alarm", "trip"], strict=True):
            name_box(page, topic).fill(name)
        open_tab(page, SHIP)
        for more in (SONGS * 3, trips(TOWNS)):
            hear_of(page, served.learn(more))
        open_tab(page, ASKS)
        name_box(page, topics[0]).press("Enter")
        expect(page.locator(".toast")).to_contain_text("is now alarm")
        expect(name_box(page, topics[1])).to_have_value("trip")
        name_box(page, topics[1]).press("Enter")
        expect(page.locator(".toast")).to_contain_text("is now trip")
        parsed = served.engine.snapshot().parser.parse([alarms()[0], trips()[0], SONGS[0]])
        assert [analysis.intent.name for analysis in parsed] == ["alarm", "trip", None]


def test_what_is_new_stays_in_view_after_an_edit_and_names_have_curves(page, empty):
    old = trips(TOWNS)
    random.Random(0).shuffle(old)
    topic = topic_of(empty.learn(old + alarms()), old[0])
    empty.engine.name(topic, "trip")
    page.goto(empty.url)
    empty.learn(SONGS * 2)
    news = page.locator(".trends > li", has_text="music").first
    expect(news.locator(".badge")).to_have_text("new")
    show_snapshot(page, empty.engine.block("bara"))
    expect(news.locator("polyline")).to_be_attached()
    expect(open_fold(page, ASKS, "Changes between snapshots")).to_contain_text("music")
    curve = page.locator(".topics > li", has_text="trip").locator(".traffic polyline").first
    while not curve.count():  # the daemon counts once a second
        empty.engine.add(Batch(old[:20]))
        page.wait_for_timeout(200)


def test_what_is_missed_and_what_changed(page, learned):
    city = class_of(learned.engine.publish(), "rome")
    learned.engine.name(city, "city")
    page.goto(learned.url)
    expect(page.locator(".topics")).to_be_visible()
    words = sorted({word for text in trips() + alarms() for word in text.split()})
    scrambled = [" ".join(random.Random(seed).sample(words, 7)) for seed in range(20)]
    snapshot = learned.learn((trips(["lima"]) + trips() + alarms()) * 10 + scrambled)
    show_snapshot(page, snapshot)
    expect(page.locator(".coverage .figure")).to_have_text(
        f"{snapshot.coverage:.0%} familiar to snapshot {snapshot.version}"
    )
    fold = open_fold(page, ASKS, "Unfamiliar utterances")
    missed = round((1 - snapshot.coverage) * snapshot.sentences)
    assert missed > 0
    expect(fold.locator(".figure strong")).to_have_text(str(missed))
    expect(page.locator("h3:text-is('By intent') + ul li").first).to_contain_text(" of ")
    fold = open_fold(page, ASKS, "Changes between snapshots")
    expect(fold.locator("h3").first).to_have_text("Intents")
    first = page.locator("h3:text-is('Classes') + ul li").first
    expect(first.locator(".title")).to_have_text("city")
    expect(first.locator("ins", has_text="lima")).to_be_visible()


def test_every_edit_says_what_it_took_and_can_be_undone(page, learned):
    snapshot = learned.engine.publish()
    city = class_of(snapshot, "rome")
    learned.engine.name(class_of(snapshot, "monday"), "day")
    before = learned.http.get("/v1/edits").json()
    page.goto(learned.url)
    dialog, toast = open_class(page, "new york"), page.locator(".toast")
    dialog.get_by_label("Name", exact=True).fill("city")
    page.keyboard.press("Enter")
    expect(dialog.locator("h2")).to_have_text(f"city ({city})")
    for phrase, notice in [("sunday", "took it from day"), ("tidal", "“tidal” is pinned")]:
        dialog.get_by_label("Phrase to pin").fill(phrase)
        page.keyboard.press("Enter")
        expect(toast).to_contain_text(notice)
    for verb, phrase in [("Block", "tidal"), ("Remove", "oslo")]:
        button(dialog, f"{verb} {phrase}").click()
        expect(dialog.locator("ul")).not_to_contain_text(phrase)
        expect(dialog.locator("li :focus")).to_have_count(1)
    page.keyboard.press("Escape")
    expect(page.locator(".card:focus")).to_contain_text("new york")

    page.get_by_text("Start a class of your own").click()
    page.get_by_label("Name of the new class").fill("capital")
    page.get_by_label("Its phrases").fill("Cairo, delhi")
    button(page, "Create").click()
    expect(toast).to_contain_text("“cairo” from city")
    button(toast, "Undo").click()
    expect(toast).to_contain_text("Undone")

    fold = open_fold(page, TEACH, "Edits")
    for text in ("is blocked", "“tidal” is pinned", "“sunday”", "“oslo”", "is called city"):
        button(fold.locator("li", has_text=text), "Undo").click()
        expect(fold.locator("ul")).not_to_contain_text(text)
    assert learned.http.get("/v1/edits").json() == before


def test_focus_messages_and_typed_text_stay_in_their_place(page, empty):
    empty.learn(trips(TOWNS))
    page.goto(empty.url)
    page.locator("nav a", has_text=SHIP).press("Enter")
    expect(page.locator("[aria-current]")).to_contain_text(SHIP)
    expect(page.locator("[aria-current]")).to_be_focused()
    dialog = open_class(page, "bara")
    dialog.get_by_label("Phrase to pin").fill("half typed")
    dialog.get_by_role("button", name="Block").last.click()
    expect(page.get_by_text("is blocked")).to_be_in_viewport()
    button(dialog, "Close").click()
    expect(open_class(page, "monday").get_by_label("Phrase to pin")).to_have_value("")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.locator("[aria-current]")).to_have_text(ASKS)
    page.get_by_label("Search classes").fill("  Mon")
    expect(page.locator(".card mark")).to_have_text(["monday"])
    open_class(page, "monday").press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.go_back()
    expect(page.locator("[aria-current]")).to_have_text(SHIP)
    expect(open_fold(page, TEACH, "Edits").locator("li")).to_contain_text("is blocked")


def test_tokens_are_asked_for_once(page):
    def enter(role, token):
        page.get_by_role("dialog", name=f"Enter the {role} token").locator("input").fill(token)
        button(page, "Use token").click()

    with serving(**TOKENS) as served:
        served.learn(trips())
        page.goto(served.url)
        enter("read", "wrong")
        expect(page.get_by_text("The daemon refused that token.")).to_be_visible()
        button(page, "Close").click()
        for _ in range(3):
            page.wait_for_event("response", lambda response: response.url.endswith("status"))
        assert page.get_by_role("dialog").count() == 0
        button(page, "Enter it").click()
        enter("read", TOKENS["read_token"])
        button(open_class(page, "new york"), "Block oslo").click()
        enter("edit", TOKENS["edit_token"])
        expect(page.locator(".toast")).to_contain_text("is blocked")
        assert served.engine.edits.blocks == ("oslo",)


def test_it_follows_restarts(page, tmp_path):
    settings = {"listen": f"127.0.0.1:{free_port()}", "state": tmp_path}
    with serving(**settings) as served:
        served.learn(trips())
        served.engine.block("oslo")
        page.goto(served.url)
        page.get_by_label("Try a sentence").fill("fly to oslo")
    expect(page.get_by_role("alert")).to_have_text("The daemon does not answer.")
    fold = open_fold(page, TEACH, "Edits")
    expect(fold).to_contain_text("does not answer")
    fold.get_by_label("Phrase to block").fill("rome")
    button(fold, "Block").click()
    expect(page.locator(".toast")).to_contain_text("does not answer")
    with serving(**settings):
        expect(fold.locator("li")).to_contain_text("oslo")
        expect(page.locator("body")).not_to_contain_text("does not answer")
    open_fold(page, ASKS, "Classes of phrases")
    with serving(listen=settings["listen"]) as fresh:
        expect(page.get_by_text("No grammar yet")).to_be_visible()
        fresh.learn(alarms())
        expect(page.locator("main")).to_contain_text("seven")
        expect(page.locator("main")).not_to_contain_text("rome")


def test_it_notices_a_frozen_daemon(page, tmp_path):
    page.add_init_script("{const A = AbortSignal, t = A.timeout; A.timeout = () => t.call(A, 999)}")
    with Daemon(tmp_path) as daemon:
        page.goto(daemon.url)
        expect(page.locator(".health")).not_to_contain_text("onnect")
        os.kill(daemon.process.pid, signal.SIGSTOP)
        expect(page.locator(".health")).to_have_text("Not connected")
        os.kill(daemon.process.pid, signal.SIGCONT)
        expect(page.locator(".health")).to_have_text("Learning")


def test_arabic_rules_run_right_to_left(page, empty):
    cities, days = ["روما", "دبي", "عمان", "تونس", "مسقط"], ["الأحد", "الجمعة", "السبت", "الخميس"]
    empty.learn([f"احجز رحلة إلى {city} يوم {day}" for city in cities for day in days] * 12)
    page.goto(empty.url)
    page.locator(".opener").first.click()
    rule = page.locator(".rule", has=page.locator(".chip")).first
    expect(rule).to_have_css("direction", "rtl")
    chip = rule.locator(".chip").first.bounding_box()
    first_letter = rule.evaluate(
        """rule => {
            const range = new Range();
            const walker = document.createTreeWalker(rule, NodeFilter.SHOW_TEXT);
            while (!walker.nextNode().data.includes("احجز"));
            range.setStart(walker.currentNode, 0);
            range.setEnd(walker.currentNode, 1);
            return range.getBoundingClientRect().x;
        }"""
    )
    assert first_letter > chip["x"] + chip["width"]
    members = open_fold(page, ASKS, "Classes of phrases").locator(".card", has_text="دبي")
    one, other = (members.locator(".members > *").nth(n).bounding_box() for n in (0, 1))
    assert abs(one["x"] - other["x"]) > min(one["width"], other["width"]) + 3


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_markup_stays_text_and_all_fits_a_phone_with_large_text(page):
    small = """all => all.filter(each => {
        const { width, height } = each.getBoundingClientRect();
        return each.checkVisibility() && Math.min(width, height) < 43.9;
    }).map(each => each.outerHTML)"""
    with serving(tokenizer="whitespace", mask=False) as served:
        served.learn(trips())
        served.learn(trips([MARKUP, "w" * 200]))
        served.engine.teach([{"text": f"fly to {MARKUP}", "intent": MARKUP}])
        as_owner(page, served)
        page.get_by_label("Try a sentence").fill(f"fly to {MARKUP} on monday")
        page.locator(".opener").first.tap()
        for tab, last in ((ASKS, ".examples li"), (TEACH, ".words"), (SHIP, ".weakest li")):
            open_tab(page, tab)
            page.locator(last).first.wait_for()
            page.locator(".fold").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
            expect(page.locator(".fold > summary:only-child")).to_have_count(0)
            expect(page.locator("main")).to_contain_text(MARKUP)
            assert page.locator("main img, main b:text-is('bold'), main b b").count() == 0
            targets = page.locator(
                "nav a, button, summary, select, .words .word, input:not([type=checkbox])"
            )
            for size in ("16px", "32px"):
                page.evaluate("size => document.documentElement.style.fontSize = size", size)
                assert targets.evaluate_all(small) == []
                assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.title() == "ablstream"


def test_a_topic_lists_no_blank_for_an_intent_without_a_title(page, learned):
    overview = learned.http.get("/v1/snapshots/1/overview").json()
    like, titles = overview["intents"][0], {"i1": "fly to", "i2": ""}
    overview["intents"] = [like | {"ids": [id], "name": None, "title": titles[id]} for id in titles]
    topic = {"id": "t1", "title": "trips", "name": None, "share": 1, "intents": list(titles)}
    page.route("**/overview", lambda route: route.fulfill(json=overview))
    page.route("**/v1/topics?*", lambda route: route.fulfill(json={"topics": [topic]}))
    page.goto(learned.url)
    expect(page.locator(".summary span")).to_have_text(["2 intents", "fly to"])


def test_a_thousand_intents_are_paged_and_searched(page, learned):
    overview = learned.http.get("/v1/snapshots/1/overview").json()
    like, labels = overview["intents"][0], [f"i{n}" for n in range(1000)]
    overview["intents"] = [like | {"ids": [label], "keywords": [f"{label}th"]} for label in labels]
    topics = [
        {"id": f"t{n}", "title": "trips", "name": None, "share": 0.05, "intents": labels[n::20]}
        for n in range(20)
    ]
    page.route("**/overview", lambda route: route.fulfill(json=overview))
    page.route("**/v1/topics?*", lambda route: route.fulfill(json={"topics": topics}))
    page.goto(learned.url)
    button(page, "Show more (5 left)").click()
    expect(page.locator(".topics > li")).to_have_count(20)
    page.locator(".opener").first.click()
    rows = page.locator(".intents > li")
    expect(rows).to_have_count(10)
    page.get_by_label("Search topics").fill("I999th")
    expect(rows.locator("input")).to_have_attribute("aria-label", "Name of i999")
