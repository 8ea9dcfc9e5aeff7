import random
import re

import pytest

from ablstream.abl import abl_reader
from ablstream.errors import InputError
from tests.abl.reference import read, rows, write


def test_a_round_trip_keeps_words_as_written(monkeypatch):
    text = (
        "Ze ziet São 北京 @@@ (0,4,[0])(1,1,[2147483647])(1,2,[10,7,300])\n"
        " # is a word here @@@ (0,5,[0])\n"
        "@@@ a @@@ (0,1,[3]) @@@ (0,4,[0])\n"
        "bare @@@ \n"
    )
    assert write(read(text)) == text
    monkeypatch.setattr(abl_reader, "BATCH_CHARACTERS", 1)
    assert write(read(text)) == text


def test_comments_blank_lines_and_spaces_are_passed_over():
    text = "# a @@@ b\n\n@@@ (0,0,[0])\na  b\t@@@\t( 0, 2, [0, 1] ) (0,1,[2]) "
    assert write(read(text)) == "a b @@@ (0,2,[0,1])(0,1,[2])\n"


def test_a_span_written_twice_is_one_span():
    text = "a b @@@ (0,1,[1])(1,2,[2])(0,1,[3])\nc d @@@ (0,1,[4])\n"
    assert write(read(text)) == "a b @@@ (0,1,[1,3])(1,2,[2])\nc d @@@ (0,1,[4])\n"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a b", "no @@@"),
        ("a b @@@ (0,3,[1])", r"\(0,3\) is not a span of these 2 words"),
        ("a b @@@ (2,1,[1])", r"\(2,1\) is not a span"),
        ("a b @@@ (0,1,[1]", "expected hypotheses"),
        ("a b @@@ (0,1,[])", "expected hypotheses"),
        ("a b @@@ (-1,1,[1])", "expected hypotheses"),
        ("a b @@@ (0,1,[2147483648])", "expected hypotheses"),
        ("a " * 2001 + "@@@ (0,1,[1])", "more than 2,000 words"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(InputError, match=f"line 3: {message}"):
        read(f"# note\nok @@@ (0,1,[0])\n{line}\nok @@@ (0,1,[0])\n")


def test_damaged_hypotheses_are_read_as_a_regular_expression_reads_them():
    rng = random.Random(4)
    pattern = r"\((\d+),(\d+),\[(\d+(?:,\d+)*)\]\)"
    for _ in range(1500):
        letters = list("(0,3,[0])(1,2,[12,5])(1,3,[7])")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(letters))
            letters[at : at + rng.randint(0, 2)] = rng.choices("()[],0123é\0", k=rng.randint(0, 2))
        tail = "".join(letters)
        expected = [
            (int(start), int(end), int(number))
            for start, end, types in re.findall(pattern, tail)
            for number in types.split(",")
        ]
        if re.fullmatch(f"(?:{pattern})*", tail) and all(i <= j <= 3 for i, j, _ in expected):
            assert sorted(rows(read(f"a b c @@@ {tail}"))[0]) == sorted(expected)
        else:
            with pytest.raises(InputError, match="line 1"):
                read(f"a b c @@@ {tail}")
