"""Utterances as the tokens that are aligned: words, and one token for each value of a slot."""

import re
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, grouped, ranges, tally
from ablstream.grammar.classes.segmentation import Segmentation
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.rules.rule import ANY_WORDS, Slot, write_choice
from ablstream.grammar.slots.tagger import Tagger
from ablstream.learn.rules import tuning
from ablstream.learn.rules.corpus import Corpus, Spans, spell
from ablstream.learn.threads import together
from ablstream.text.sentence_hash import hash_spans


@dataclass(frozen=True, eq=False)
class Tokens:
    """The corpus's words keep their numbers. Classes, other slots and any words follow."""

    corpus: Corpus
    text: Int32s  # after the last sentence stands the token for any words
    sentence_of: Int64s  # [position]
    starts: Int64s  # [sentence]
    keys: list[str]  # [label]: a slot's token is its label plus the number of words
    lists: list[PhraseClass]  # [label]
    spans: Spans  # of the slots in the corpus

    @classmethod
    def read(cls, corpus: Corpus, grammar: Grammar, tagger: Tagger | None) -> Self:
        lists = list(grammar.classes.values())
        given = {name for answer in corpus.answers for *_, name in answer.slots or ()}
        names = sorted(given.union(tagger.names if tagger else ()))
        labels = {name: label for label, name in enumerate(names, len(lists))}
        codes = corpus.codes._replace(labels=corpus.codes.labels + len(lists) + len(names))
        classed, taught = together(
            partial(_class_spans, corpus, grammar), partial(_taught_spans, corpus, tagger, labels)
        )
        spans = _without_overlaps(codes, classed, taught)
        keys = [*grammar.classes, *_keys(names + corpus.patterns), ANY_WORDS.key]
        own = spans.take(spans.labels >= len(lists))
        values, patterns = corpus.values_of(own), corpus.patterns_of(own)
        uses = tally(own.labels, corpus.traffic[corpus.holders(own)], len(keys))
        for label, name in enumerate([*names, *[None] * len(corpus.patterns)], len(lists)):
            unknown = max(round(uses[label]) - sum(values[label].values()), 0)
            is_open = bool(name and (unknown > tuning.OFTEN * uses[label] or not values[label]))
            lists.append(PhraseClass(values[label], is_open, True, unknown, name, patterns[label]))
        lists.append(PhraseClass({}, True, True))

        text, kept = corpus.sentences.text.copy(), np.ones(len(corpus.sentences.text), bool)
        text[spans.starts] = spans.labels + len(corpus.numbers)
        kept[ranges(spans.starts + 1, spans.lengths - 1)] = False
        text = np.append(text[kept], np.int32(len(corpus.numbers) + len(keys) - 1))
        starts = np.append(0, np.flatnonzero(text == 0) + 1)
        return cls(corpus, text, corpus.sentences.sentence_of[kept], starts, keys, lists, spans)

    @cached_property
    def is_open(self) -> Bools:
        """[token]: whether it can stand for any words."""
        return np.array([False] * len(self.corpus.numbers) + [entry.open for entry in self.lists])

    def rarity(self, starts: Int64s, lengths: Int64s) -> Float64s:
        """How much each run says of an utterance. A slot says as little as the commonest word."""
        rarity = np.log1p(len(self.starts) / tally(self.text, None, len(self.is_open)).clip(1))
        rarity[len(self.corpus.numbers) :] = rarity.min()
        runs = np.repeat(np.arange(len(starts)), lengths)
        return tally(runs, rarity[self.text[ranges(starts, lengths)]], len(starts)).round(6)

    def choices(self, starts: Int64s, lengths: Int64s) -> list[str]:
        return spell(self._written, self.text, starts, lengths)

    @cached_property
    def _written(self) -> list[str]:
        words = [w if w.isalnum() else w and write_choice([w]) for w in self.corpus.sentences.words]
        return words + [write_choice([Slot(key)]) for key in self.keys]


def _spans_of(firsts: Int64s, found: Segmentation, labels: Int64s) -> Spans:
    """`firsts` are the positions at which its sentences start."""
    bases = np.repeat(firsts, np.diff(found.offsets))
    lengths = (found.ends - found.starts).astype(np.int64)
    return Spans(bases + found.starts, lengths, labels[found.classes])


def _keys(names: list[str]) -> list[str]:
    """Without spaces, and unlike an id or each other."""
    keys: dict[str, None] = {}
    for name in names:
        key = re.sub(r"\s", "_", name)
        while key in keys or re.fullmatch(rf"[ix]\d+|{ANY_WORDS.key}", key):
            key += "_"
        keys[key] = None
    return list(keys)


def _taught_spans(corpus: Corpus, tagger: Tagger | None, labels: dict[str, int]) -> Spans:
    answers, bases = corpus.answers, corpus.sentences.starts[len(corpus.sample) : -1].tolist()
    rows = [
        (base + start, end - start, labels[name])
        for base, answer in zip(bases, answers, strict=True)
        for start, end, name in answer.slots or ()
    ]
    given = Spans(*np.array(rows, np.int64).reshape(-1, 3).T)
    if tagger is None:
        return given
    # Slots that were taught only within intents are not known to fit any other topic.
    anywhere = not all(answer.intent for answer in answers if answer.slots)
    chosen = np.flatnonzero(corpus.named[corpus.intents[: len(corpus.sample)]] | anywhere)
    numbers = np.array([labels[name] for name in tagger.names], np.int64)
    found = _spans_of(corpus.sentences.starts[chosen], _tag(corpus, tagger, chosen), numbers)
    # To the tagger a code is one more unknown word, which it may take for a city.
    values = ("".join(a.words[start:end]) for a in answers for start, end, _ in a.slots or ())
    has_digit = np.array([any(map(str.isdecimal, value)) for value in values], bool)
    numeric = np.isin(found.labels, given.labels[has_digit])
    return Spans.join([found.take(numeric | ~corpus.hold_codes(found)), given])


def _tag(corpus: Corpus, tagger: Tagger, chosen: Int64s) -> Segmentation:
    sample, (offsets, *columns) = corpus.sample, corpus.sample.phrases
    sizes = np.diff(offsets)[chosen]
    rows = ranges(offsets[chosen], sizes)
    phrases = Segmentation(np.append(0, sizes.cumsum()), *(column[rows] for column in columns))
    sentences, intents = sample.sentences.take(chosen), corpus.intent_of[chosen]
    return tagger.tag(sentences, phrases, intents, sample.public_words)


def _class_spans(corpus: Corpus, grammar: Grammar) -> Spans:
    """Those of slots whose value varies within the intent, and then those of named classes."""
    classes, cut = list(grammar.classes.values()), corpus.sample.phrases
    numbers = np.array([int(label[1:]) for label in grammar.classes], np.int64)
    index = np.full(max(numbers.max(initial=0), cut.classes.max(initial=0)) + 1, -1)
    index[numbers] = np.arange(len(numbers))
    is_named = np.array([*(c.name is not None for c in classes), False])
    is_slot = np.array([*(c.slot and bool(c.members or c.patterns) for c in classes), False])
    found = _spans_of(corpus.sample.sentences.starts[:-1], cut, index)
    found = found.take((is_slot | is_named)[found.labels])
    # The segmenter may read a code into any class, and with the words around it.
    patterns = {n: c.patterns for n, c in enumerate(classes) if c.patterns}
    bounds = len(corpus.sentences.text), corpus.sentences.lengths.max(initial=0) + 1, len(classes)
    key = partial(np.ravel_multi_index, dims=bounds)
    found = found.take(~corpus.hold_codes(found) | np.isin(key(found), key(corpus.find(patterns))))
    public = corpus.public_lengths[found.starts] >= found.lengths

    intents = corpus.intents[corpus.holders(found)]
    pairs = grouped((intents + 1) * len(classes) + found.labels)[1]

    def have_one(lengths: Int64s, share: float) -> Bools:
        """Whether so many of the intent's values of the class have the same first words."""
        hashes = hash_spans(corpus.sentences.text, found.starts, lengths) + pairs
        values = grouped(hashes.view(np.uint64))[1]
        usual = np.bincount(values)[values] >= share * np.bincount(pairs)[pairs]
        return tally(pairs, public & usual, 0)[pairs] > 0

    # A class such as "play some jazz, play some rock" holds wording, which alignment parts.
    first_words = found.lengths.clip(max=1)
    is_wording = have_one(found.lengths, 0.5) | have_one(first_words, 1 - tuning.OFTEN)
    found = found.take(np.where(is_named[found.labels], ~public, ~is_wording))

    # Edits move members after the sample was cut into phrases, so these are looked up afresh.
    members = corpus.find({n: c.members for n, c in enumerate(classes) if c.name})
    settled = [False] * len(corpus.sample) + [a.slots is not None for a in corpus.answers]
    return Spans.join([found, members.take(~np.array(settled, bool)[corpus.holders(members)])])


def _without_overlaps(*kinds: Spans) -> Spans:
    """The later kind wins, then the longer span, then the later."""
    spans = Spans.join(kind.take(np.argsort(kind.lengths, kind="stable")) for kind in kinds)
    ranks = np.repeat(np.arange(len(spans.starts)), spans.lengths)
    covered = ranges(spans.starts, spans.lengths)
    best = np.zeros(covered.max(initial=0) + 1, np.int64)
    np.maximum.at(best, covered, ranks)
    return spans.take(tally(ranks, best[covered] != ranks, len(spans.starts)) == 0).sorted()
