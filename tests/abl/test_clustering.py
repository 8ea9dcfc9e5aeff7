import random

from ablstream.abl.clustering import merge_types
from tests.abl.reference import connected, read, rows, write


def test_types_that_share_a_span_merge_everywhere():
    corpus = read("a b @@@ (0,2,[0])(0,1,[9,4])\n") + read("c d @@@ (0,1,[9])(1,2,[6])\n")
    assert write(merge_types(corpus)) == "a b @@@ (0,2,[0])(0,1,[4])\nc d @@@ (0,1,[4])(1,2,[6])\n"


def test_against_connected_components():
    rng = random.Random(6)
    for _ in range(60):
        lists = [rng.sample(range(30), rng.randint(1, 3)) for _ in range(rng.randint(1, 15))]
        corpus = [batch for types in lists for batch in read(f"a @@@ (0,1,{types})")]
        smallest = {member: min(group) for group in connected(lists) for member in group}
        assert rows(merge_types(corpus)) == [[(0, 1, smallest[types[0]])] for types in lists]
