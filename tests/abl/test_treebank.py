import gzip

import pytest

from ablstream.abl.treebank import read_treebank
from ablstream.errors import InputError

PENN = """\
*x* A header *x*

( (S
    (NP-SBJ-1 (DT The) (NN ferry) )
    (, ,)
    (VP (VBD was)
      (VP (VBN delayed)
        (NP (-NONE- *-1) )
        (PP (IN by) (NP (NN fog) (. .) ))))))
(X (. !)) (NP (# #) (CD 5))
"""


def conllu(*rows):
    return "".join(f"{n}\t{form}\t_\t{tag}\t_\t_\t{head}\t_\t_\t_\n" for n, form, tag, head in rows)


def read(tmp_path, text):
    (tmp_path / "trees").write_bytes(text.encode())
    return read_treebank(tmp_path / "trees")


def phrases(tree):
    return {" ".join(tree.words[start:end]) for start, end in tree.spans if end - start > 1}


def test_penn_trees_lose_traces_and_punctuation(tmp_path):
    ferry, price = read(tmp_path, PENN)
    assert phrases(ferry) == {
        "The ferry was delayed by fog",
        "The ferry",
        "was delayed by fog",
        "delayed by fog",
        "by fog",
    }
    assert (ferry.line, price.line, price.words) == (3, 10, ["#", "5"])


def test_layout_does_not_matter(tmp_path):
    expected = [tree[:2] for tree in read(tmp_path, PENN)]
    body = PENN.partition("\n")[2]
    for text in (" ".join(body.split()), body.replace("(", "(\n"), "\ufeff" + body + "\n"):
        assert [tree[:2] for tree in read(tmp_path, text.replace("\n", "\r\n"))] == expected
    (tmp_path / "trees.gz").write_bytes(gzip.compress(PENN.encode()))
    assert [tree[:2] for tree in read_treebank(tmp_path / "trees.gz")] == expected


def test_tags_may_be_in_lower_case(tmp_path):
    assert [t.spans for t in read(tmp_path, PENN.lower())] == [
        t.spans for t in read(tmp_path, PENN)
    ]


def test_conllu_gives_contiguous_subtrees(tmp_path):
    text = "# text = ...\n" + conllu(
        (1, "a", "DET", 2),
        (2, "talk", "NOUN", 3),
        (3, "starts", "VERB", 0),
        ("3.1", "starts", "VERB", "_"),
        ("4-5", "onthe", "_", "_"),
        (4, "on", "ADP", 7),
        (5, "the", "DET", 7),
        (6, "-", "PUNCT", 3),
        (7, "10 000", "NUM", 2),
    )
    (tree,) = read(tmp_path, text)
    assert phrases(tree) == {"a talk starts on the 10_000", "on the 10_000"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S a b)\n(S (NP c d)\n(S e)\n", "line 2: the tree that starts here is never closed"),
        ("(S a b)\n\n(S c))\n", r"line 3: found a \) that closes nothing"),
        ("(S a b)\nc d\n", "line 2: found 'c' outside any tree"),
        ("(S a\n(NP) b)\n", r"line 2: the bracket \(NP\) holds no word"),
        ("1 a _ X _ _ 0 _ _ _\n", "line 1: expected 10 tab-separated columns"),
        (conllu((1, "a", "X", 0), (3, "b", "X", 1)), "line 2: expected word 2"),
        (conllu((1, "a", "X", 0), (2, "b", "X", "_")), "line 2: the head '_'"),
        (conllu((1, "a", "X", 0), (2, "b", "X", 3)), "line 2: the head 3 is past"),
        (conllu((1, "a", "X", 0), (2, "b", "X", 3), (3, "c", "X", 2)), "line 2: .* cycle"),
        ("\n", "holds no trees"),
    ],
)
def test_a_malformed_tree_is_reported_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
