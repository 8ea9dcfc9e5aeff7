from contextlib import ExitStack

import pytest

from tests.brokers import any_kafka, kafka, mock_kafka, new_broker  # noqa: F401
from tests.sources.kafka.reading import Reading


@pytest.fixture
def reading():
    """Starts sources, and stops them when the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, **settings: stack.enter_context(Reading(*arguments, **settings))
