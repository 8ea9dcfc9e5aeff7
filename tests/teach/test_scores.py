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
        "intent_accuracy": 66.67,
        "slot_precision": 50.0,
        "slot_recall": 33.33,
        "slot_f1": 40.0,
        "exact": 50.0,
        "intent_confusions": [{"expected": "fly", "found": "eat", "count": 1}],
        "slot_confusions": [
            {"expected": "from", "found": "to", "count": 1},
            {"expected": "to", "found": None, "count": 1},
        ],
    }


def test_what_nobody_labelled_has_no_score():
    assert score([({"intent": "eat"}, row("eat"))])["slot_f1"] is None
    assert score([])["exact"] is None
