import json

import numpy as np
import pytest

from ablstream.demo import sample_answers
from ablstream.engine.gate import is_clearly_worse
from ablstream.errors import InputError
from tests.forking import Daemon, ablstream

GOOD = list({row["text"]: row for row in sample_answers(60)}.values())
BAD = [row | {"intent": "wrong"} for row in GOOD]


@pytest.fixture
def gated(open_engine, tmp_path):
    path = tmp_path / "gate.jsonl"
    path.write_text("\n".join(map(json.dumps, GOOD)))
    return lambda: open_engine(gate=path, keep_snapshots=1)


def teach_well(engine):
    engine.learn([row["text"] for row in GOOD] * 10)
    return engine.teach(GOOD).version


def is_blocked(engine):
    return engine.status()["gate"]["blocked"]


def block(engine):
    good = teach_well(engine)
    perfect = {"right": 1, "wrong": 0, "refused": 0}
    assert engine.status()["gate"] == {
        "blocked": False,
        "reason": None,
        "served": 1,
        "newest": 1,
        "outcomes": {"served": perfect, "newest": perfect},
        "best": [good],
    }
    engine.teach(BAD)
    return good


@pytest.mark.parametrize(
    ("lost", "gained", "size", "is_worse"),
    [(5, 0, 9, True), (4, 0, 9, False), (12, 8, 99, False), (30, 9, 99, True), (9, 0, 999, False)],
)
def test_clearly_worse_is_both_significant_and_large(lost, gained, size, is_worse):
    before, after = np.ones((2, size), bool)
    after[:lost] = before[size - gained :] = False
    assert is_clearly_worse(before, after) == is_worse


def test_the_good_snapshot_is_served_across_a_restart_until_one_is_as_good(gated, caplog):
    with gated() as engine:
        good = block(engine)
    assert "keeps serving" in caplog.text
    with gated() as engine:
        engine.learn(["something new"])
        engine.publish()
        status = engine.status()
        assert (status["snapshot"], engine.snapshots.load().version) == (good, good)
        assert status["gate"]["blocked"] and status["gate"]["newest"] == 0
        mended = engine.teach(GOOD).version
        assert (engine.status()["snapshot"], engine.status()["gate"]["blocked"]) == (mended, False)


def test_an_operator_overrules_the_gate(gated):
    with gated() as engine:
        good = block(engine)
        engine.hold(good)
        engine.teach(GOOD)
        assert engine.status()["snapshot"] == good
        engine.release()
        bad = engine.teach(BAD).version
        engine.release()
        assert (engine.status()["snapshot"], engine.status()["gate"]["blocked"]) == (bad, False)


def test_forget_erases_the_snapshot_that_the_gate_holds(gated):
    with gated() as engine:
        good = block(engine)
        engine.forget(GOOD[0]["text"])
        assert good not in [info.version for info in engine.snapshots.list()]
        assert not engine.status()["gate"]["blocked"]


def test_a_bad_file_stops_the_start(gated, tmp_path):
    (tmp_path / "gate.jsonl").write_text('{"text": "hello"}')
    with pytest.raises(InputError, match=r"gate\.jsonl: line 1"):
        gated()


def test_small_losses_add_up_across_restarts_until_a_person_releases(gated):
    with gated() as engine:
        best = teach_well(engine)
        for row in BAD[:4]:
            last = engine.teach([row]).version
        assert not is_blocked(engine)
    with gated() as engine:
        engine.teach([BAD[4]])
        assert f"snapshot {best} has {len(GOOD)}" in engine.status()["gate"]["reason"]
        assert engine.held() == last
        engine.release()
        engine.teach(BAD[5:9])
        assert not is_blocked(engine) and best not in engine.versions()
        engine.teach([BAD[9]])
        assert is_blocked(engine)


def test_the_best_is_tried_again_on_a_changed_file(gated, tmp_path):
    with gated() as engine:
        teach_well(engine)
        engine.teach(BAD[:4])
    (tmp_path / "gate.jsonl").write_text("\n".join(map(json.dumps, GOOD[19:0:-1])))
    with gated() as engine:
        engine.teach([BAD[4]])
        assert not is_blocked(engine)
        engine.teach([BAD[5]])
        assert is_blocked(engine)


def test_what_was_published_without_the_gate_is_judged_at_the_next_start(gated, open_engine):
    with gated() as engine:
        good = teach_well(engine)
    with open_engine(keep_snapshots=1) as engine:
        engine.teach(BAD)
    with gated() as engine:
        engine.prepare()
        assert is_blocked(engine) and engine.snapshot().version == good


def test_wrong_actions_in_place_of_refusals_are_blocked(gated):
    with gated() as engine:
        engine.learn([row["text"] for row in GOOD] * 10)
        refusals = [row | {"intent": "out_of_scope"} for row in GOOD[:6]]
        engine.teach(refusals + GOOD[6:])
        engine.teach(BAD[:6])
        gate = engine.status()["gate"]
    assert "without a wrong action" in gate["reason"]
    served, newest = gate["outcomes"].values()
    assert served["right"] == newest["right"]
    assert served["refused"] == newest["wrong"] == round(6 / len(GOOD), 4)


def test_a_few_wrong_actions_do_not_keep_back_a_first_assistant(gated):
    with gated() as engine:
        engine.learn([row["text"] for row in GOOD] * 10)
        engine.publish()
        engine.teach(BAD[:8] + GOOD[8:])
        assert not is_blocked(engine)


def test_a_daemon_without_a_gate_ends_its_hold_but_an_edit_does_not(gated, open_engine, state):
    with gated() as engine:
        good = block(engine)
    assert "still served" in ablstream("block", "rome", "--state", state).stdout
    with open_engine() as engine:
        assert "no gate is running" in engine.status()["gate"]["reason"]
    with Daemon(state) as daemon:
        status = daemon.status()
        assert (status["held"], status["gate"]) == (None, None) and status["snapshot"] > good
        daemon.http.post("/v1/hold", json={"version": good}).raise_for_status()
    with Daemon(state) as daemon:
        assert daemon.status()["held"] == good
