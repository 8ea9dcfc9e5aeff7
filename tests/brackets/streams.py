"""Small synthetic streams, and the evidence that the real trees give for them."""

from random import Random

from ablstream.text.sentences import Sentences
from ablstream.trees.index import Index

CITIES = ["oslo", "rome", "lima", "cairo", "quito", "hanoi", "perth", "new delhi", "cape town"]
DAYS = ["monday", "tuesday", "friday", "sunday", "saturday"]


def requests(count, seed=0):
    random = Random(seed)
    for _ in range(count):
        parts = [
            random.choice(["show me", "book", "find"]),
            random.choice(["a", "the"]),
            random.choice(["train", "bus", "ferry", "cheap train", "fast ferry"]),
        ]
        extras = [
            f"from {random.choice(CITIES)}",
            f"to {random.choice(CITIES)}",
            f"on {random.choice(DAYS)}",
        ]
        yield " ".join(parts + random.sample(extras, random.randint(1, 3)))


def numbered(lines):
    return Sentences.from_words(line.split() for line in lines)


def evidence_of(lines):
    index = Index()
    index.add(numbered(lines))
    return index.evidence()


def cross(spans):
    return any(a < i < b < j for a, b, *_ in spans for i, j, *_ in spans)
