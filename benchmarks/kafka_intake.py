"""The daemon's intake from Kafka, against a kafka-python loop that does nothing with a record.

    python -m benchmarks.kafka_intake DATA

DATA holds streams/dialog.txt.gz. The broker is started here, and shares the machine.
"""

import argparse
import statistics
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import psutil
from kafka import KafkaConsumer, TopicPartition

from benchmarks.measuring import read_stream
from tests.brokers import RealBroker
from tests.processes import Daemon, ablstream

PARTITIONS = 4


class Timing(NamedTuple):
    wall: float
    cpu: float


def bare_loop(broker: RealBroker, topic: str, records: int) -> Timing:
    with KafkaConsumer(bootstrap_servers=broker.address, auto_offset_reset="earliest") as consumer:
        consumer.assign([TopicPartition(topic, number) for number in range(PARTITIONS)])
        wall, cpu = time.perf_counter(), time.process_time()
        while records:
            records -= sum(map(len, consumer.poll(timeout_ms=200).values()))
        return Timing(time.perf_counter() - wall, time.process_time() - cpu)


def daemon_intake(broker: RealBroker, topic: str, records: int) -> Timing:
    """From the daemon's first word that it is ready until both trees hold every record."""
    with (
        tempfile.TemporaryDirectory() as state,
        Daemon(state, "--source", broker.url(topic)) as daemon,
    ):
        process = psutil.Process(daemon.process.pid)
        daemon.wait_for(lambda: "Ready" in daemon.log)
        wall, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
        daemon.wait_for(lambda: time.sleep(0.05) or _taken(daemon.status()) == records)
        return Timing(time.perf_counter() - wall, sum(process.cpu_times()[:2]) - cpu)


def compare(lines: list[bytes], runs: int, batch: int = 10_000) -> tuple[Timing, Timing]:
    """The median timings of the bare loop and of the daemon."""
    with closing(RealBroker()) as broker:
        topic = broker.topic(PARTITIONS)
        for number in range(PARTITIONS):
            broker.produce(
                topic, lines[number::PARTITIONS], number, **{"batch.num.messages": batch}
            )
        timings = [
            (bare_loop(broker, topic, len(lines)), daemon_intake(broker, topic, len(lines)))
            for _ in range(runs)
        ]
    bare, daemon = zip(*timings, strict=True)
    return _median(bare), _median(daemon)


def _taken(status: dict) -> int:
    return sum(status[key] for key in ("retained", "forgotten", "skipped", "rejected"))


def _median(timings: tuple[Timing, ...]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--lines", type=int, help="use only this many")
    parser.add_argument("--batch", type=int, default=10_000, help="most records a producer batches")
    arguments = parser.parse_args()
    lines = [line.encode() for line in read_stream(arguments.data)[: arguments.lines]]
    ablstream("demo")  # compiles, if need be
    bare, daemon = compare(lines, arguments.runs, arguments.batch)
    print(f"{len(lines):,} records in {PARTITIONS} partitions, median of {arguments.runs} runs")
    for name, (wall, cpu) in {"bare loop": bare, "ablstream": daemon}.items():
        rate, cost = len(lines) / wall, 1e6 * cpu / len(lines)
        print(f"{name}: {rate:,.0f} records/s, {cost:.1f} µs of CPU each")
    print(f"ratio: {bare.wall / daemon.wall:.2f}")


if __name__ == "__main__":
    main()
