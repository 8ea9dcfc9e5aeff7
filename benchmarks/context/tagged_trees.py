"""Trees with their tags, which serve only to rewrite them. The scorer never sees a tag."""

from collections.abc import Callable
from typing import NamedTuple

from nltk import Tree as Parsed

from ablstream.abl.tree import Span

# Universal Dependencies' tags, and the Penn Treebank's.
ADPOSITIONS = {"ADP", "IN", "TO"}
DETERMINERS = {"DET", "DT"}
VERBS = {"VERB", "VB", "VBD", "VBG", "VBN", "VBP", "VBZ"}
NOUNS = {"NOUN", "PROPN", "NN", "NNS", "NNP", "NNPS"}
ADJECTIVES = {"ADJ", "ADJP", "JJ"}
MARKERS = {"ADP", "SCONJ", "PART"}
LINKS = {"CCONJ", "CC"}


class Node(NamedTuple):
    tag: str
    word: str = ""
    children: tuple["Node", ...] = ()


Rewrite = Callable[[str, list[Node]], list[Node]]


def read_node(line: str) -> Node:
    def convert(parsed: Parsed) -> Node:
        if isinstance(parsed[0], str):
            return Node(parsed.label(), parsed[0])
        return Node(parsed.label(), "", tuple(map(convert, parsed)))

    return convert(Parsed.fromstring(line))


def flatten(node: Node) -> tuple[list[str], set[Span]]:
    words: list[str] = []
    spans = set()

    def visit(node: Node) -> None:
        start = len(words)
        if node.word:
            words.append(node.word)
        else:
            for child in node.children:
                visit(child)
            spans.add((start, len(words)))

    visit(node)
    return words, spans


def rewrite(node: Node, rules: list[Rewrite]) -> Node:
    if node.word:
        return node
    children = [rewrite(child, rules) for child in node.children]
    for rule in rules:
        children = rule(node.tag, children)
    return Node(node.tag, "", tuple(children))


def deepen(tag: str, children: list[Node]) -> list[Node]:
    """Add to a flat dependency bracket the levels that phrase-structure treebanks have."""
    tags = [child.tag for child in children]
    if len(children) < 3:
        return children
    if tags[0] in MARKERS or tags[0] == "CCONJ":
        return [children[0], _group(tag, children[1:])]
    if tags[-1] in MARKERS and tag == "PP":
        return [_group(tag, children[:-1]), children[-1]]
    verb = next((i for i, t in enumerate(tags) if t in ("AUX", "VERB")), len(tags))
    if verb < len(tags) - 1 and (verb > 0 or tags[0] == "AUX") and children[-1].tag != "AUX":
        return [*children[: max(verb, 1)], _group(tag, children[max(verb, 1) :])]
    noun = max((i for i, t in enumerate(tags) if t in NOUNS), default=0)
    if 0 < noun < len(tags) - 1 and verb == len(tags) and children[-1].children:
        return [Node(tag, "", tuple(children[: noun + 1])), *children[noun + 1 :]]
    return children


def _group(tag: str, children: list[Node]) -> Node:
    return Node(tag, "", tuple(deepen(tag, children)))
