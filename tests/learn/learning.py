"""Learn from lines of text in memory, and look at the result."""

import random
from itertools import product

from ablstream.grammar.classes.segment import Segmenter
from ablstream.learn.edits import Edits
from ablstream.learn.induce import induce_grammar
from ablstream.text.sentences import Sentences
from ablstream.trees.index import Index

NO_EDITS = Edits()
CITIES = ["rome", "oslo", "new york", "lima", "paris", "san francisco", "berlin", "cairo"]
FLIGHTS = ["fly to rome", "fly to oslo", "fly to new york"]


def numbered(lines):
    return Sentences.from_words(line.split() for line in lines)


def learn(lines, memory=None, edits=NO_EDITS):
    index = Index()
    index.add(numbered(lines))
    grammar, memory = induce_grammar(index.evidence(), memory, edits)
    return edits.apply(grammar), memory


def homes(grammar):
    return {phrase: label for label, entry in grammar.classes.items() for phrase in entry.members}


def slots_of(grammar, line):
    return [phrase for phrase, label in phrases_of(grammar, line) if grammar.classes[label].slot]


def phrases_of(grammar, line):
    segmenter, words = Segmenter(grammar), line.split()
    _, *columns = segmenter.segment(numbered([line]))
    return [(" ".join(words[i:j]), f"x{c}") for i, j, c in zip(*columns, strict=True)]


def rare_words(count):
    return ["q" + "".join(letters) for letters in product("abcdefghij", repeat=4)][:count]


def tangled(count, seed=0, prefix="w"):
    """Sentences from a random chain of 600 words, which is enough to fill every class."""
    rng = random.Random(prefix)
    followers = [rng.choices(range(600), k=6) for _ in range(600)]
    rng = random.Random(seed)

    def sentence():
        word = rng.randrange(100)
        for _ in range(rng.randint(4, 9)):
            yield f"{prefix}{word}"
            word = rng.choice(followers[word])

    return [" ".join(sentence()) for _ in range(count)]
