"""Teaching on the page."""

import json
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from playwright.sync_api import expect

from tests.brokers import free_port
from tests.processes import wait_until
from tests.serve.browsing import PHONE, as_owner, button, open_fold, open_tab, row_of, topic_of
from tests.serve.served import TOKENS, alarms, serving, trips

TEACH = "Teach it"


def start_labelling(page, served):
    as_owner(page, served, TEACH)
    expect(intent_box(page)).to_be_focused()


def intent_box(within):
    return within.get_by_label("Intent", exact=True)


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
                page.keyboard.type("ending\n" + "\n" * (number == 0))  # a new name takes two
                page.keyboard.type("\n\n")
                expected[text] = f"request_{number}", " ".join(text.split()[-2:])
            expect_saved(page, 6)
        finally:
            stop.set()
        streaming.result()
    answers = learned.engine.answers()
    assert {a["text"]: (a["intent"], values(a)["ending"]) for a in answers} == expected
    assert learned.server.owner_token not in page.url


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_labelling_by_touch_and_confirming_a_guess(page, learned):
    start_labelling(page, learned)
    text, words = shown(page), page.locator(".words .word")
    words.nth(0).tap()
    words.nth(1).tap()
    page.keyboard.insert_text("opening")
    button(page, "New: opening").tap()
    words.last.tap()
    page.keyboard.insert_text("day")  # and confirmed without pressing Mark
    intent_box(page).tap()
    page.keyboard.insert_text("travel")
    button(page, "New: travel").tap()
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
    fold = open_fold(page, TEACH, "All answers")
    page.locator("[type=file]").set_input_files(tmp_path / "given.jsonl")
    button(fold.locator("li", has_text="oslo"), "Withdraw").click()
    expect(fold.locator("li")).to_have_count(1)
    fold.get_by_role("button", name="Correct").click()
    words = page.locator("dialog .word")
    words.filter(has_text="new").drag_to(words.filter(has_text="york"))
    page.keyboard.type("origin\n\ntravel\n\n")
    wait_until(lambda: page.title() and learned.engine.answers()[0]["intent"] == "travel")
    [answer] = learned.engine.answers()
    assert values(answer) == {"origin": "new york", "city": "rome"} and answer["public"]
    with page.expect_download() as download:
        button(page, "Download JSON Lines").click()
    assert json.loads(download.value.path().read_text()) == answer


def test_neither_a_restart_nor_a_reload_nor_a_refusal_loses_an_answer(page, tmp_path):
    settings = {"listen": f"127.0.0.1:{free_port()}", "state": tmp_path}
    with serving(**settings) as served:
        served.learn(trips())
        start_labelling(page, served)
    texts = []
    for typed in ("first\n\n", "x17\n\n", "thi"):  # a name may not look like an id
        texts.append(shown(page))
        page.keyboard.type(typed)
    expect(page.locator(".progress")).to_contain_text("2 on the way")
    with serving(**settings) as served:
        expect(page.locator(".toast")).to_contain_text("is asked again")
        page.reload()
        expect(intent_box(page)).to_have_value("thi")
        page.keyboard.press("End")
        page.keyboard.type("rd\n\nsecond\n\n")
        expect_saved(page, 3)
        answers = {answer["text"]: answer["intent"] for answer in served.engine.answers()}
    assert answers == dict(zip(texts, ["first", "second", "third"], strict=True))


def test_only_the_owner_sees_utterances_and_a_wrong_token_is_explained(page, learned):
    learned.engine.teach([{"text": "fly to xanadu on monday", "intent": "fly"}])
    page.goto(learned.url)
    page.locator(".opener").first.click()
    open_tab(page, TEACH)
    expect(page.locator("main")).to_contain_text("ablstream page")
    assert "xanadu" not in page.content() and not button(page, "Withdraw").count()
    button(page, "Enter a token instead").click()
    page.get_by_label("Token", exact=True).fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("The daemon refused that token.")
    page.keyboard.type(f"{learned.server.owner_token}\n")
    expect(page.locator(".words")).to_contain_text(" on ")
    expect(page.locator(".recent")).to_contain_text("xanadu")


def test_the_owner_teaches_although_edits_need_a_token(page):
    with serving(edit_token=TOKENS["edit_token"]) as served:
        served.learn(trips())
        start_labelling(page, served)
        page.keyboard.type("?travel\n\n")
        expect_saved(page, 1)
        expect(page.get_by_role("dialog")).to_have_count(0)
        wait_until(served.engine.skipped)


def test_a_known_name_is_completed_and_a_new_or_empty_one_is_deliberate(page, learned):
    learned.engine.teach([{"text": "will it rain", "intent": "GetWeather"}])
    start_labelling(page, learned)
    text, question = shown(page), page.locator(".question")
    page.keyboard.type("getw\n")
    expect(intent_box(page)).to_have_value("GetWeather")
    for typed, warning in (("travel", "makes a new intent"), ("", "leaves the intent out")):
        intent_box(page).fill(typed)
        page.keyboard.press("Enter")
        expect(question).to_contain_text(warning)
    page.keyboard.type("\nweather\n\n")  # with no slot either, an empty answer is not taken
    expect_saved(page, 2)
    assert learned.engine.answers()[1] == {"text": text, "intent": "GetWeather", "slots": []}


def test_a_taught_name_is_offered_and_one_gesture_gives_one_answer(page, learned):
    start_labelling(page, learned)
    page.keyboard.type("travel\n\n")
    expect_saved(page, 1)
    expect(intent_box(page)).to_have_value("travel")
    page.wait_for_timeout(400)  # as long as reading takes
    button(page, "Confirm").dblclick(delay=200)
    expect_saved(page, 2)
    text = shown(page)
    intent_box(page).focus()
    for _ in range(3):
        page.wait_for_timeout(400)
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    expect_saved(page, 3)
    button(page, "Undo").click()
    expect_saved(page, 2)
    expect(page.locator(".words .word")).to_have_text(text.split())
    assert len(learned.engine.answers()) == 2


def test_one_key_refuses_and_skips_last_until_they_are_undone(page, learned):
    start_labelling(page, learned)
    refused = shown(page)
    page.keyboard.press("-")
    expect_saved(page, 1)
    assert learned.engine.answers() == [{"text": refused, "intent": "out_of_scope"}]
    skipped = []
    for _ in range(3):
        skipped.append(shown(page))
        page.keyboard.press("?")
        expect(page.locator(".toast")).to_contain_text(f"“{skipped[-1]}” is skipped")
    page.keyboard.press("Control+z")
    expect(page.locator(".words .word")).to_have_text(skipped.pop().split())
    page.evaluate("sessionStorage.removeItem('work')")  # as in a new tab
    page.reload()
    expect(intent_box(page)).to_be_focused()
    assert shown(page) not in skipped and learned.engine.skipped() == skipped
    fold = open_fold(page, TEACH, "Skipped")
    button(fold.locator("li", has_text=skipped[0]), "Unskip").click()
    expect(fold.locator("li .text")).to_have_text(skipped[1:])


def test_any_utterance_is_corrected_in_place_and_questions_can_be_aimed(page, learned):
    topic = topic_of(learned.learn(alarms()), alarms()[0])
    as_owner(page, learned)
    row = row_of(page, topic)
    row.locator(".opener").click()
    button(row, "Ask me about these").click()
    for count in (1, 2):
        expect(page.locator(".words")).to_contain_text("wake me")
        page.keyboard.type("alarm\n" + "\n" * (count == 1))
        expect_saved(page, count)
    expect(page.locator(".words")).to_contain_text("wake me")

    open_tab(page, "What people ask")
    page.get_by_label("Search topics").fill("alarm")
    example = page.locator(".examples li").first
    text = example.locator(".text").inner_text()
    example.get_by_role("button").click()
    expect(intent_box(page.get_by_role("dialog"))).to_have_value("alarm")
    page.keyboard.type("snooze\n\n")
    page.get_by_label("Try a sentence").fill("Stop that noise!")
    page.keyboard.press("Enter")
    page.get_by_label("I wrote this myself").check()
    intent_box(page).fill("snooze")
    page.keyboard.press("Enter")
    expect(page.locator(".analysis .intent")).to_have_text("snooze")
    wait_until(lambda: page.title() and len(learned.engine.answers()) == 4)
    assert learned.engine.answers()[2:] == [
        {"text": text, "intent": "snooze", "slots": []},
        {"text": "Stop that noise!", "intent": "snooze", "slots": [], "public": True},
    ]


def test_a_slot_is_retyped_grown_and_renamed_everywhere(page, learned):
    texts, slot = ["fly to new york", "fly to rio"], {"start": 7, "end": 10, "name": "ctiy"}
    learned.engine.teach([{"text": text, "intent": "fly", "slots": [slot]} for text in texts])
    start_labelling(page, learned)
    button(page, "Correct “fly to new york”").click()
    dialog = page.get_by_role("dialog")
    dialog.locator(".marked small").click()
    dialog.locator(".word", has_text="york").click()
    expect(dialog.locator(".chosen")).to_have_text(["new", "york"])
    page.keyboard.type("city")
    expect(dialog.get_by_label("Slot for")).to_have_value("city")
    page.keyboard.type("\n\n\n")
    expect(page.locator(".recent .marked", has_text="new york")).to_contain_text("city")

    fold = open_fold(page, TEACH, "Intents and slots")
    for label, name, notices in (
        ("slot ctiy", "city", ["is in use", "ctiy is now city"]),
        ("intent fly", "travel", ["fly is now travel"]),
    ):
        fold.get_by_label(f"Rename {label}").fill(name)
        for notice in notices:
            page.keyboard.press("Enter")
            expect(page.locator(".toast")).to_contain_text(notice)
    assert [(answer["intent"], values(answer)) for answer in learned.engine.answers()] == [
        ("travel", {"city": "new york"}),
        ("travel", {"city": "rio"}),
    ]


def test_a_slot_gets_values_and_a_type(page, learned):
    slot = {"start": 7, "end": 11, "name": "city"}
    learned.engine.teach([{"text": "fly to rome", "intent": "fly", "slots": [slot]}])
    as_owner(page, learned)
    button(open_fold(page, TEACH, "Intents and slots"), "Values of city").click()
    box, toast = page.get_by_label("Values", exact=True), page.locator(".toast")
    box.fill("Roma\trome\n\nParis, Texas | paris tx\n")
    button(page, "Save values").click()
    expect(toast).to_contain_text("city has 2 values")
    expect(box).to_have_value("Roma | rome\nParis, Texas | paris tx")
    assert learned.engine.snapshot().parse("fly to rome").slots[0].value == "Roma"
    page.get_by_label("Type", exact=True).select_option("number")
    button(page, "Save type").click()
    expect(toast).to_contain_text("is read as a number")
    assert learned.engine.values()[0]["type"] == "number"
    button(toast, "Undo").click()
    expect(page.get_by_label("Type", exact=True)).to_have_value("")
    assert learned.engine.values() == [{"slot": "city", "type": None, "language": None, "count": 2}]
