"""Files of trees, told apart by their first sentence."""

from pathlib import Path

from ablstream.align.input_file import reading
from ablstream.errors import InputError
from ablstream.research.conllu import read_conllu
from ablstream.research.penn import read_penn
from ablstream.research.tree import Tree, without_punctuation


def read_treebank(path: str | Path) -> list[Tree]:
    """The trees as they are scored: without traces and punctuation."""
    return without_punctuation(read_trees(path))


def read_trees(path: str | Path) -> list[Tree]:
    with reading(path) as file:
        lines = list(file)
        first = next((line for line in map(str.strip, lines) if line and line[0] != "#"), "")
        trees = list(read_conllu(lines) if first[:1].isdecimal() else read_penn(lines))
    if not trees:
        raise InputError(f"{path} holds no trees")
    return trees
