"""A file of brackets to be scored: any treebank format, the ABL format or `parse`'s JSON lines."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import orjson

from ablstream.abl.abl_reader import read_abl, words_part
from ablstream.abl.abl_writer import SEPARATOR
from ablstream.abl.input_file import reading
from ablstream.abl.tree import Span, Tree
from ablstream.abl.treebank import first_sentence, trees_in
from ablstream.errors import InputError, LineError
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer

_SHOWN_WORDS = 4


def read_parses(path: str | Path, treebank: Sequence[Tree]) -> Iterator[set[Span]]:
    """The spans for each tree that has words besides punctuation, counted without punctuation.

    `treebank` still has its punctuation; each sentence of the file may have it or not.
    """
    with reading(path) as file:
        parses = _parses_in(list(file))
        parse = next(parses, None)
        for tree in treebank:
            bare = tree.without(tree.punctuation)
            if parse and _same_words(parse, tree):
                parse = parse.without(tree.punctuation)
            elif not bare.words:
                continue
            elif not parse:
                raise InputError(f"{path} ends before the tree on line {tree.line} of the treebank")
            elif not _same_words(parse, bare):
                raise LineError(parse.line, _difference(parse, tree, bare))
            if bare.words:
                yield parse.spans
            parse = next(parses, None)
        if parse:
            raise LineError(parse.line, "the treebank has no tree left for this sentence")


def _parses_in(lines: list[str]) -> Iterator[Tree]:
    first = first_sentence(lines)
    if first.endswith(SEPARATOR) or words_part(first) != first:
        for batch, numbers in read_abl(lines, []):
            yield from map(Tree, batch.sentences, map(set, batch.spans()), numbers)
    else:
        yield from _read_json(lines) if first.startswith("{") else trees_in(lines)


def _read_json(lines: Iterable[str]) -> Iterator[Tree]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            analysis = orjson.loads(line)
            words = analysis["tokens"]
            spans = {(start, end) for start, end, *_ in analysis["brackets"]}
        except (ValueError, TypeError, KeyError):
            raise LineError(number, 'expected a JSON object with "tokens" and "brackets"') from None
        if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
            raise LineError(number, '"tokens" is not a list of strings')
        for start, end in spans:
            if not (type(start) is type(end) is int and 0 <= start <= end <= len(words)):
                raise LineError(number, f"a bracket is not a span of these {len(words)} tokens")
        if words:
            yield Tree(words, spans, number)


def _same_words(parse: Tree, tree: Tree) -> bool:
    return len(parse.words) == len(tree.words) and all(map(_same_word, parse.words, tree.words))


def _same_word(parsed: str, written: str) -> bool:
    """`parse` folds case, masks personal details and may trim punctuation."""
    return parsed == written or parsed in PLACEHOLDERS or _core(parsed) == _core(written)


@lru_cache(1 << 16)
def _core(word: str) -> tuple[str, ...]:
    word = word.lower().replace("-lrb-", "(").replace("-rrb-", ")")
    words = Tokenizer(mask=False).split(word) or Tokenizer("whitespace", mask=False).split(word)
    return tuple(words)


def _difference(parse: Tree, *versions: Tree) -> str:
    """Names the first word that differs, in the version of the tree that agrees for longest."""
    same, tree = max(
        (([*map(_same_word, parse.words, v.words), False].index(False), v) for v in versions),
        key=lambda pair: pair[0],
    )
    found, wanted = (
        repr(" ".join(words[same : same + _SHOWN_WORDS])[:80]) if words[same:] else "no more words"
        for words in (parse.words, tree.words)
    )
    return (
        f"from word {same + 1} it has {found}, but the tree on line {tree.line} of the treebank "
        f"has {wanted} (`evaluate --words` prints the words to parse; "
        "`learn --tokenizer whitespace` leaves them whole)"
    )
