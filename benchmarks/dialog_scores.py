"""Score a grammar on dialog utterances that it has not seen. docs/method.md defines the figures."""

import gzip
import json
import random
from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

from ablstream.abl.treebank import read_treebank
from ablstream.grammar.segment import Segmenter
from ablstream.text.sentences import Sentences

MOST_NAMES = 100
DISORDERS = 5  # of each utterance


class Utterance(NamedTuple):
    words: tuple[str, ...]
    slots: dict[tuple[int, int], str]


class Corpus(NamedTuple):
    name: str
    stream: list[Utterance]
    new: list[Utterance]

    @classmethod
    def without_repeats(cls, name, stream, held_out):
        seen = {utterance.words for utterance in stream}
        return cls(name, stream, [each for each in held_out if each.words not in seen])


def labelled_corpus(data, name):
    def utterances(part):
        with gzip.open(data / f"dialog/{name}.{part}.jsonl.gz") as file:
            for record in map(json.loads, file):
                slots = {(start, end): kind for start, end, kind in record["slots"]}
                yield Utterance(tuple(record["text"].split()), slots)

    return Corpus.without_repeats(name, list(utterances("train")), utterances("test"))


def treebank_corpus(data, name):
    """Without slots. Every tenth sentence is held out."""
    trees = read_treebank(data / f"trees/{name}.mrg.gz")
    utterances = [Utterance(tuple(tree.words), {}) for tree in trees]
    stream = [utterance for number, utterance in enumerate(utterances) if number % 10]
    return Corpus.without_repeats(name, stream, utterances[::10])


def numbered(utterances):
    return Sentences.from_words(utterance.words for utterance in utterances)


def scores(grammar, corpus):
    """Slot F1 (None without labels), covered, fooled and margin, in per cent."""
    segmenter = Segmenter(grammar)
    shares = acceptance(lambda lines: segmenter.accepts(Sentences.from_words(lines)), corpus)
    labelled = any(utterance.slots for utterance in corpus.stream)
    return [_slot_f1(segmenter, corpus) if labelled else None, *shares]


def word_pair_scores(corpus):
    """For the rule that accepts an utterance when every pair of words in it has been seen."""
    seen = {pair for each in corpus.stream for pair in pairwise([None, *each.words, None])}

    def accepts(lines):
        return [all(pair in seen for pair in pairwise([None, *words, None])) for words in lines]

    return [None, *acceptance(accepts, corpus)]


def acceptance(accepts, corpus):
    rng = random.Random(0)
    ordered = sorted({each.words for each in corpus.new if len(set(each.words)) >= 4})
    disordered = [list(words) for words in ordered * DISORDERS]
    for words in disordered:
        at = rng.choice([at for at in range(len(words) - 1) if words[at] != words[at + 1]])
        words[at : at + 2] = words[at + 1], words[at]
    covered, fooled = (100 * sum(accepts(lines)) / len(lines) for lines in (ordered, disordered))
    return covered, fooled, covered - fooled


def _slot_f1(segmenter, corpus):
    votes = defaultdict(Counter)
    for label, kind in _phrases(segmenter, corpus.stream):
        votes[label][kind] += 1
    support = Counter()
    for label, kinds in votes.items():
        kind = max(kinds.keys() - {None}, key=lambda kind: (kinds[kind], kind), default=None)
        if kind and kinds[kind] >= kinds.total() / 3:
            support[label, kind] = kinds[kind]
    names = dict(named for named, _ in support.most_common(MOST_NAMES))
    found = [names[c] == kind for c, kind in _phrases(segmenter, corpus.new) if c in names]
    return 200 * sum(found) / (len(found) + sum(len(each.slots) for each in corpus.new))


def _phrases(segmenter, utterances):
    """Each phrase's class, and the kind of slot that has exactly its span, if any."""
    offsets, starts, ends, classes = (a.tolist() for a in segmenter.segment(numbered(utterances)))
    for utterance, (first, last) in zip(utterances, pairwise(offsets), strict=True):
        for row in range(first, last):
            yield classes[row], utterance.slots.get((starts[row], ends[row]))
