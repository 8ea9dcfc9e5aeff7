"""Files of trees, told apart by their first sentence."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ablstream.abl.conllu import read_conllu
from ablstream.abl.input_file import reading
from ablstream.abl.penn import read_penn
from ablstream.abl.tree import Tree, without_punctuation
from ablstream.errors import InputError


def read_treebank(path: str | Path) -> list[Tree]:
    """The trees as they are scored: without traces and punctuation."""
    return without_punctuation(read_trees(path))


def read_trees(path: str | Path) -> list[Tree]:
    """The trees with their punctuation."""
    with reading(path) as file:
        trees = list(trees_in(list(file)))
    if not trees:
        raise InputError(f"{path} holds no trees")
    return trees


def trees_in(lines: Sequence[str]) -> Iterator[Tree]:
    return read_conllu(lines) if first_sentence(lines)[:1].isdecimal() else read_penn(lines)


def first_sentence(lines: Sequence[str]) -> str:
    """The first line that is neither blank nor a comment."""
    return next((line.strip() for line in lines if line.strip() and line[0] != "#"), "")
