import pytest

from ablstream.teach.scores import score


def row(intent, *slots):
    return {"intent": intent, "slots": [{"start": i, "end": j, "name": n} for i, j, n in slots]}


def test_scores_and_confusions():
    scores = score(
        [
            (row("fly", (0, 4, "from"), (8, 12, "to")), row("fly", (0, 4, "to"), (8, 12, "to"))),
            (row("fly", (0, 4, "to")), row("eat")),
            ({"intent": "eat"}, row("eat", (0, 4, "dish"))),
            ({"slots": []}, row(None)),
        ]
    )
    assert scores == {
        "utterances": 4,
        "right": 66.67,
        "wrong": 33.33,
        "refused": 0.0,
        "intent_accuracy": 66.67,
        "slot_precision": 50.0,
        "slot_recall": 33.33,
        "slot_f1": 40.0,
        "exact": 50.0,
        "intents": {
            "eat": {"utterances": 1, "right": 100.0, "wrong": 0.0, "refused": 0.0},
            "fly": {"utterances": 2, "right": 50.0, "wrong": 50.0, "refused": 0.0},
        },
        "intent_confusions": [{"expected": "fly", "found": "eat", "count": 1}],
        "slot_confusions": [
            {"expected": "from", "found": "to", "count": 1},
            {"expected": "to", "found": None, "count": 1},
        ],
    }


def test_what_nobody_labelled_has_no_score():
    assert score([({"intent": "eat"}, row("eat"))])["slot_f1"] is None
    assert score([])["exact"] is None


@pytest.mark.parametrize(
    ("label", "guessed", "acted", "outcome", "is_best_guess"),
    [
        ("fly", "fly", True, "right", True),
        ("fly", "fly", False, "refused", True),
        ("fly", "eat", True, "wrong", False),
        ("fly", "eat", False, "refused", False),
        ("fly", None, False, "refused", False),
        ("fly", "out_of_scope", False, "refused", False),
        ("out_of_scope", "fly", True, "wrong", False),
        ("out_of_scope", "fly", False, "right", True),
        ("out_of_scope", "out_of_scope", False, "right", True),
        ("out_of_scope", None, False, "right", True),
    ],
)
def test_only_a_right_action_or_refusal_is_exact(label, guessed, acted, outcome, is_best_guess):
    scores = score([(row(label), row(guessed) | {"acted": acted})])
    assert scores[outcome] == scores["intents"][label][outcome] == 100
    assert scores["exact"] == 100 * (outcome == "right")
    assert scores["intent_accuracy"] == 100 * is_best_guess


def test_slots_alone_need_no_action_and_a_right_refusal_needs_no_slots():
    refused = row("fly", (0, 4, "to")) | {"acted": False}
    scores = score([({"slots": refused["slots"]}, refused)])
    assert (scores["exact"], scores["refused"], scores["intents"]) == (100, None, {})
    assert score([(row("out_of_scope"), refused)])["exact"] == 100
