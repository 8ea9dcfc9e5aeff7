"""Utterances as the tokens that are aligned: words, and one token for each value of a slot."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, ranges, tally
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.rule import ANY_WORDS, Slot, write_choice
from ablstream.learn.answers import Answer
from ablstream.learn.rules.codes import Codes, has_digit
from ablstream.learn.rules.corpus import RARE, Corpus, Spans, hash_spans

_FIXED = 0.5  # where one member has this share of a class's uses in an intent, it is wording
_OPEN = 0.25  # a taught slot is open if this share of its values cannot be listed

Tagged = tuple[Segmentation, Sequence[str]]  # the tagger's slots in the sample, and their names


@dataclass(frozen=True, eq=False)
class Tokens:
    """Token t is the corpus's word t, or else the slot `slots[t - words]`."""

    corpus: Corpus
    text: Int32s  # after the last sentence stands the token for any words
    sentence_of: Int64s  # [position]
    starts: Int64s  # [sentence]
    items: list[str | Slot]  # [token]
    words: int
    lists: dict[int, PhraseClass]  # the values of each slot, by token
    values: Spans  # wherever a listed value or a pattern of a slot in use stands, by position
    spans: Spans  # of the slots in the corpus, labelled by token
    public: Int32s  # the corpus's words, with RARE for those that are blocked or private
    hidden: Bools  # [sentence]: whether it holds a blocked phrase
    slots: dict[str, PhraseClass]  # those that were taught, and those of codes
    samples: defaultdict[int, dict[str, list[str]]]  # a topic's commonest values of each class

    @classmethod
    def read(
        cls,
        corpus: Corpus,
        grammar: Grammar,
        phrases: Spans,
        tagged: Tagged | None,
        answers: Sequence[Answer],
        blocks: Iterable[str],
    ) -> Self:
        """`phrases` are the sample's, labelled by the numbers in their classes' ids."""
        words, text = len(corpus.numbers), corpus.sentences.text.copy()
        codes, topics = Codes(corpus), corpus.topics
        blocked = corpus.occurrences({0: blocks})
        text[ranges(blocked.starts, blocked.lengths)] = RARE
        names = sorted(
            {name for a in answers for *_, name in a.slots or ()}.union(tagged[1] if tagged else ())
        )
        first_taught, classes = len(grammar.classes), list(grammar.classes.values())
        taught = _taught_spans(corpus, codes, tagged, answers, names).shifted(first_taught)
        named, other = (
            codes.without_strays(found, classes)
            for found in _class_spans(corpus, grammar, phrases, answers)
        )
        spans = _without_overlaps(taught, named, other)
        loose, shapes = codes.outside(spans)
        spans = Spans.join([spans, loose.shifted(first_taught + len(names))]).sorted()
        keys = [*grammar.classes, *_keys(names + shapes), ANY_WORDS.key]

        rares = np.append(0, np.cumsum(text == RARE))
        listable = corpus.public_lengths[spans.starts] >= spans.lengths
        listable &= rares[spans.starts + spans.lengths] == rares[spans.starts]
        values = spans.take(listable)
        lists = _value_lists(corpus, values.take(values.labels >= first_taught))
        patterns = codes.patterns(spans)
        uses = tally(spans.labels, corpus.traffic[corpus.sentence_of[spans.starts]], len(keys))
        slots = {}
        for label, name in enumerate([*names, *[None] * len(shapes)], first_taught):
            unknown = max(round(uses[label]) - sum(lists[label].values()), 0)
            is_open = bool(name and (unknown > _OPEN * uses[label] or not lists[label]))
            entry = PhraseClass(lists[label], is_open, True, unknown, name, tuple(patterns[label]))
            slots[keys[label]] = entry
        by_topic = values.labels + topics[corpus.sentence_of[values.starts]] * len(keys)
        unnamed = values.labels < first_taught
        said = _value_lists(corpus, values._replace(labels=by_topic).take(unnamed))
        samples: defaultdict[int, dict[str, list[str]]] = defaultdict(dict)
        for label, found in said.items():
            topic, key = label // len(keys), keys[label % len(keys)]
            samples[topic][key] = list(found)

        kept = np.ones(len(text), bool)
        kept[ranges(spans.starts + 1, spans.lengths - 1)] = False
        public = text.copy()
        text[spans.starts] = spans.labels + words
        hidden = np.zeros(len(topics), bool)
        hidden[corpus.sentence_of[blocked.starts]] = True
        entries = dict(enumerate([*classes, *slots.values()], words))
        used = {token: entries[token] for token in np.unique(spans.labels + words).tolist()}
        members = corpus.occurrences({token: entry.members for token, entry in used.items()})
        return cls(
            corpus,
            np.append(text[kept], np.int32(words + len(keys) - 1)),
            corpus.sentence_of[kept],
            np.append(0, np.flatnonzero(text[kept] == 0) + 1),
            [*corpus.sentences.words, *map(Slot, keys)],
            words,
            entries,
            Spans.join([members, codes.fitting(used)]).sorted(),
            spans.shifted(words),
            public,
            hidden,
            slots,
            samples,
        )

    @cached_property
    def is_open(self) -> Bools:
        """[token]: whether it can stand for any words."""
        return np.array([False] * self.words + [c.open for c in self.lists.values()] + [True])

    def choice(self, start: int, length: int) -> str:
        return " ".join(map(self._written.__getitem__, self.text[start : start + length].tolist()))

    @cached_property
    def _written(self) -> list[str]:
        return [
            i if isinstance(i, str) and i.isalnum() else i and write_choice([i]) for i in self.items
        ]


def spans_of(corpus: Corpus, found: Segmentation) -> Spans:
    bases = np.repeat(corpus.sample.starts[:-1], np.diff(found.offsets))
    lengths = (found.ends - found.starts).astype(np.int64)
    return Spans(bases + found.starts, lengths, found.classes.astype(np.int64))


def _keys(names: list[str]) -> list[str]:
    """Without spaces, and unlike an id or each other."""
    keys: list[str] = []
    for name in names:
        key = re.sub(r"\s", "_", name)
        while key in keys or re.fullmatch(rf"[ix]\d+|{ANY_WORDS.key}", key):
            key += "_"
        keys.append(key)
    return keys


def _taught_spans(
    corpus: Corpus, codes: Codes, tagged: Tagged | None, answers: Sequence[Answer], names: list[str]
) -> Spans:
    bases = corpus.sentences.starts[len(corpus.sample) : -1].tolist()
    rows = [
        (base + start, end - start, names.index(name))
        for base, answer in zip(bases, answers, strict=True)
        for start, end, name in answer.slots or ()
    ]
    given = Spans(*np.array(rows, np.int64).reshape(-1, 3).T)
    if tagged is None:
        return given
    found = spans_of(corpus, tagged[0])
    labels = np.array([names.index(name) for name in tagged[1]], np.int64)
    found = found._replace(labels=labels[found.labels])
    # To the tagger a code is one more unknown word, which it may take for a city.
    values = (" ".join(a.words[start:end]) for a in answers for start, end, _ in a.slots or ())
    numeric = given.labels[np.fromiter(map(has_digit, values), bool)]
    return Spans.join([found.take(~codes.held_by(found) | np.isin(found.labels, numeric)), given])


def _class_spans(
    corpus: Corpus, grammar: Grammar, phrases: Spans, answers: Sequence[Answer]
) -> tuple[Spans, Spans]:
    """Those of named classes, and those of other slots whose value varies within the intent."""
    classes = list(grammar.classes.values())
    numbers = np.array([int(label[1:]) for label in grammar.classes], np.int64)
    index = np.full(max(numbers.max(initial=0), phrases.labels.max(initial=0)) + 1, -1)
    index[numbers] = np.arange(len(numbers))
    phrases = phrases._replace(labels=index[phrases.labels])
    is_named = np.array([*(c.name is not None for c in classes), False])
    is_slot = (
        np.array([*(c.slot and bool(c.members or c.patterns) for c in classes), False]) & ~is_named
    )

    # Edits move members after the sample was cut into phrases, so these are looked up afresh.
    members = corpus.occurrences({n: c.members for n, c in enumerate(classes) if c.name})
    settled = np.array([False] * len(corpus.sample) + [a.slots is not None for a in answers], bool)
    members = members.take(~settled[corpus.sentence_of[members.starts]])
    guessed = phrases.take(is_named[phrases.labels])
    guessed = guessed.take(corpus.public_lengths[guessed.starts] < guessed.lengths)

    slots = phrases.take(is_slot[phrases.labels])
    pairs = corpus.topics[corpus.sentence_of[slots.starts]] * len(classes) + slots.labels
    pairs = np.unique(pairs, return_inverse=True)[1]
    hashes = hash_spans(corpus.sentences.text, slots.starts, slots.lengths)
    values = np.unique(hashes + pairs.astype(np.uint64), return_inverse=True)[1]
    repeats = np.bincount(values)[values] * (corpus.public_lengths[slots.starts] >= slots.lengths)
    most = np.zeros(len(pairs), np.int64)
    np.maximum.at(most, pairs, repeats)
    varied = most[pairs] < _FIXED * np.bincount(pairs)[pairs]
    return Spans.join([guessed, members]), slots.take(varied)


def _without_overlaps(taught: Spans, named: Spans, other: Spans) -> Spans:
    """A taught slot wins, then the longer span, then a named class."""
    spans = Spans.join([other, named, taught])
    is_taught = np.arange(len(spans.starts)) >= len(other.starts) + len(named.starts)
    spans = spans.take(np.lexsort((spans.lengths, is_taught)))
    ranks = np.repeat(np.arange(len(spans.starts)), spans.lengths)
    covered = ranges(spans.starts, spans.lengths)
    best = np.zeros(covered.max(initial=0) + 1, np.int64)
    np.maximum.at(best, covered, ranks)
    return spans.take(tally(ranks, best[covered] != ranks, len(spans.starts)) == 0).sorted()


def _value_lists(corpus: Corpus, values: Spans) -> defaultdict[int, dict[str, int]]:
    """For each label, the values that may be published as its own, commonest first."""
    hashes = hash_spans(corpus.sentences.text, values.starts, values.lengths)
    found = corpus.common(hashes + values.labels.view(np.uint64), corpus.sentence_of[values.starts])
    starts, lengths, labels = (column.tolist() for column in values.take(found.rows))
    phrases = map(corpus.phrase, starts, lengths)
    lists: defaultdict[int, dict[str, int]] = defaultdict(dict)
    for uses, phrase, label in sorted(zip((-found.uses).tolist(), phrases, labels, strict=True)):
        lists[label][phrase] = -uses
    return lists
