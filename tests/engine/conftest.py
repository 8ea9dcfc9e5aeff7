import pytest

from ablstream import Engine, Settings
from ablstream.engine.budget import Budget


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def open_engine(state):
    return lambda **settings: Engine(Settings(state=state, **settings))


@pytest.fixture
def small_budget(monkeypatch):
    """About 15,000 words, so that forgetting starts at once."""
    budget = Budget(kept=3 << 20, crowded=5 << 20, full=6 << 20)
    monkeypatch.setattr(Budget, "of", lambda _: budget)
    monkeypatch.setattr("ablstream.engine.stream.PIECE_WORDS", 1000)
    return budget
