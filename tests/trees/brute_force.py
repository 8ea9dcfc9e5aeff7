"""Random corpora, and their statistics counted the slow way."""

import random
from collections import Counter, defaultdict
from math import log2

from ablstream.text.sentences import Sentences
from ablstream.trees.index import Index


def random_stream(seed):
    rng = random.Random(seed)
    words = "abcdefgh"[: rng.randint(1, 8)]
    pool = [tuple(rng.choices(words, k=rng.randint(1, 11))) for _ in range(rng.randint(1, 40))]
    return rng.choices(pool, [1 / rank for rank in range(1, len(pool) + 1)], k=rng.randint(1, 120))


def index_in_pieces(stream, seed=0):
    rng, index, start = random.Random(seed), Index(), 0
    while start < len(stream):
        end = start + rng.choice([1, 2, 7, 200])
        index.add(Sentences.from_words(stream[start:end]))
        start = end
    return index


class Counts:
    def __init__(self, stream):
        self.repeats = Counter(stream)
        self.following = defaultdict(Counter)
        self.holders = defaultdict(set)
        for sentence in stream:
            padded = ("", *sentence, "")
            for i in range(1, len(padded) - 1):
                for j in range(i + 1, len(padded)):
                    self.following[padded[i:j]][padded[j]] += 1
                    for phrase in (padded[i:j], padded[i - 1 : j], padded[i : j + 1]):
                        self.holders[phrase].add(sentence)

    def entropy(self, phrase):
        counts = self.following[phrase]
        return -sum(n / counts.total() * log2(n / counts.total()) for n in counts.values())

    def is_public(self, phrase):
        holders = self.holders[phrase]
        return len(holders) >= 3 or any(self.repeats[sentence] >= 10 for sentence in holders)
