from contextlib import ExitStack

import pytest

from ablstream.sources.kafka import source
from tests.brokers import any_kafka, kafka, mock_kafka, new_broker  # noqa: F401
from tests.sources.kafka.reading import Reading


@pytest.fixture
def reading(monkeypatch):
    """Starts sources, and stops them when the test ends."""
    monkeypatch.setattr(source, "_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(source, "_CHECK_SECONDS", 0.2)
    with ExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_context(Reading(*arguments, **settings))
