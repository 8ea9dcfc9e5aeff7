"""The page's estimate, and what it offers when the gate holds a snapshot back."""

import json

from playwright.sync_api import expect

from tests.serve.browsing import as_owner, button, open_fold, open_tab
from tests.serve.served import alarms, serving, trips

GOOD = [{"text": text, "intent": "trip"} for text in trips()[::9]] + [
    {"text": text, "intent": "alarm"} for text in alarms()[:24:4]
]


def test_the_estimate_leads_to_checks_and_to_the_weakest_intent(page, learned):
    learned.learn(alarms())
    as_owner(page, learned, "Ship it")
    expect(page.locator(".estimate")).to_contain_text("needs a named intent")
    expect(page.locator(".connect")).to_contain_text(f"url: {learned.url}")
    learned.engine.teach(GOOD)
    button(page, "Show newest").click()
    found = learned.engine.estimate(trend=True)
    expect(page.locator(".estimate .bar")).to_have_attribute(
        "aria-label", ", ".join(f"{found[kind]:g}% {kind}" for kind in found["intervals"])
    )
    expect(page.locator(".trend .count").last).to_have_text(f"{len(GOOD)} answers")
    expect(page.locator(".weakest b")).to_have_text([own["name"] for own in found["intents"]])

    button(page.locator(".weakest li", has_text="alarm"), "Ask me").click()
    expect(page.locator(".words")).to_contain_text("wake me")
    open_tab(page, "Ship it")
    button(page, "Check random utterances").click()
    page.locator(".offered").get_by_text("trip").click()
    button(page, "Confirm").click()
    expect(page.locator(".saving")).to_have_text(f"{len(GOOD) + 1} answers saved")
    assert learned.engine.estimate()["checked"] == 1


def test_the_gate_shows_the_answers_that_came_since_and_a_hold_can_be_released(page, tmp_path):
    gate = tmp_path / "gate.jsonl"
    gate.write_text("\n".join(map(json.dumps, GOOD)))
    with serving(gate=gate) as served:
        served.learn(trips() + alarms())
        good = served.engine.teach([*GOOD[8:], {"text": "fly to lima", "intent": "trip"}]).version
        served.engine.teach([row | {"intent": "wrong"} for row in GOOD])
        as_owner(page, served)
        page.get_by_role("link", name="See what came since").click()
        expect(page.locator(".blocked .title")).to_have_text(["wrong"] * len(GOOD))
        expect(button(page, "Serve the worse snapshot")).to_be_hidden()
        button(page, "Withdraw them all").click()
        expect(page.locator(".toast")).to_contain_text(f"Withdrew {len(GOOD)} answers")
        assert served.engine.answers(since=good) == []
        served.engine.teach(GOOD)
        expect(page.locator(".blocked, .banner")).to_have_count(0)

        button(open_fold(page, "Ship it", "Snapshots"), f"Hold snapshot {good}").click()
        expect(page.locator(".banner")).to_contain_text(f"Snapshot {good} is held")
        button(page, "Release").click()
        expect(page.locator(".banner")).to_have_count(0)
        assert served.engine.held() is None
