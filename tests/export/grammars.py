"""Snapshots to export: built by hand, or learned."""

import random
from collections import Counter, defaultdict

import msgspec

from ablstream.grammar.migration import upgraded
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.sequences.model import SequenceModel
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.tokenizer import Tokenizer


def phrases(*members, slot=True, unknown=0, name=None):
    return PhraseClass(dict.fromkeys(members, 10), bool(unknown), slot, unknown, name)


def wording(*members, name=None):
    return phrases(*members, slot=False, name=name)


def built(classes, uses, tokenizer="unicode"):
    """From templates such as {"x1 x2": 30}, by way of format 1: each is an intent of one rule."""
    states = {label: number for number, label in enumerate(["", *classes])}
    following = defaultdict(Counter)
    for template, count in uses.items():
        labels = template.split()
        for before, after in zip(["", *labels], [*labels, ""], strict=True):
            following[states[before]][after] += count
    arcs, finals = [], []
    for state, counts in following.items():
        for label, count in counts.items():
            if label:
                arcs.append((state, label, states[label], count / counts.total()))
            else:
                finals.append((state, count / counts.total()))
    templates = [
        {"classes": text.split(), "uses": count, "wording": []}
        for text, count in Counter(uses).most_common()
    ]
    old = {"format": 1, "sentences": sum(uses.values()), "classes": msgspec.to_builtins(classes)}
    old |= {"graph": {"start": 0, "arcs": arcs, "finals": finals}, "templates": templates}
    data = upgraded(old)
    grammar, model = msgspec.convert(data, Grammar), SequenceModel.from_dict(data["sequences"])
    return Snapshot(1, Tokenizer(tokenizer), data["sentences"], grammar, None, 1.0, sequences=model)


def long_tailed():
    """Classes, and the uses of one common template and 400 rare ones."""
    rng = random.Random(0)
    classes = {f"x{n}": phrases(*(f"w{n}{end}" for end in "abcde")) for n in range(1, 31)}
    uses = {" ".join(rng.sample(sorted(classes), 4)): 1 for _ in range(400)} | {"x1 x2 x3": 400}
    return classes, uses
