"""Files of Penn brackets or of CoNLL-U dependencies, told apart by their first sentence."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ablstream.abl.input_file import reading
from ablstream.abl.tree import Span, Tree, without_punctuation
from ablstream.errors import InputError, LineError

# Universal Dependencies, and the Penn, Chinese, French, NEGRA and Alpino treebanks.
PUNCTUATION_TAGS = frozenset(
    "PUNCT , . : `` '' \" -LRB- -RRB- HYPH NFP PU PONCT $, $. $*LRB* $LRB $[ LET".split()  # noqa: SIM905
)
TRACE_TAG = "-NONE-"
COMMENT_MARKS = ("#", "*x*", "%%", ";")
# An opening bracket with its label, a closing bracket, or a word.
_TOKEN = re.compile(r"(\()\s*([^\s()]*)|(\))|([^\s()]+)")
COLUMNS = 10


class _Token(NamedTuple):
    word: str
    head: int  # counts from 1; 0 is the root
    is_punctuation: bool
    line: int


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
    return _read_conllu(lines) if first_sentence(lines)[:1].isdecimal() else _read_penn(lines)


def first_sentence(lines: Sequence[str]) -> str:
    """The first line that is neither blank nor a comment."""
    return next((line.strip() for line in lines if line.strip() and line[0] != "#"), "")


def _read_penn(lines: Iterable[str]) -> Iterator[Tree]:
    """Such as `(S (NP the cat) (VBD sat))`. Traces go, with the brackets that hold nothing else."""
    opened: list[tuple[str, int, int]] = []  # label, words before, leaves before
    words: list[str] = []
    spans: set[Span] = set()
    punctuation: set[int] = set()
    leaves = first_line = 0
    label_may_follow = False
    for number, line in enumerate(lines, 1):
        if not opened and line.lstrip().startswith(COMMENT_MARKS):
            continue
        for opening, label, closing, word in _TOKEN.findall(line):
            if opening:
                if not opened:
                    first_line = number
                opened.append((label.upper(), len(words), leaves))
            elif not opened:
                found = "a ) that closes nothing" if closing else f"{word[:40]!r} outside any tree"
                earlier = f" (the last tree starts on line {first_line})" if first_line else ""
                raise LineError(number, f"found {found}{earlier}")
            elif closing:
                tag, start, leaves_before = opened.pop()
                if opened and leaves == leaves_before:
                    raise LineError(number, f"the bracket ({tag[:40]}) holds no word")
                if start < len(words):
                    spans.add((start, len(words)))
                if tag in PUNCTUATION_TAGS and len(words) == start + 1:
                    punctuation.add(start)
                if not opened and words:
                    yield Tree(words, spans, first_line, frozenset(punctuation))
                    words, spans, punctuation = [], set(), set()
            elif label_may_follow:
                opened[-1] = (word.upper(), *opened[-1][1:])
            else:
                leaves += 1
                if opened[-1][0] != TRACE_TAG:
                    words.append(word)
            label_may_follow = bool(opening and not label)
    if opened:
        raise LineError(first_line, "the tree that starts here is never closed")


def _read_conllu(lines: Iterable[str]) -> Iterator[Tree]:
    """Multiword tokens count as their parts, and empty nodes are dropped."""
    tokens: list[_Token] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        line = line.strip()
        if not line and tokens:
            yield _subtrees(tokens)
            tokens = []
        if not line or line.startswith("#"):
            continue
        columns = line.split("\t")
        if len(columns) != COLUMNS:
            raise LineError(number, f"expected {COLUMNS} tab-separated columns, not {len(columns)}")
        position, form, _, tag, _, _, head, relation, _, _ = map(str.strip, columns)
        if position.replace("-", ".").partition(".")[2].isdecimal():
            continue
        if position != str(len(tokens) + 1):
            raise LineError(number, f"expected word {len(tokens) + 1}, not {position[:40]!r}")
        if not head.isdecimal() or len(head) > 9:
            raise LineError(number, f"the head {head[:40]!r} is not the number of a word")
        if not form:
            raise LineError(number, "the word is missing")
        is_punctuation = tag.upper() == "PUNCT" or (tag == "_" and relation == "punct")
        tokens.append(_Token("_".join(form.split()), int(head), is_punctuation, number))


def _subtrees(tokens: list[_Token]) -> Tree:
    """One flat bracket for each contiguous subtree."""
    dependents: list[list[int]] = [[] for _ in range(len(tokens) + 1)]
    for position, token in enumerate(tokens, 1):
        if token.head > len(tokens):
            raise LineError(token.line, f"the head {token.head} is past the sentence's end")
        dependents[token.head].append(position)
    top_down = [0]
    for head in top_down:
        top_down.extend(dependents[head])
    if unreached := set(range(len(dependents))).difference(top_down):
        raise LineError(tokens[min(unreached) - 1].line, "this word's heads form a cycle")

    # Where punctuation is attached must not decide whether a subtree is contiguous.
    proper = [position for position, token in enumerate(tokens) if not token.is_punctuation]
    extents = {position + 1: (rank, rank, 1) for rank, position in enumerate(proper)}
    spans: set[Span] = {(0, len(tokens))}
    for position in reversed(top_down[1:]):
        if position not in extents:
            continue
        first, last, size = extents[position]
        if last - first + 1 == size:
            spans.add((proper[first], proper[last] + 1))
        head = tokens[position - 1].head
        head_first, head_last, head_size = extents.get(head, (first, last, 0))
        extents[head] = (min(first, head_first), max(last, head_last), size + head_size)
    punctuation = frozenset(range(len(tokens))).difference(proper)
    return Tree([token.word for token in tokens], spans, tokens[0].line, punctuation)
