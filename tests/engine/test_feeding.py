from math import ceil
from threading import Event

import pytest

from ablstream import Engine, Settings
from ablstream.engine.budget import Budget
from ablstream.engine.feeding import feed
from ablstream.sources.files.file import FileSource

LINES = [f"call name{n % 977} about {'the ' * (n % 7)}order".encode() for n in range(30_000)]


def fed(engine, path, bulk):
    """The numbers of the rejected lines."""
    rejected = []

    def report(batch, receipt):
        rejected.extend(batch.first_record + each.record for each in receipt.rejections)

    feed(engine, FileSource(path, engine.settings, follow=False), Event(), report, bulk)
    return rejected


def test_a_file_read_in_bulk_gives_the_same_and_is_continued_where_it_ended(tmp_path):
    path, lines = tmp_path / "log.txt", [*LINES[:20_000], b"x " * 3000, *LINES[20_000:]]
    path.write_bytes(b"\n".join(lines) + b"\n")
    with Engine() as single, Engine() as bulk:
        assert fed(single, path, 1) == fed(bulk, path, 4) == [20_001]
        assert bulk.store.batch_range()[1] == ceil(single.store.batch_range()[1] / 4)
        assert bulk.publish().to_bytes() == single.publish().to_bytes()
        with path.open("ab") as file:
            file.write(b"one more\n")
        assert fed(bulk, path, 4) == []
        assert bulk.status()["sentences"] == len(LINES) + 1


@pytest.mark.parametrize(("memory_mb", "bulk"), [(512, 1), (Settings().memory_mb, 8)])
def test_the_least_budget_takes_batches_one_at_a_time(memory_mb, bulk):
    assert Budget.of(memory_mb).bulk == bulk
