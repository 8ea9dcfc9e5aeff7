"""Where the top level of the tree of topics is cut."""

import numpy as np

from ablstream.grammar.intents.topics import grow_tree


def in_pairs(size):
    """Links within each two intents, and next to none between the pairs."""
    return np.kron(np.eye(size // 2), np.ones((2, 2))) + 0.001


def test_linked_intents_share_a_topic():
    assert grow_tree([None] * 6, in_pairs(6)).top == 3
    assert grow_tree(["a", None, "b", None, "c", None], in_pairs(6)).top == 3


def test_names_share_one_only_if_there_are_many():
    assert grow_tree(list("abcdef"), in_pairs(6)).top == 6
    assert grow_tree([f"name{n}" for n in range(40)], in_pairs(40)).top == 20
