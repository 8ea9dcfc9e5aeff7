"""Small corpora in the ABL format, for the tests of the paper's methods."""

import io

from ablstream.abl.abl_reader import read_abl
from ablstream.abl.abl_writer import format_abl

PAIR = ["Ze ziet Jan op het leuke feest", "Ze spreekt Jan in het geheim"]


def read(text):
    return [batch for batch, _ in read_abl(io.StringIO(text), [])]


def write(corpus):
    return b"".join(map(format_abl, corpus)).decode()


def rows(corpus):
    """The (start, end, type) of each hypothesis, a list for each sentence."""
    result = []
    for batch in corpus:
        types = iter(batch.types.tolist())
        result += [[(*span, next(types)) for span in spans] for spans in batch.spans()]
    return result


def random_sentences(rng, count=8, longest=7, words="abcdef"):
    return [rng.choices(words, k=rng.randint(1, longest)) for _ in range(rng.randint(1, count))]


def groups(pairs):
    """The sets of things that have the same key, from (thing, key) pairs."""
    found = {}
    for thing, key in pairs:
        found.setdefault(key, set()).add(thing)
    return set(map(frozenset, found.values()))


def connected(links):
    """The sets of things that these lists join, directly or through others."""
    sets = []
    for link in map(set, links):
        sets = [s for s in sets if not s & link] + [link.union(*(s for s in sets if s & link))]
    return set(map(frozenset, sets))
