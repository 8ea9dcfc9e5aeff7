"""Imported once, by the process that daemons are forked from."""

from tests.sources.kafka.forked import warm_up

warm_up()
