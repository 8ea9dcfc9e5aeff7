"""Penn Treebank brackets: `(S (NP (DT the) (NN cat)) (VBD sat) (. .))`, on one line or many."""

import re
from collections.abc import Iterable, Iterator

from ablstream.abl.input_file import LineError
from ablstream.abl.tree import PUNCTUATION_TAGS, Span, Tree

TRACE_TAG = "-NONE-"
COMMENT_MARKS = ("#", "*x*", "%%", ";")
# An opening bracket with its label, a closing bracket, or a word.
_TOKEN = re.compile(r"(\()\s*([^\s()]*)|(\))|([^\s()]+)")


def read_penn(lines: Iterable[str]) -> Iterator[Tree]:
    """Traces are dropped, with the brackets that hold nothing else."""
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
