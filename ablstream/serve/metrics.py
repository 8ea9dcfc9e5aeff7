"""Prometheus metrics. They are read from the engine's status at each scrape, and hold no text."""

import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any, get_args

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ablstream.sources.source import Link
from ablstream.text.batch import Reason

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

# Key in the status -> name and description.
_COUNTERS = {
    "sentences": ("sentences", "Sentences ever accepted."),
    "words": ("words", "Words ever accepted."),
    "skipped": ("skipped_records", "Records without a word."),
    "forgotten": ("forgotten_sentences", "Sentences no longer retained."),
    "snapshot_failures": ("snapshot_failures", "Snapshots that could not be built or stored."),
    "refused_connections": ("http_refused_connections", "Connections closed at the limit."),
    "checked": ("checked_sentences", "Incoming sentences tested against the current snapshot."),
    "covered": ("covered_sentences", "Tested sentences that the snapshot accepted."),
    "unnamed": ("unnamed_sentences", "Incoming sentences whose intent nobody has named."),
}
_GAUGES = {
    "ready": ("ready", "1 once the trees are rebuilt from the state."),
    "retained": ("retained_sentences", "Sentences in both trees, repeats included."),
    "distinct": ("distinct_sentences", "Different sentences in both trees."),
    "vocabulary": ("vocabulary_words", "Different words in the trees."),
    "index_bytes": ("index_bytes", "Memory held by the trees and the vocabulary."),
    "memory_budget_bytes": ("memory_budget_bytes", "The budget that forgetting keeps to."),
    "state_bytes": ("state_bytes", "Size of the state on disk."),
    "snapshot": ("snapshot_version", "Version of the snapshot served as latest."),
    "snapshot_age": ("snapshot_age_seconds", "Time since the last snapshot was published."),
    "snapshot_seconds": ("snapshot_duration_seconds", "Time that the last snapshot took."),
    "pending": ("snapshot_pending", "1 while there are changes that no snapshot holds."),
    "is_held": ("snapshot_held", "1 while an operator holds latest at one version."),
    "gate_blocked": ("gate_blocked", "1 while the gate keeps a worse snapshot back."),
    "answers": ("answers", "Answers that people have taught."),
    "coverage": ("coverage_ratio", "Share of recent sentences that the snapshot accepted."),
    "waiting_bytes": ("http_waiting_bytes", "Bodies of unanswered requests."),
    "connections": ("http_connections", "Open connections."),
}
_TREE_GAUGES = {
    "nodes": ("tree_nodes", "Nodes in each tree."),
    "hypotheses": ("hypotheses", "Repeated phrases that branch, in each tree."),
}
_LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    def __init__(self, status: Callable[[], dict[str, Any]], sources: Sequence[Link]) -> None:
        prometheus.disable_created_metrics()
        self._status = status
        self._sources = sources
        self._process = prometheus.ProcessCollector(registry=None)
        self._registry = prometheus.CollectorRegistry()
        self._registry.register(self)
        self._requests = prometheus.Counter(
            "ablstream_http_requests",
            "HTTP requests answered.",
            ["route", "status"],
            registry=self._registry,
        )
        self._latency = prometheus.Histogram(
            "ablstream_http_request_duration_seconds",
            "Time to answer a request, long polls left out.",
            ["route"],
            buckets=_LATENCY_BUCKETS,
            registry=self._registry,
        )

    def count_request(self, route: str, status: int, seconds: float | None) -> None:
        self._requests.labels(route, status).inc()
        if seconds is not None:
            self._latency.labels(route).observe(seconds)

    def render(self) -> bytes:
        return prometheus.generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield from _engine_metrics(self._status())
        yield from _source_metrics(self._sources)
        cpu = time.process_time()
        yield CounterMetricFamily("ablstream_cpu_seconds", "CPU time of the daemon.", cpu)
        for family in self._process.collect():
            if family.name == "process_resident_memory_bytes":
                resident = family.samples[0].value
                yield GaugeMetricFamily("ablstream_resident_memory_bytes", "Memory.", resident)


def _engine_metrics(status: dict[str, Any]) -> Iterator[Metric]:
    created = status["snapshot_created"]
    gate = status["gate"] or {}
    blocked = gate.get("blocked", False)
    values: dict[str, Any] = status | {
        "snapshot_age": None if created is None else max(0.0, time.time() - created),
        "is_held": bool(status["held"]) and not blocked,
        "gate_blocked": blocked,
    }
    for family, table in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
        for key, (name, description) in table.items():
            if values[key] is not None:
                yield family(f"ablstream_{name}", description, float(values[key]))
    for key, (name, description) in _TREE_GAUGES.items():
        gauge = GaugeMetricFamily(f"ablstream_{name}", description, labels=["tree"])
        for tree, value in status[key].items():
            gauge.add_metric([tree], value)
        yield gauge
    scores = GaugeMetricFamily(
        "ablstream_gate_right_ratio", "Share of the gate's file wholly right.", labels=["snapshot"]
    )
    for which in ("served", "newest"):
        if gate.get(which) is not None:
            scores.add_metric([which], gate[which])
    yield scores
    traffic = CounterMetricFamily(
        "ablstream_intent_sentences", "Incoming sentences, by intent id.", labels=["intent"]
    )
    for label, count in status["traffic"].items():
        traffic.add_metric([label], count)
    yield traffic
    # Each reason is there from the start, or rate() would miss its first rejection.
    rejected = CounterMetricFamily(
        "ablstream_rejected_records", "Records refused, by reason.", labels=["reason"]
    )
    for reason, count in (dict.fromkeys(get_args(Reason), 0) | status["rejections"]).items():
        rejected.add_metric([reason], count)
    yield rejected


def _source_metrics(sources: Sequence[Link]) -> Iterator[Metric]:
    up = GaugeMetricFamily(
        "ablstream_source_up", "0 while a source has a problem.", labels=["source"]
    )
    lags = {
        unit: GaugeMetricFamily(
            f"ablstream_source_lag_{unit}", f"Unread {unit} of a source.", labels=["source"]
        )
        for unit in ("bytes", "records")
    }
    for source in sources:
        up.add_metric([source.name], float(source.problem is None))
        if (lag := source.lag) is not None:
            lags[source.lag_unit].add_metric([source.name], lag)
    yield from (up, *lags.values())
