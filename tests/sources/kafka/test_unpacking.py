"""Our reading of record batches, against batches that the library builds."""

import random

import pytest
from kafka import TopicPartition
from kafka.record import MemoryRecords, MemoryRecordsBuilder

from ablstream.config import Settings
from ablstream.limits import BATCH_BYTES
from ablstream.sources.formats.utterances import Picker
from ablstream.sources.kafka.batches import Batcher
from ablstream.sources.kafka.connection import ReadError
from ablstream.sources.kafka.position import Position, Shard
from ablstream.sources.kafka.unpacking import PartitionRecords, _WholeBatches, unpack
from ablstream.sources.kafka.url import KafkaUrl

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
    batches = _WholeBatches(MemoryRecords(data))
    return PartitionRecords(0, TopicPartition("topic", 0), batches, **options).take()


def cut(start, items, end):
    batcher = Batcher(KafkaUrl("servers", "topic"), Picker(Settings()))
    return batcher.cut(START.moved({0: start}), items, START.moved({0: end}))


@pytest.mark.parametrize("seed", range(30))
def test_values_and_offsets_are_those_that_were_written(seed):
    chance = random.Random(seed)
    sizes = chance.choices(SIZES, k=chance.choice([1, 2, 150]))
    values = [None if size is None else chance.randbytes(size) for size in sizes]
    offsets = sorted(chance.sample(range(len(values) * chance.choice([1, 3])), len(values)))
    codec, magic = (0, 1) if seed < 3 else (seed % 5, 2)
    data = built(values, offsets, codec, magic, chance)
    keys = [record.key for record in MemoryRecords(data).next_batch()] if magic == 2 else None
    unpacked = [row for item in fetched(data) for row in unpack(item, True)]
    assert [(offset, value) for offset, _, value in unpacked] == [
        (offset, value or b"") for offset, value in zip(offsets, values, strict=True)
    ]
    assert keys in (None, [key for _, key, _ in unpacked])


def test_a_large_batch_is_cut_with_the_position_after_each_piece():
    values = [b"%d %s" % (number, b"x" * 999) for number in range(400)]
    texts = []
    for batch, position in cut(7, fetched(built(values)), 400):
        texts += batch.texts
        assert 0 < sum(map(len, batch.texts)) <= BATCH_BYTES
        assert position.offsets == {0: 7 + len(texts)}
    assert texts == [value.decode() for value in values[7:]]


def test_lone_records_are_gathered_into_bounded_batches():
    values = [b"%d %s" % (number, b"x" * 999) for number in range(400)]
    data = b"".join(n.to_bytes(8) + built([value])[8:] for n, value in enumerate(values))
    texts = []
    for batch, position in cut(0, fetched(data), 400):
        texts += batch.texts
        assert 1000 < sum(map(len, batch.texts)) <= BATCH_BYTES
        assert position.offsets == {0: len(texts)}
    assert texts == [value.decode() for value in values]


def test_what_precedes_a_batch_that_cannot_be_decompressed_is_kept():
    damaged = bytearray(built([b"hello" * 50] * 2, codec=1))
    damaged[7], damaged[-12] = 2, damaged[-12] ^ 255
    items = fetched(built([b"one", b"two"]) + damaged, check_crcs=False)
    pieces = cut(0, items, 4)
    batch, position = next(pieces)
    assert (batch.texts, position.offsets) == (["one", "two"], {0: 2})
    with pytest.raises(ReadError):
        next(pieces)
