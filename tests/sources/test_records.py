import json
import random

import msgpack
import pytest

from ablstream.errors import SettingsError
from ablstream.limits import MAX_RECORD_BYTES
from ablstream.sources.formats.records import decode_lines, decode_records, texts_of


def reasons(batch):
    return {rejection.record: rejection.reason for rejection in batch.rejections}


@pytest.mark.parametrize(
    ("data", "texts"),
    [
        (b"", []),
        (b"\n", [""]),
        (b"a\nb", ["a", "b"]),
        (b"\xef\xbb\xbfa\r\n\r\nb\r\n", ["a", "", "b"]),
        ("a\u2028b\x0cc\x85d\x1ee\rf\n".encode(), ["a\u2028b\x0cc\x85d\x1ee\rf"]),
    ],
)
def test_only_line_feeds_end_lines(data, texts):
    batch = decode_lines(data)
    assert (batch.texts, batch.rejections) == (texts, [])


@pytest.mark.parametrize("last", [b"b", b"\xff"])
def test_the_size_limit_counts_bytes(last):
    full = "é" * (MAX_RECORD_BYTES // 2)
    batch = decode_lines(f"{full}\r\n{full}a\n".encode() + last)
    assert batch.texts[:2] == [full, ""]
    assert reasons(batch)[1] == "too_large"


def test_a_bad_line_is_rejected_alone_and_not_quoted():
    batch = decode_lines(b"good\nsecret \xff\n\nfine\n")
    assert batch.texts == ["good", "", "", "fine"]
    assert reasons(batch) == {1: "invalid_utf8"}
    assert "secret" not in batch.rejections[0].detail


def test_json_records():
    records = [
        b'{"text": "a"}',
        b'"b"',
        None,
        b" \r",
        b'{"text": "secret',
        b'{"other": "secret"}',
        b'{"text": 3}',
        b'["secret"]',
        b'{"text": "\xff"}',
        b'{"text": "\\ud800"}',
        b"[" * 5000,
        json.dumps({"text": "a" * MAX_RECORD_BYTES}).encode(),
    ]
    batch = decode_records(records, "json", None)
    assert batch.texts == ["a", "b"] + [""] * 10
    assert reasons(batch) == {
        4: "malformed",
        5: "missing_field",
        6: "missing_field",
        7: "malformed",
        8: "invalid_utf8",
        9: "malformed",
        10: "malformed",
        11: "too_large",
    }
    assert "secret" not in str(batch.rejections)


def test_msgpack_records():
    objects = [{"said": "a", 7: 1}, "b", {"said": b"c"}, {"text": "d"}]
    broken = [b"\xc1", b"\xa1\xff", b"\xdd\xff\xff\xff\xff", b"\x81\x90\x01"]
    batch = decode_records([*map(msgpack.packb, objects), *broken], "msgpack", "said")
    assert batch.texts == ["a", "b", "c", "", "", "", "", ""]
    assert list(reasons(batch).values()) == [
        "missing_field",
        "malformed",
        "invalid_utf8",
        "malformed",
        "malformed",
    ]


def test_a_text_record_may_hold_line_feeds():
    assert decode_records([b"a\nb", None], "auto", None).texts == ["a\nb", ""]


def test_tables_are_not_records():
    with pytest.raises(SettingsError, match="csv"):
        decode_records([b"a,b"], "csv", None)


def test_objects_with_lone_surrogates_or_other_types():
    batch = texts_of(["a", "\ud800", None, {"a": {"b": "c"}}, {"a.b": "d"}], "a.b")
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
    together = decode_records(records, input_format, None)
    alone = [decode_records([record], input_format, None) for record in records]
    assert together.texts == [batch.texts[0] for batch in alone]
    assert set(reasons(together)) == {i for i, batch in enumerate(alone) if batch.rejections}
