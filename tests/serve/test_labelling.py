"""Teaching on the page."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.brokers import free_port
from tests.processes import wait_until
from tests.serve.browsing import PHONE, button, open_tab
from tests.serve.served import alarms, serving, trips


def start_labelling(page, served):
    page.goto(f"{served.url}/#token={served.server.owner_token}")
    open_tab(page, "Label")
    expect(page.get_by_label("Intent")).to_be_focused()


def shown(page):
    return " ".join(page.locator(".words .word").all_inner_texts())


def values(answer):
    return {slot["name"]: answer["text"][slot["start"] : slot["end"]] for slot in answer["slots"]}


def expect_saved(page, count):
    expect(page.locator(".saving")).to_have_text(f"{count} answer{'s' * (count != 1)} saved")


def test_labelling_by_keyboard_while_the_stream_runs_loses_nothing(page, learned):
    stop, versions, expected = Event(), [0], {}

    def stream():
        while not stop.wait(0.7):
            versions.append(learned.learn(alarms()[:: len(versions)]).version)

    with ThreadPoolExecutor(1) as threads:
        streaming = threads.submit(stream)
        try:
            start_labelling(page, learned)
            for number in range(6):
                text = shown(page)
                page.keyboard.type("request_")
                if number < 2:  # a snapshot reaches the page in the middle of the name
                    seen = page.locator(".version").inner_text().partition(",")[0]
                    expect(page.locator(".version")).not_to_contain_text(f"{seen},")
                page.keyboard.type(str(number))
                for key in ("Shift+Tab", "End", "Shift+ArrowLeft"):
                    page.keyboard.press(key)
                page.keyboard.type("ending\n\n")
                expected[text] = f"request_{number}", " ".join(text.split()[-2:])
            expect_saved(page, 6)
        finally:
            stop.set()
        streaming.result()
    answers = learned.engine.answers()
    assert {a["text"]: (a["intent"], values(a)["ending"]) for a in answers} == expected
    accuracy = learned.engine.accuracy()
    expect(page.locator(".accuracy strong").first).to_have_text(
        f"{accuracy['intent_accuracy']:.0f}%"
    )
    assert learned.server.owner_token not in page.url


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_labelling_by_touch_and_confirming_a_guess(page, learned):
    start_labelling(page, learned)
    text, words = shown(page), page.locator(".words .word")
    words.nth(0).tap()
    words.nth(1).tap()
    page.keyboard.insert_text("opening")
    button(page, "Mark").tap()
    words.last.tap()
    page.keyboard.insert_text("day")  # and confirmed without pressing Mark
    page.get_by_label("Intent").tap()
    page.keyboard.insert_text("travel")
    button(page, "Confirm").tap()
    expect_saved(page, 1)
    [answer] = learned.engine.answers()
    assert (answer["text"], answer["intent"]) == (text, "travel")
    assert values(answer) == {"opening": " ".join(text.split()[:2]), "day": text.split()[-1]}

    skipped = shown(page)
    button(page, "Skip").tap()
    button(page, "travel").tap()
    button(page, "Confirm").tap()
    expect_saved(page, 2)
    assert [a["intent"] for a in learned.engine.answers() if a["text"] != skipped] == ["travel"] * 2
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_answers_can_be_uploaded_changed_withdrawn_and_downloaded(page, learned, tmp_path):
    slot = {"start": 16, "end": 20, "name": "city"}
    given = [
        {"text": "😀 fly new york, rome", "intent": "fly", "slots": [slot], "public": True},
        {"text": "show me hotels in oslo", "intent": "hotel", "slots": []},
    ]
    (tmp_path / "given.jsonl").write_text("\n".join(map(json.dumps, given)))
    start_labelling(page, learned)
    open_tab(page, "Answers")
    page.locator("[type=file]").set_input_files(tmp_path / "given.jsonl")
    button(page.locator("main li", has_text="oslo"), "Withdraw").click()
    expect(page.locator("main li")).to_have_count(1)
    button(page, "Change").click()
    page.locator(".word", has_text="new").drag_to(page.locator(".word", has_text="york"))
    page.keyboard.type("origin\ntravel\n")
    wait_until(lambda: page.title() and learned.engine.answers()[0]["intent"] == "travel")
    [answer] = learned.engine.answers()
    assert values(answer) == {"origin": "new york", "city": "rome"} and answer["public"]
    open_tab(page, "Answers")
    with page.expect_download() as download:
        button(page, "Download JSON Lines").click()
    assert json.loads(download.value.path().read_text()) == answer


def test_neither_a_restart_nor_a_reload_nor_a_refusal_loses_an_answer(page, tmp_path):
    settings = {"listen": f"127.0.0.1:{free_port()}", "state": tmp_path}
    with serving(**settings) as served:
        served.learn(trips())
        start_labelling(page, served)
    texts = []
    for typed in ("first\n", "x17\n", "thi"):  # a name may not look like an id
        texts.append(shown(page))
        page.keyboard.type(typed)
    expect(page.locator(".accuracy")).to_contain_text("2 on the way")
    with serving(**settings) as served:
        expect(page.locator(".toast")).to_contain_text("is asked again")
        page.reload()
        expect(page.get_by_label("Intent")).to_have_value("thi")
        page.keyboard.press("End")
        page.keyboard.type("rd\nsecond\n")
        expect_saved(page, 3)
        answers = {answer["text"]: answer["intent"] for answer in served.engine.answers()}
    assert answers == dict(zip(texts, ["first", "second", "third"], strict=True))


def test_without_the_owners_token_it_says_how_to_get_one(page, learned):
    page.goto(f"{learned.url}/#label")
    expect(page.locator("main")).to_contain_text("ablstream page")
    button(page, "Enter a token instead").click()
    page.keyboard.type(f"{learned.server.owner_token}\n")
    expect(page.locator(".words")).to_contain_text(" on ")


def test_answers_are_shown_and_renamed_only_with_the_owners_token(page, learned):
    text = "fly to xanadu on monday"
    learned.engine.teach([{"text": text, "intent": "fly"}])
    page.goto(f"{learned.url}/#answers")
    expect(page.locator("main")).to_contain_text("ablstream page")
    button(page, "Enter a token instead").click()
    page.keyboard.type(f"{learned.server.owner_token}\n")
    expect(page.locator("main li")).to_contain_text("xanadu")
    open_tab(page, "Intents")
    label = next(intent["ids"][0] for intent in learned.engine.intents() if intent["name"])
    page.get_by_label(f"Name of {label}", exact=True).fill("travel")
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("is now travel")
    assert learned.engine.answers() == [{"text": text, "intent": "travel"}]
