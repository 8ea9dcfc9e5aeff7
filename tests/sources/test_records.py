import json
import random

import msgpack
import pytest

from ablstream.config import Settings
from ablstream.limits import MAX_RECORD_BYTES
from ablstream.sources.formats.records import as_text, load_json, load_msgpack, text_lines
from ablstream.sources.formats.utterances import Picker

LOADERS = {
    "text": lambda records: list(map(as_text, records)),
    "json": load_json,
    "msgpack": lambda records: list(map(load_msgpack, records)),
}


def picked(records, **settings):
    return Picker(Settings(**settings)).pick(records)


def reasons(batch):
    return {rejection.record: rejection.reason for rejection in batch.rejections}


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        (b"", []),
        (b"\n", [""]),
        (b"a\nb", ["a", "b"]),
        ("a\u2028b\x0cc\x85d\x1ee\rf\n".encode(), ["a\u2028b\x0cc\x85d\x1ee\rf"]),
    ],
)
def test_only_line_feeds_end_lines(data, texts):
    batch = picked(text_lines(data))
    assert (batch.texts, batch.rejections) == (texts, [])


@pytest.mark.parametrize("last", [b"b", b"\xff"])
def test_the_size_limit_counts_bytes(last):
    full = "é" * (MAX_RECORD_BYTES // 2)
    batch = picked(text_lines(f"{full}\n{full}a\n".encode() + last))
    assert batch.texts[:2] == [full, ""]
    assert reasons(batch)[1] == "too_large"


def test_a_bad_line_is_rejected_alone_and_not_quoted():
    batch = picked(text_lines(b"good\nsecret \xff\n\nfine\n"))
    assert batch.texts == ["good", "", "", "fine"]
    assert reasons(batch) == {1: "invalid_utf8"}
    assert "secret" not in batch.rejections[0].detail


def test_json_records():
    records = [
        b'{"text": "a"}',
        b'"b"',
        b"",
        b" \r",
        b'{"text": "secret',
        b'{"other": "secret"}',
        b'{"text": 3}',
        b"7",
        b'{"text": "\xff"}',
        b'{"text": "\\ud800"}',
        b"[" * 5000,
        json.dumps({"text": "a" * (MAX_RECORD_BYTES + 1)}).encode(),
    ]
    batch = picked(load_json(records))
    assert batch.texts == ["a", "b"] + [""] * 10
    assert reasons(batch) == {
        4: "malformed",
        5: "missing_field",
        6: "missing_field",
        7: "malformed",
        8: "invalid_utf8",
        9: "invalid_utf8",
        10: "malformed",
        11: "too_large",
    }
    assert "secret" not in str(batch.rejections)


def test_msgpack_records():
    objects = [{"said": "a", 7: 1}, "b", {"said": b"c"}, {"text": "d"}]
    broken = [b"\xc1", b"\xa1\xff", b"\xdd\xff\xff\xff\xff", b"\x81\x90\x01"]
    batch = picked(LOADERS["msgpack"]([*map(msgpack.packb, objects), *broken]), text_field="said")
    assert batch.texts == ["a", "b", "c", "", "", "", "", ""]
    assert list(reasons(batch).values()) == [
        "missing_field",
        "malformed",
        "invalid_utf8",
        "malformed",
        "malformed",
    ]


def test_objects_with_lone_surrogates_or_other_types():
    batch = picked(["a", "\ud800", None, {"a": {"b": "c"}}, {"a.b": "d"}], text_field="a.b")
    assert batch.texts == ["a", "", "", "c", "d"]
    assert reasons(batch) == {1: "invalid_utf8", 2: "malformed"}


@pytest.mark.parametrize("input_format", ["text", "json", "msgpack"])
def test_damaged_records_decode_together_as_they_do_alone(input_format):
    rng = random.Random(0)
    whole = {
        "text": "vol à rome".encode(),
        "json": json.dumps({"id": [1], "text": "vol à rome"}).encode(),
        "msgpack": msgpack.packb({"id": [1], "text": "vol à rome"}),
    }[input_format]
    records = []
    for _ in range(3000):
        record = bytearray(whole)
        for _ in range(rng.randrange(3)):
            record[rng.randrange(len(record))] = rng.randrange(256)
        records.append(bytes(record))
    together = picked(LOADERS[input_format](records))
    alone = [picked(LOADERS[input_format]([record])) for record in records]
    assert together.texts == [text for batch in alone for text in batch.texts]
    assert [r[1:] for r in together.rejections] == [r[1:] for b in alone for r in b.rejections]
