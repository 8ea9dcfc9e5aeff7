"""Score a snapshot on dialog utterances that it has not seen, as docs/quality.md defines."""

import gzip
import json
import math
import random
import string
from collections import Counter, defaultdict
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from ablstream.export.registry import export_snapshot
from ablstream.grammar.classes.segment import Segmenter
from ablstream.text.sentences import Sentences
from benchmarks.speech import plain_trigrams

MOST_NAMES = 100
FILLERS = ["uh", "um", "hmm", "well", "ok", "please"]


class Utterance(NamedTuple):
    text: str
    intent: str | None
    slots: dict[tuple[int, int], str]


class Corpus(NamedTuple):
    name: str
    stream: list[Utterance]
    new: list[Utterance]

    @classmethod
    def read(cls, data, name, folder="dialog"):
        def utterances(part):
            with gzip.open(data / f"{folder}/{name}.{part}.jsonl.gz") as file:
                for record in map(json.loads, file):
                    # Roles, as in "from.city", cannot be learned without labels.
                    slots = {(i, j): kind.rpartition(".")[2] for i, j, kind in record["slots"]}
                    yield Utterance(record["text"], record.get("intent") or None, slots)

        stream = list(utterances("train"))
        seen = set(texts(stream))
        return cls(name, stream, [each for each in utterances("test") if each.text not in seen])


def texts(utterances):
    return [utterance.text for utterance in utterances]


def numbered(lines):
    return Sentences.from_words(map(str.split, lines))


def intent_accuracy(snapshot, corpus):
    def guesses(utterances):
        parses = snapshot.parser.parse(texts(utterances))
        return [
            (p.intent and p.intent.id, u.intent) for p, u in zip(parses, utterances, strict=True)
        ]

    if corpus.stream[0].intent is None:
        return None
    pairs = Counter(pair for pair in guesses(corpus.stream) if pair[0])
    busiest = dict(Counter(found for found, _ in pairs.elements()).most_common(MOST_NAMES))
    names = {found: meant for (found, meant), _ in pairs.most_common()[::-1] if found in busiest}
    return 100 * fmean(names.get(found) == meant for found, meant in guesses(corpus.new))


def slot_f1(grammar, corpus):
    segmenter, votes = Segmenter(grammar), defaultdict(Counter)
    for label, kind in _phrases(segmenter, corpus.stream):
        votes[label][kind] += 1
    support = Counter()
    for label, kinds in votes.items():
        kind = max(kinds.keys() - {None}, key=lambda kind: (kinds[kind], kind), default=None)
        if kind and kinds[kind] >= kinds.total() / 3:
            support[label, kind] = kinds[kind]
    if not (labelled := sum(len(each.slots) for each in corpus.new)):
        return None
    names = dict(named for named, _ in support.most_common(MOST_NAMES))
    found = [names[c] == kind for c, kind in _phrases(segmenter, corpus.new) if c in names]
    return 200 * sum(found) / (len(found) + labelled)


def _phrases(segmenter, utterances):
    """Each phrase's class, and the kind of slot that has exactly its span, if any."""
    found = segmenter.segment(numbered(texts(utterances)))
    offsets, starts, ends, classes = (column.tolist() for column in found)
    for utterance, (first, last) in zip(utterances, pairwise(offsets), strict=True):
        for row in range(first, last):
            yield classes[row], utterance.slots.get((starts[row], ends[row]))


def acceptance(snapshot, corpus, foreign):
    """The shares accepted of new, noisy, foreign, scrambled and junk utterances."""
    rng = random.Random(0)
    new = [text.split() for text in sorted(set(texts(corpus.new))) if len(set(text.split())) >= 4]

    def noisy(words):
        if rng.random() < 2 / 3:
            filler = rng.choice(FILLERS)
            return rng.choice([[filler, *words], [*words, filler]])
        longest = max(words, key=len)
        lost = rng.randrange(len(longest))
        return [word[:lost] + word[lost + 1 :] if word is longest else word for word in words]

    def scrambled(words):
        shuffled = words
        while shuffled == words:
            shuffled = rng.sample(words, len(words))
        return shuffled

    def junk(words):
        return [words[0], *("".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(3))]

    probes = [new, map(noisy, new), map(str.split, foreign), map(scrambled, new), map(junk, new)]
    parses = (snapshot.parser.parse(map(" ".join, lines)) for lines in probes)
    return [100 * fmean(parse.accepted for parse in some) for some in parses]


def perplexity(snapshot, corpus):
    """The ARPA export's, in per cent of plain trigrams' over the same words."""
    ours = _read_arpa(export_snapshot(snapshot, "arpa").content)

    def known(utterances):
        return [
            [w if (w,) in ours else "<unk>" for w in text.split()] for text in texts(utterances)
        ]

    plain = _read_arpa(plain_trigrams(known(corpus.stream)))
    order, gaps = max(map(len, ours)), []
    for words in known(corpus.new):
        padded = ("<s>", *words, "</s>")
        ngrams = (padded[max(end - order, 0) : end] for end in range(2, len(padded) + 1))
        gaps += [_log(plain, n) - _log(ours, n) for n in ngrams if n[-1] != "<unk>"]
    return 100 * math.pow(10, fmean(gaps))


def _read_arpa(content):
    """Each n-gram's log chance and log back-off."""
    model, length = {}, 0
    for fields in map(str.split, content.decode().splitlines()):
        if fields and fields[0].endswith("-grams:"):
            length += 1
        elif length and len(fields) > length:
            backoff = sum(map(float, fields[length + 1 :]))
            model[tuple(fields[1 : length + 1])] = float(fields[0]), backoff
    return model


def _log(model, ngram):
    if ngram in model or len(ngram) == 1:
        return model.get(ngram, (-7, 0))[0]
    return model.get(ngram[:-1], (0, 0))[1] + _log(model, ngram[1:])
