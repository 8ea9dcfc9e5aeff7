"""What rules are learned from: the sample and the taught utterances, with their intents."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, repeat
from typing import NamedTuple, Self

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, grouped, ranges, tally
from ablstream.learn.answer_privacy import Pool
from ablstream.learn.answers import Answer
from ablstream.learn.utterances import Utterances
from ablstream.text.privacy import is_code, vouch
from ablstream.text.sentence_hash import hash_spans
from ablstream.text.sentences import BOUNDARY, HIDDEN, Sentences
from ablstream.text.word_shapes import pattern_of

RARE = 1  # stands for any word that cannot be published. Like the boundary, it is in no phrase


class Spans(NamedTuple):
    starts: Int64s  # positions in the text
    lengths: Int64s
    labels: Int64s

    def take(self, chosen: Records) -> "Spans":
        return Spans(*(column[chosen] for column in self))

    def sorted(self) -> "Spans":
        return self.take(np.argsort(self.starts, kind="stable"))

    @staticmethod
    def join(parts: Iterable["Spans"]) -> "Spans":
        nothing = Spans(*np.zeros((3, 0), np.int64))
        return Spans(*map(np.concatenate, zip(nothing, *parts, strict=True)))


class Common(NamedTuple):
    keys: Int64s  # [group], sorted
    groups: Int64s  # [row], or -1
    rows: Int64s  # [group]: one of its rows
    counts: Float64s  # [group]: its rows
    uses: Int64s  # [group]: the utterances that they stand for


@dataclass(frozen=True, eq=False)
class Corpus:
    """The sample's sentences come first. The answers follow, and stand for no traffic."""

    sample: Utterances
    intent_of: Int32s  # [sentence of the sample]: its own place in the grammar, or -1
    answers: tuple[Answer, ...]
    sentences: Sentences
    numbers: dict[str, int]  # of the words that may be published
    intents: Int64s  # [sentence]: the place in the grammar of the first with its name, or -1
    named: Bools  # [intent, and last -1]: whether it has a name
    traffic: Float64s  # [sentence]
    public: Bools  # [sentence]: whether the whole of it may be published
    public_lengths: Int32s  # [position]: of the longest public phrase that starts there
    patterns: list[str]  # such as AA999, which is all that is known of a private code
    codes: Spans  # labelled by those

    @classmethod
    def gather(
        cls, pool: Pool, intent_of: Int32s, names: Sequence[str | None], blocks: Iterable[str]
    ) -> Self:
        """`names` are the intents'. An utterance that holds a blocked phrase has no intent."""
        firsts: dict[str | int | None, int] = {}
        first_of = [firsts.setdefault(name or n, n) for n, name in enumerate(names)]
        taught = np.array([firsts.get(answer.intent, -1) for answer in pool.answers], np.int64)
        intents = np.append(np.array([*first_of, -1])[intent_of], taught)
        raw, public, lengths = pool.sentences, pool.public, pool.public_lengths
        # Every word that is not public becomes one and the same, so that nothing can depend on it.
        used = np.flatnonzero(np.bincount(raw.text[lengths > 0])).tolist()
        words = ["", HIDDEN, *sorted(raw.words[word] for word in used)]
        numbers = {word: number for number, word in enumerate(words)}
        renumbered = np.zeros(len(raw.words), np.int32)
        renumbered[used] = [numbers[raw.words[word]] for word in used]
        text = np.where(lengths > 0, renumbered[raw.text], raw.text != BOUNDARY)
        blocked = _find_phrases(text, numbers, {0: blocks})
        intents[raw.sentence_of[blocked.starts]] = -1
        text[ranges(blocked.starts, blocked.lengths)] = RARE
        sentences = replace(raw, words=words, text=text)
        traffic = np.append(pool.sample.traffic, np.zeros(len(taught)))
        named, codes = np.array([*map(bool, names), False]), _find_codes(raw, text == RARE)
        given = pool.sample, intent_of, pool.answers
        return cls(*given, sentences, numbers, intents, named, traffic, public, lengths, *codes)

    def common(self, keys: Records, sentences: Records) -> Common:
        """Group equal keys, each seen in a sentence, and keep the groups that may be published."""
        distinct, groups = grouped(keys.view(np.uint64))
        size = len(distinct)
        kept, rows = vouch(self.sentences, sentences, groups, size), np.empty(size, np.int64)
        rows[groups] = np.arange(len(groups))
        rows, counts = rows[kept], tally(groups, None, size)[kept]
        uses = tally(groups, self.traffic[sentences], size)[kept].round().clip(1).astype(np.int64)
        numbers = np.where(kept, np.cumsum(kept) - 1, -1)
        return Common(keys[rows], numbers[groups], rows, counts, uses)

    def holders(self, spans: Spans) -> Int64s:
        """The sentence of each."""
        return self.sentences.sentence_of[spans.starts]

    def hold_codes(self, spans: Spans) -> Bools:
        bounds = np.searchsorted(self.codes.starts, [spans.starts, spans.starts + spans.lengths])
        return bounds[1] > bounds[0]

    def find(self, lists: Mapping[int, Iterable[str]]) -> Spans:
        """Where each list's phrases and patterns stand, labelled by the list."""
        numbers, text = dict(self.numbers), self.sentences.text.copy()
        shapes = np.array([numbers.setdefault(pattern, len(numbers)) for pattern in self.patterns])
        text[self.codes.starts] = shapes[self.codes.labels]
        return _find_phrases(text, numbers, lists)

    def values_of(self, spans: Spans) -> defaultdict[int, dict[str, int]]:
        """For each label, the values that may be published as its own, commonest first."""
        words, text = self.sentences.words, self.sentences.text
        rares = np.append(0, np.cumsum(text == RARE))
        public = self.public_lengths[spans.starts] >= spans.lengths
        spans = spans.take(public & (rares[spans.starts + spans.lengths] == rares[spans.starts]))
        hashes = hash_spans(text, spans.starts, spans.lengths)
        found = self.common(hashes + spans.labels, self.holders(spans))
        starts, lengths, labels = spans.take(found.rows)
        rows = (-found.uses).tolist(), spell(words, text, starts, lengths), labels.tolist()
        lists: defaultdict[int, dict[str, int]] = defaultdict(dict)
        for uses, phrase, label in sorted(zip(*rows, strict=True)):
            lists[label][phrase] = -uses
        return lists

    def patterns_of(self, spans: Spans) -> defaultdict[int, tuple[str, ...]]:
        """For each label, the public patterns of its values that are one code."""
        spans, size = spans.take((spans.lengths == 1) & self.hold_codes(spans)), len(self.patterns)
        shapes = self.codes.labels[np.searchsorted(self.codes.starts, spans.starts)]
        patterns = defaultdict[int, tuple[str, ...]](tuple)
        for key in self.common(spans.labels * size + shapes, self.holders(spans)).keys.tolist():
            patterns[key // size] += (self.patterns[key % size],)
        return patterns


def spell(words: Sequence[str], text: Int32s, starts: Int64s, lengths: Int64s) -> list[str]:
    """Each run of the text, as its words joined by spaces."""
    said = list(map(words.__getitem__, text[ranges(starts, lengths)].tolist()))
    return [" ".join(said[start:end]) for start, end in pairwise([0, *lengths.cumsum().tolist()])]


def _find_codes(raw: Sentences, private: Bools) -> tuple[list[str], Spans]:
    used = np.flatnonzero(np.bincount(raw.text[private])).tolist()
    codes = {n: pattern_of(raw.words[n]) for n in used if is_code(raw.words[n])}
    labels = np.full(len(raw.words), -1)
    patterns, labels[list(codes)] = np.unique([*codes.values()], return_inverse=True)
    places = np.flatnonzero(private & (labels[raw.text] >= 0))
    return patterns.tolist(), Spans(places, np.ones_like(places), labels[raw.text[places]])


def _find_phrases(
    text: Int32s, numbers: Mapping[str, int], lists: Mapping[int, Iterable[str]]
) -> Spans:
    """Where each list's phrases stand in the text, labelled by the list."""
    listed = [list(phrases) for phrases in lists.values()]
    labels = np.repeat(np.array(list(lists), np.int64), list(map(len, listed)))
    if not (phrases := list(chain.from_iterable(listed))):
        return Spans.join([])
    lengths = np.fromiter(map(str.count, phrases, repeat(" ")), np.int64) + 1
    flat = np.fromiter(map(numbers.get, " ".join(phrases).split(" "), repeat(-1)), np.int32)
    firsts = np.cumsum(lengths) - lengths
    hashes = hash_spans(flat, firsts, lengths)
    order = np.argsort(hashes, kind="stable")
    hashes, labels, found = hashes[order], labels[order], []
    alike = np.append(np.searchsorted(hashes, hashes, "right") - np.arange(len(hashes)), 0)
    places = np.flatnonzero(np.isin(text, flat[firsts], kind="table"))
    for length in np.unique(lengths).tolist():
        starts, own = places[places + length <= len(text)], firsts[lengths == length]
        for end in {0, length - 1}:
            starts = starts[np.isin(text[starts + end], flat[own + end], kind="table")]
        said = hash_spans(text, starts, np.full(len(starts), length))
        low = np.searchsorted(hashes, said)
        hits = alike[low] * (hashes.take(low, mode="clip") == said)
        starts = np.repeat(starts, hits)
        found.append(Spans(starts, np.full(len(starts), length), labels[ranges(low, hits)]))
    return Spans.join(found)
