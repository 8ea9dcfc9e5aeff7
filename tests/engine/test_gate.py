import json

import numpy as np
import pytest

from ablstream.demo import sample_answers
from ablstream.engine.gate import is_clearly_worse
from ablstream.errors import InputError

GOOD = list({row["text"]: row for row in sample_answers(60)}.values())
BAD = [row | {"intent": "wrong"} for row in GOOD]


@pytest.fixture
def gated(open_engine, tmp_path):
    path = tmp_path / "gate.jsonl"
    path.write_text("\n".join(map(json.dumps, GOOD)))
    return lambda: open_engine(gate=path, keep_snapshots=1)


def block(engine):
    engine.learn([row["text"] for row in GOOD] * 3)
    good = engine.teach(GOOD).version
    assert engine.status()["gate"] == {"blocked": False, "reason": None, "served": 1, "newest": 1}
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
