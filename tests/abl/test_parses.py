import random

import pytest

from ablstream.abl.parses import read_parses
from ablstream.abl.treebank import trees_in
from ablstream.errors import InputError

TREEBANK = """\
(S (NP (NNP Al) (NNP Jo)) (, ,) (VP (VBD saw) (NN f-LRB-x-RRB-)) (. .))
(X (. !))
(S (VB call) (NP (CD 2025550143) (NN now)))
"""
ABL = "Al Jo saw f(x) @@@ (0,4,[0])(2,4,[1])\ncall 2025550143 now @@@ (0,2,[1,2])\n"
BRACKETS = "(s al jo (y3 saw f-LRB-x-RRB-))\n\n(s (x1 call <number>) now)\n"
JSON = (
    '{"tokens": ["al", "jo", "saw", "f(x)"], "brackets": [[0, 4, "s"], [2, 4, "y3"]]}\n'
    '{"tokens": [], "brackets": []}\n'
    '{"tokens": ["call", "<number>", "now"], "brackets": [[0, 2, "x1"]]}\n'
)
PUNCTUATED = "Al Jo , saw f(x) . @@@ (2,6,[1])\n! @@@ (0,1,[0])\ncall 2025550143 now @@@ (0,2,[1])"
CONLLU = "".join(
    f"{number}\t{word}\t_\tX\t_\t_\t{head}\t_\t_\t_\n" + "\n" * (word == "f(x)")
    for number, word, head in zip(
        "1234123", ["Al", "Jo", "saw", "f(x)", "call", "2025550143", "now"], "0113310", strict=True
    )
)


def parses(tmp_path, text):
    (tmp_path / "parses").write_text(text, "utf-8")
    return list(read_parses(tmp_path / "parses", list(trees_in(TREEBANK.splitlines()))))


@pytest.mark.parametrize("text", [ABL, BRACKETS, JSON, PUNCTUATED, CONLLU], ids=range(5))
def test_every_format_gives_the_same_spans(tmp_path, text):
    found = zip(parses(tmp_path, text), (4, 3), strict=True)
    assert [{(i, j) for i, j in spans if 1 < j - i < n} for spans, n in found] == [
        {(2, 4)},
        {(0, 2)},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ABL.replace("now", "me"), "line 2: from word 3 it has 'me', but the tree on line 3 .*now"),
        (BRACKETS.replace(" now", ""), "line 3: from word 3 it has no more words"),
        (ABL.splitlines()[0], "ends before the tree on line 3"),
        (ABL + ABL, "line 3: the treebank has no tree left"),
        (JSON.replace("[0, 2,", "[0, 9,"), "line 3: a bracket is not a span"),
        (JSON.replace('"tokens": []', '"words": []'), "line 2: expected a JSON object"),
        ("Al Jo saw f(x) @@@ (0,4,[0]", "line 1: expected hypotheses"),
    ],
    ids=range(7),
)
def test_a_mismatch_is_reported_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        parses(tmp_path, text)


@pytest.mark.parametrize("text", [ABL, BRACKETS, JSON, TREEBANK, CONLLU], ids=range(5))
def test_damage_gives_sound_spans_or_a_clear_error(tmp_path, text):
    rng = random.Random(9)
    for _ in range(300):
        letters = list(text)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(letters))
            letters[at : at + rng.randint(0, 3)] = rng.choices('()[]{}",.-#@09٣² \t\n\0', k=1)
        try:
            found = parses(tmp_path, "".join(letters))
        except InputError as error:
            assert "line " in str(error)
        else:
            for spans, length in zip(found, (4, 3), strict=True):
                assert all(0 <= start <= end <= length for start, end in spans)
