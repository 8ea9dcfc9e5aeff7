import pytest

from tests.sources.harness import Intake


@pytest.fixture
def intake():
    return Intake()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "app.log"
