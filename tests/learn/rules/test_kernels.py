"""The aligner and the matcher, against brute force."""

import random
import re
from itertools import accumulate

import numpy as np
import pytest

from ablstream.learn.rules.alignment import _align
from ablstream.learn.rules.matching import _read


@pytest.mark.parametrize("seed", range(30))
def test_an_alignment_gains_as_much_as_any_other(seed):
    rng = np.random.default_rng(seed)
    size, parts = 7, 4
    spans = rng.integers(0, 6, (size, 3)).astype(np.int32)
    spans[
        np.arange(3) >= np.minimum(rng.integers(0, 4, size), size - np.arange(size))[:, None]
    ] = -1
    gains = (rng.integers(1, 50, (6, parts)) * (rng.random((6, parts)) < 0.4)).astype(np.int32)

    def most(start, part):
        return max(
            [0]
            + [
                gains[spans[i, n], p] + most(i + n + 1, p + 1)
                for i, n in zip(*np.nonzero(spans >= 0), strict=True)
                for p in range(part, parts)
                if i >= start and gains[spans[i, n], p]
            ]
        )

    begins, ends = np.empty((2, parts), np.int32)
    read = np.full(2 * parts + 1, -1, np.int32)
    _align(spans, 0, size, gains, parts, np.empty((8, 5), np.int32), (begins, ends, read))
    used = np.flatnonzero(begins >= 0)
    assert (ends[used][:-1] <= begins[used][1:]).all()
    assert (read[2 * used + 1] == spans[begins[used], (ends - begins - 1)[used]]).all()
    assert gains[read[2 * used + 1], used].sum() == most(0, 0)


@pytest.mark.parametrize("seed", range(30))
def test_a_rule_matches_what_its_regular_expression_does(seed):
    """Tokens 0 and 1 are words, and 2 is an open slot that lists 00 and 1."""
    rng = random.Random(seed)
    parts = [[rng.choices(range(3), k=rng.randint(1, 2)) for _ in range(2)] for _ in range(3)]
    optional, guards = ([rng.random() < 0.5 for _ in parts] for _ in range(2))
    written = [part + [[]] * skips for part, skips in zip(parts, optional, strict=True)]
    choices = [choice for part in written for choice in part]
    program = (
        np.array([0, 3], np.int32),
        np.array([0, *accumulate(map(len, written))]),
        np.array([0, *accumulate(map(len, choices))]),
        np.concatenate(choices).astype(np.int32),
        np.array(guards),
        np.array([False, False, True]),
    )
    for wild in (False, True):
        tokens = ["0", "1", ".+" if wild else "(00|1)"]
        pattern = "".join(
            f"({'|'.join(''.join(tokens[token] for token in choice) for choice in part)})"
            + "?" * (skips and not (wild and guard))
            for part, skips, guard in zip(parts, optional, guards, strict=True)
        )
        for text in (f"{number:b}"[1:] for number in range(2, 128)):
            at = {v: sum(text.startswith(v, i) << i for i in range(6)) for v in ("0", "1", "00")}
            marks, spans = np.array([at["0"], at["1"], 0b110]), np.array([[0, at["1"], at["00"]]])
            ends = _read(program, 0, wild, 1, len(text), (marks, spans, np.zeros(9, bool)))
            assert bool(ends >> len(text) & 1) == bool(re.fullmatch(pattern, text)), text
