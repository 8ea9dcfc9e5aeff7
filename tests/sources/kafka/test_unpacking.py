"""Our reading of record batches, against batches that the library builds."""

import random

import pytest
from kafka import TopicPartition
from kafka.record import MemoryRecords, MemoryRecordsBuilder

from ablstream.config import Settings
from ablstream.limits import BATCH_BYTES
from ablstream.sources.kafka.batches import Batcher
from ablstream.sources.kafka.connection import ReadError
from ablstream.sources.kafka.position import Position, Shard
from ablstream.sources.kafka.unpacking import _partition_records, unpack

SIZES = [None, 0, 1, 30, 57, 63, 64, 65, 127, 128, 8191, 8192, 20_000]
START = Position("cluster", "topic", None, "servers", Shard(), {0: 0})


def built(values, offsets=None, codec=0, magic=2, chance=random):
    builder = MemoryRecordsBuilder(magic, codec, 2**30)._builder
    for offset, value in zip(offsets or range(len(values)), values, strict=True):
        key = chance.choice([None, b"", b"k", b"k" * 200])
        headers = chance.choice([[], [("name", b"\xff" * 90)]]) if magic == 2 else []
        builder.append(offset, chance.choice([0, 70, 10**12]), key, value, headers)
    return bytes(builder.build())


def fetched(data, **options):
    return _partition_records(0, TopicPartition("topic", 0), MemoryRecords(data), **options).take()


@pytest.mark.parametrize("seed", range(30))
def test_values_and_offsets_are_those_that_were_written(seed):
    chance = random.Random(seed)
    sizes = chance.choices(SIZES, k=chance.choice([1, 2, 150]))
    values = [None if size is None else chance.randbytes(size) for size in sizes]
    offsets = sorted(chance.sample(range(len(values) * chance.choice([1, 3])), len(values)))
    codec, magic = (0, 1) if seed < 3 else (seed % 5, 2)
    parts = map(unpack, fetched(built(values, offsets, codec, magic, chance)))
    unpacked = [pair for part in parts for pair in zip(*part, strict=True)]
    assert unpacked == list(zip(offsets, values, strict=True))


def test_a_large_batch_is_cut_with_the_position_after_each_piece():
    values = [b"%d %s" % (number, b"x" * 999) for number in range(400)]
    batcher = Batcher(START.moved({0: 7}), "name", Settings())
    texts = []
    for batch, position in batcher.cut(fetched(built(values)), START.moved({0: 400})):
        texts += batch.texts
        assert 0 < sum(map(len, batch.texts)) <= BATCH_BYTES
        assert position.offsets == {0: 7 + len(texts)}
    assert texts == [value.decode() for value in values[7:]]


def test_lone_records_are_gathered_into_bounded_batches():
    values = [b"%d %s" % (number, b"x" * 999) for number in range(400)]
    data = b"".join(n.to_bytes(8) + built([value])[8:] for n, value in enumerate(values))
    texts = []
    for batch, position in Batcher(START, "name", Settings()).cut(
        fetched(data), START.moved({0: 400})
    ):
        texts += batch.texts
        assert 1000 < sum(map(len, batch.texts)) <= BATCH_BYTES
        assert position.offsets == {0: len(texts)}
    assert texts == [value.decode() for value in values]


def test_what_precedes_a_batch_that_cannot_be_decompressed_is_kept():
    damaged = bytearray(built([b"hello" * 50] * 2, codec=1))
    damaged[7], damaged[-12] = 2, damaged[-12] ^ 255
    items = fetched(built([b"one", b"two"]) + damaged, check_crcs=False)
    pieces = Batcher(START, "name", Settings()).cut(items, START.moved({0: 4}))
    batch, position = next(pieces)
    assert (batch.texts, position.offsets) == (["one", "two"], {0: 2})
    with pytest.raises(ReadError):
        next(pieces)
