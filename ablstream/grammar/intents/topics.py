"""The tree of topics: growing it over the intents, and cutting it into any number of groups."""

from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ablstream.arrays import Float32s, Float64s
from ablstream.errors import InputError
from ablstream.grammar.intents.linkage import CHANCE, agglomerate
from ablstream.grammar.model import Grammar

_SCREENFUL = 10  # topics


class Tree(NamedTuple):
    nodes: list[list[int]]  # their intents' places, in the order of `Grammar.topics`
    top: int  # how many topics the top level has


def grow_tree(names: list[str | None], links: Float64s) -> Tree:
    """From each intent's name, and the links between them. Intents that share a name are one leaf.

    The top level is where no two topics have more links than chance would give. Names that a
    person told apart are joined there only if they would not fit on a screen.
    """
    leaves: dict[str | int, list[int]] = {}
    for place, name in enumerate(names):
        leaves.setdefault(name or place, []).append(place)
    groups = dict(enumerate(leaves.values()))
    members = members_of(list(groups.values()), len(names))
    links = members @ links @ members.T
    idle = ~links.any(axis=1)
    links += 1e-9 * np.outer(idle, idle)  # names with no traffic make one topic
    nodes, top = list[list[int]](), 1
    for merge in agglomerate(links, np.zeros_like(links)):
        nodes += groups.pop(merge.joining), groups[merge.staying]
        groups[merge.staying] = sorted(nodes[-1] + nodes[-2])
        joins_names = all(any(names[place] for place in node) for node in nodes[-2:])
        if merge.lift < CHANCE or (joins_names and len(groups) < _SCREENFUL):
            top = max(top, len(groups) + 1)
    return Tree([*groups.values(), *reversed(nodes)], top)


def members_of(nodes: list[list[int]], size: int) -> Float32s:
    """[node, intent]: 1 or 0."""
    members = np.zeros((len(nodes), size), np.float32)
    for node, places in enumerate(nodes):
        members[node, places] = 1
    return members


def cut_tree(grammar: Grammar, count: int | None = None) -> list[dict[str, Any]]:
    """The top level, or `count` topics if there are so many intents. The commonest comes first."""
    if count is not None and count < 1:
        raise InputError("The count of topics must be at least 1.")
    splits = min(count or grammar.top_level, len(grammar.topics))
    above = islice(grammar.topics.items(), max(2 * splits - 1, 0))
    owners = {intent: label for label, topic in above for intent in topic.intents}
    labels = sorted(set(owners.values()), key=lambda label: int(label[1:]))
    return sorted((describe_topic(grammar, label) for label in labels), key=lambda t: -t["share"])


def describe_topic(grammar: Grammar, label: str) -> dict[str, Any]:
    """It has a `name` if all of its intents have the same one."""
    topic = grammar.topics[label]
    intents = [grammar.intents[intent] for intent in topic.intents]
    names = {intent.name for intent in intents}
    return {
        "id": label,
        "title": topic.title,
        "name": names.pop() if len(names) == 1 else None,
        "share": round(sum(intent.share for intent in intents), 6),
        "intents": list(topic.intents),
    }


def numbering_order(tree: Tree, uses: list[int]) -> list[int]:
    """The nodes, with the top level first and by traffic, so that it gets the short ids."""
    above = enumerate(tree.nodes[: 2 * tree.top - 1])
    top = set({place: node for node, places in above for place in places}.values())
    traffic = {node: sum(uses[place] for place in tree.nodes[node]) for node in top}
    return sorted(range(len(tree.nodes)), key=lambda node: -traffic.get(node, -1))
