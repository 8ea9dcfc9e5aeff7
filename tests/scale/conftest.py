from tests.brokers import kafka  # noqa: F401
