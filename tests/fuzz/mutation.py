"""Seeded damage to bytes and to structures. FUZZ=100 in the environment tries 100 times as many."""

import json
import os
import random
import re
import signal
import traceback
from collections import Counter
from contextlib import suppress

from ablstream.errors import AblstreamError
from tests.processes import PATIENCE

TIMES, SEED = int(os.environ.get("FUZZ", 1)), os.environ.get("FUZZ_SEED", "0")

NUMBERS = [0, 1, -1, 2, 255, 10**6, 2**31 - 1, 2**31, -(2**31), 2**63 - 1, 2**64 - 1, -(2**63)]
WORDS = ["", " ", "a", "a  b", "\n", "\0", "é", "İ", "²", "٣", "😀", "<num>", "{a}", "[a](b)", "."]
WORDS += ["i1", "x1", "t1", "i99", "x99", "i" + "9" * 30, "-1", "9" * 5000, "a " * 3000]
VALUES = [*NUMBERS, *WORDS, None, True, 0.5, -0.5, 1e308, [], {}, [[]], [None], [""], {"": None}]
PIECES = [word.encode() for word in WORDS] + [bytes([mark]) for mark in b"\"'\\,;:\t\r()[]{}#-*&!|"]
PIECES += [b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\xed\xa0\x80", b"\\ud800", b"\xe2\x80\xa8"]
PIECES += [b"null", b"NaN", b"1e999", b"[" * 2000, b"(" * 2000, b'{"a":' * 2000, b"\n\n", b"\n- "]
_TOKEN = re.compile(rb"\w+")


def mutate_bytes(data, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        start = rng.randint(0, len(data))
        stop, other = start + rng.choice([0, 1, 1, 4, 30]), rng.randint(0, len(data))
        new = rng.choice([b"", rng.randbytes(1), rng.choice(PIECES), data[other : other + 30]])
        if (draw := rng.random()) < 0.05:
            stop = len(data)
        elif draw < 0.35 and (token := _TOKEN.search(data, start)):
            start, stop = token.span()
            new = rng.choice([b"%d" % rng.choice(NUMBERS), rng.choice(PIECES)])
        elif draw < 0.6:  # offsets in a binary file stay right
            data = data[:start] + rng.randbytes(1) + data[start + 1 :]
            continue
        data = data[:start] + new + data[stop:]
    return data


def mutate(value, rng):
    """A copy with one part changed. Each key has the same chance, however much is under it."""
    if isinstance(value, dict | list) and value and rng.random() < 0.93:
        copy, keys = value.copy(), list(value) if isinstance(value, dict) else range(len(value))
        key, other, draw = rng.choice(keys), rng.choice(keys), rng.random()
        if draw < 0.04:
            del copy[key]
        elif draw < 0.08:
            copy[key] = value[other]
        elif draw < 0.12 and isinstance(value, dict):
            copy[rng.choice(WORDS)] = copy.pop(key)
        elif draw < 0.12:
            copy.append(value[other])
        else:
            copy[key] = mutate(value[key], rng)
        return copy
    if rng.random() < 0.7:  # of the same type, to get past the first check
        if isinstance(value, int):
            return rng.choice([*NUMBERS, max(value - 1, -(2**63)), min(value + 1, 2**63)])
        if isinstance(value, float):
            return rng.choice([0.0, -1.0, 2.0, 1e308, float("nan"), float("inf")])
        if isinstance(value, str):
            return rng.choice([*WORDS, value[1:], value + rng.choice(WORDS)])
        if isinstance(value, bytes):
            return mutate_bytes(value, rng)
    return rng.choice(VALUES)


def mutate_file(data, rng):
    """JSON often stays well formed."""
    with suppress(ValueError):
        if rng.random() < 0.6:
            if data.startswith(b"[") or b"\n " in data:
                return json.dumps(mutate(json.loads(data), rng)).encode()
            records = mutate([json.loads(line) for line in data.splitlines()], rng)
            if isinstance(records, list):
                return "\n".join(map(json.dumps, records)).encode()
    return mutate_bytes(data, rng)


def fuzz(attempt, rounds):
    """Each `attempt(rng)` must end, and raise nothing but our own errors. Some must succeed."""

    def give_up(*_):
        raise TimeoutError("it hangs")

    faults, outcomes, before = {}, Counter(), signal.signal(signal.SIGALRM, give_up)
    for number in range(rounds * TIMES):
        signal.alarm(PATIENCE)
        try:
            outcomes[attempt(random.Random(f"{SEED} {number}")) or "read"] += 1
        except AblstreamError as error:
            assert str(error).strip()
            outcomes["refused"] += 1
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "/ablstream/" in frame.filename]
            place = " < ".join(f"{os.path.basename(f[0])}:{f[1]}" for f in ours[:-4:-1])
            fault = f"round {number}: {place} {error!r:.300}"
            faults.setdefault((type(error), place or str(error)[:30]), fault)
        finally:
            signal.alarm(0)
    signal.signal(signal.SIGALRM, before)
    print(dict(outcomes))
    assert not faults, "\n".join(faults.values())
    assert outcomes["read"] and outcomes["refused"]
