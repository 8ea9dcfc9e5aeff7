"""Prometheus metrics. They are read from the engine's status at each scrape, and quote no user."""

import time
from collections.abc import Callable, Iterator
from typing import Any, get_args

import prometheus_client as prometheus
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from ablstream.text.batch import Reason

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

# Key in the status -> name, description and any labels.
_COUNTERS: dict[str, tuple[str, ...]] = {
    "sentences": ("sentences", "Sentences ever accepted."),
    "words": ("words", "Words ever accepted."),
    "skipped": ("skipped_records", "Records without a word, or not a user's."),
    "forgotten": ("forgotten_sentences", "Sentences no longer retained."),
    "snapshot_failures": ("snapshot_failures", "Snapshots that could not be built or stored."),
    "refused_connections": ("http_refused_connections", "Connections closed at the limit."),
    "checked": ("checked_sentences", "Incoming sentences tested against the current snapshot."),
    "covered": ("covered_sentences", "Tested sentences that were familiar to the snapshot."),
    "unnamed": ("unnamed_sentences", "Incoming sentences whose intent nobody has named."),
    "traffic": ("intent_sentences", "Incoming sentences, by intent's name.", "intent"),
    "acted": ("acted_sentences", "Incoming sentences accepted with a named intent."),
    "refused": ("refused_sentences", "Incoming sentences not acted on."),
    "acted_by_intent": ("intent_acted_sentences", "Acted on, by intent's name.", "intent"),
    "refused_by_intent": ("intent_refused_sentences", "Refused, by intent's name.", "intent"),
    "rejections": ("rejected_records", "Records refused, by reason.", "reason"),
    "replies": ("dialog_replies", "Replies to Rasa and Home Assistant.", "protocol", "outcome"),
    "dropped": ("unlearned_requests", "Parse requests that --learn-parsed could not store."),
    "cpu": ("cpu_seconds", "CPU time of the daemon."),
}
_GAUGES: dict[str, tuple[str, ...]] = {
    "ready": ("ready", "1 once the trees are rebuilt, or a replica has a snapshot."),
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
    "coverage": ("coverage_ratio", "Share of recent sentences that were familiar."),
    "waiting_bytes": ("http_waiting_bytes", "Bodies of unanswered requests."),
    "connections": ("http_connections", "Open connections."),
    "resident": ("resident_memory_bytes", "Memory."),
    "trends": ("trends", "Phrases and intents that are rising or new.", "kind"),
    "nodes": ("tree_nodes", "Nodes in each tree.", "tree"),
    "hypotheses": ("hypotheses", "Repeated phrases that branch, in each tree.", "tree"),
    "gate": ("gate_right_ratio", "Share of the gate's file wholly right.", "snapshot"),
    "outcomes": ("gate_outcome_ratio", "Shares of the gate's file.", "snapshot", "outcome"),
    "up": ("source_up", "0 while a source has a problem.", "source"),
    "bytes": ("source_lag_bytes", "Unread bytes of a source.", "source"),
    "records": ("source_lag_records", "Unread records of a source.", "source"),
}
_LATENCY_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    def __init__(self, status: Callable[[], dict[str, Any]]) -> None:
        prometheus.disable_created_metrics()
        self._status = status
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
        values = self._values()
        for family, table in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
            for key, (name, description, *labels) in table.items():
                metric = family(f"ablstream_{name}", description, labels=labels)
                for sample in _samples(values.get(key)):
                    metric.add_metric(*sample)
                if labels or metric.samples:
                    yield metric

    def _values(self) -> dict[str, Any]:
        status = self._status()
        created, sources = status["snapshot_created"], status["sources"]
        gate = status.get("gate") or {}
        process = {family.name: family.samples[0].value for family in self._process.collect()}
        if "rejections" in status:  # each reason from the start, or rate() would miss its first
            status["rejections"] = dict.fromkeys(get_args(Reason), 0) | status["rejections"]
        return status | {
            "snapshot_age": None if created is None else max(0.0, time.time() - created),
            "is_held": bool(status.get("held")) and not gate.get("blocked"),
            "gate_blocked": gate.get("blocked", False),
            "gate": {which: gate.get(which) for which in ("served", "newest")},
            "outcomes": gate.get("outcomes"),
            "up": {source["name"]: source["problem"] is None for source in sources},
            "bytes": {s["name"]: s["lag"] for s in sources if s["lag_unit"] == "bytes"},
            "records": {s["name"]: s["lag"] for s in sources if s["lag_unit"] == "records"},
            "cpu": time.process_time(),
            "resident": process.get("process_resident_memory_bytes"),
        }


def _samples(value: Any, *labels: str) -> Iterator[tuple[tuple[str, ...], float]]:
    """Each level of nested tables is a label."""
    if isinstance(value, dict):
        for label, inner in value.items():
            yield from _samples(inner, *labels, label)
    elif value is not None:
        yield labels, float(value)
