import bz2
import gzip
import lzma
import random
import tracemalloc
from functools import partial
from itertools import chain, repeat

import pytest
import zstandard

from ablstream.config import Settings
from ablstream.errors import InputError, SettingsError
from ablstream.limits import MAX_RECORD_BYTES
from ablstream.sources.formats.reading import Input
from ablstream.sources.formats.utterances import Picker

PACKERS = [gzip.compress, bz2.compress, partial(lzma.compress, preset=0), zstandard.compress]


def line_blocks(chunks, encoding):
    return Input("", Picker(Settings(encoding=encoding)), "whole").blocks(chunks)


def in_pieces(data, rng):
    at = 0
    while at < len(data):
        size = rng.choice([0, 1, 1, 2, 7, 300, 70_000, 200_000])
        yield data[at : at + size]
        at += size


@pytest.mark.parametrize("seed", range(60))
def test_the_same_lines_give_the_same_bytes_however_saved_and_cut(seed):
    rng = random.Random(seed)
    near_limit = ["x" * (MAX_RECORD_BYTES + more) for more in (-1, 0, 1, 2, 3, 90_000)]
    choices = ["", "vol à rome", "去北京 🙂", "a\u2028b\x0cc"] * 4 + near_limit
    lines = ["one", "two", *rng.choices(choices, k=12), "last"]
    newline, ends = rng.choice(["\n", "\r\n", "\r"]), rng.random() < 0.5
    encoding = rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-32-be", "gb18030"])
    data = (newline.join(lines) + newline * ends).encode(encoding)
    if rng.random() < 0.5:
        cut, pack = rng.randrange(len(data)), rng.choice(PACKERS)
        data = pack(data[:cut]) + pack(data[cut:]) + b"\0" * rng.randrange(3)

    blocks = list(filter(None, line_blocks(in_pieces(data, rng), encoding)))

    assert all(block.endswith(b"\n") for block in blocks[:-1])
    expected = [line.encode()[: MAX_RECORD_BYTES + 1] for line in lines]
    assert b"".join(blocks).removesuffix(b"\n").split(b"\n") == expected


@pytest.mark.parametrize("pack", PACKERS[::3])
def test_a_huge_line_takes_little_memory(pack):
    member = pack(b"x" * 10_000_000)
    chunks = chain(repeat(member, 10), [pack(b"\nnext\n")])
    tracemalloc.start()
    lines = b"".join(line_blocks(chunks, "utf-8")).split()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [len(line) for line in lines] == [MAX_RECORD_BYTES + 1, 4]
    assert peak < 2_000_000


def test_json_lines_keep_the_bytes_that_their_positions_count():
    data = b'{"text": "a", "items": []} \n{"text": "b"}\n\n{"text": \n'
    assert b"".join(line_blocks(iter([data]), "utf-8")) == data


def test_damaged_gzip_is_named():
    whole = gzip.compress(b"fly to rome\n" * 100)
    with pytest.raises(InputError, match="cut short"):
        list(line_blocks(iter([whole[:-3]]), "utf-8"))
    with pytest.raises(InputError, match="damaged gzip"):
        list(line_blocks(iter([whole + b"more"]), "utf-8"))


@pytest.mark.parametrize("encoding", ["klingon", "base64", "undefined"])
def test_an_unknown_encoding_is_named(encoding):
    with pytest.raises(SettingsError, match="--encoding"):
        line_blocks(iter([b"a"]), encoding)
