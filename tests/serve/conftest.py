import pytest

from tests.serve.browsing import browser, page  # noqa: F401
from tests.serve.served import serving, trips


@pytest.fixture
def empty():
    with serving() as served:
        yield served


@pytest.fixture
def learned(tmp_path):
    with serving(state=tmp_path / "state") as served:
        served.learn(trips())
        yield served
