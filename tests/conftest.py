import os

import pytest

# Tests run in several processes, where BLAS threads would only spin against each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes every test that needs the shared broker, and each module stays whole."""
    for item in items:
        needs_broker = not {"kafka", "any_kafka"}.isdisjoint(item.fixturenames)
        needs_broker |= "[kafka" in item.name  # these ask for it by name
        item.add_marker(pytest.mark.xdist_group("kafka" if needs_broker else item.path.stem))
