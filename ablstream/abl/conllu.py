"""CoNLL-U dependencies, read as one flat bracket for each contiguous subtree."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from ablstream.abl.input_file import LineError
from ablstream.abl.tree import Span, Tree

COLUMNS = 10


class _Token(NamedTuple):
    word: str
    head: int  # counts from 1; 0 is the root
    is_punctuation: bool
    line: int


def read_conllu(lines: Iterable[str]) -> Iterator[Tree]:
    """Multiword tokens count as their parts, and empty nodes are dropped."""
    tokens: list[_Token] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        line = line.strip()
        if not line and tokens:
            yield _tree(tokens)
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


def _tree(tokens: list[_Token]) -> Tree:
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
