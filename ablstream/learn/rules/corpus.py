"""What rules are learned from: the sample and the taught utterances, with their intents."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple, Self, TypeVar

import numpy as np

from ablstream.arrays import (
    Bools,
    Float64s,
    Hashes,
    Int32s,
    Int64s,
    Records,
    grouped,
    ranges,
    tally,
)
from ablstream.learn.answer_privacy import pool_answers
from ablstream.learn.answers import Answer
from ablstream.learn.utterances import Utterances
from ablstream.text.privacy import vouch
from ablstream.text.sentences import BOUNDARY, Sentences

RARE = 1  # stands for any word that cannot be published. Like the boundary, it is in no phrase
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

T = TypeVar("T")


class Spans(NamedTuple):
    starts: Int64s  # positions in the text
    lengths: Int64s
    labels: Int64s

    def take(self, chosen: Records) -> "Spans":
        return Spans(*(column[chosen] for column in self))

    def sorted(self) -> "Spans":
        return self.take(np.argsort(self.starts, kind="stable"))

    def shifted(self, labels: int) -> "Spans":
        return self._replace(labels=self.labels + labels)

    @staticmethod
    def join(parts: Iterable["Spans"]) -> "Spans":
        nothing = Spans(*np.zeros((3, 0), np.int64))
        return Spans(*map(np.concatenate, zip(nothing, *parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Corpus:
    """The sample's sentences come first. The answers follow, and stand for no traffic."""

    sample: Sentences
    raw: Sentences  # `sentences` with their private words, of which only digits may be read
    sentences: Sentences
    numbers: dict[str, int]  # of the words that may be published
    intents: Int64s  # [sentence]: its intent's place in the grammar, or -1
    topic_of: Int64s  # [intent]: the first of those that share its name. The last item is -1
    traffic: Float64s  # [sentence]
    public: Bools  # [sentence]: whether the whole of it may be published
    public_lengths: Int32s  # [position]: of the longest public phrase that starts there

    @classmethod
    def gather(
        cls,
        utterances: Utterances,
        intent_of: Int32s,
        names: Sequence[str | None],
        answers: Sequence[Answer],
    ) -> Self:
        """`names` are the intents'."""
        firsts: dict[str | int | None, int] = {}
        topic_of = [firsts.setdefault(name or n, n) for n, name in enumerate(names)]
        raw, public, lengths = pool_answers(answers, utterances)
        # Every word that is not public becomes one and the same, so that nothing can depend on it.
        used = np.flatnonzero(np.bincount(raw.text[lengths > 0])).tolist()
        words = ["", " ", *sorted(raw.words[word] for word in used)]
        numbers = {word: number for number, word in enumerate(words)}
        renumbered = np.zeros(len(raw.words), np.int32)
        renumbered[used] = [numbers[raw.words[word]] for word in used]
        text = np.where(lengths > 0, renumbered[raw.text], RARE * (raw.text != BOUNDARY))
        return cls(
            utterances.sentences,
            raw,
            replace(raw, words=words, text=text.astype(np.int32)),
            numbers,
            np.append(intent_of, [firsts.get(a.intent, -1) for a in answers]).astype(np.int64),
            np.array([*topic_of, -1]),
            np.append(utterances.traffic, np.zeros(len(answers))),
            public,
            lengths,
        )

    @cached_property
    def topics(self) -> Int64s:
        return self.topic_of[self.intents]

    @cached_property
    def sentence_of(self) -> Int64s:
        return self.sentences.sentence_of

    @cached_property
    def rarity(self) -> Float64s:
        """[word]: how much it says about an utterance that holds it."""
        counts = tally(self.sentences.text, None, len(self.numbers))
        return np.log1p(len(self.sentences) / counts.clip(1))

    @cached_property
    def vouched_alone(self) -> Bools:
        each = np.arange(len(self.sentences))
        return self.vouched(each, each, len(each))

    def vouched(self, sentences: Records, groups: Records, size: int) -> Bools:
        """[group]: whether what its sentences have in common may be published."""
        return vouch(self.sentences, sentences, groups, size)

    def common(self, keys: Records, sentences: Records) -> "Common":
        """Group equal keys, each seen in a sentence, and keep the groups that may be published."""
        distinct, groups = grouped(keys)
        kept = self.vouched(sentences, groups, len(distinct))
        groups = np.where(kept, np.cumsum(kept) - 1, -1)[groups]
        rows, size = np.flatnonzero(groups >= 0), int(kept.sum())
        firsts = np.empty(size, np.int64)
        firsts[groups[rows]] = rows
        traffic = tally(groups[rows], self.traffic[sentences[rows]], size)
        uses = traffic.round().clip(1).astype(np.int64)
        return Common(distinct[kept], groups, firsts, tally(groups[rows], None, size), uses)

    def phrase(self, start: int, length: int) -> str:
        words = self.sentences.text[start : start + length].tolist()
        return " ".join(map(self.sentences.words.__getitem__, words))

    def occurrences(self, lists: Mapping[int, Iterable[str]]) -> Spans:
        """Where each list's phrases stand in the text, labelled by the list."""
        return find_phrases(self.sentences.text, self.numbers, lists)


class Common(NamedTuple):
    keys: Records  # [group], sorted
    groups: Int64s  # [row], or -1
    rows: Int64s  # [group]: one of its rows
    counts: Float64s  # [group]: its rows
    uses: Int64s  # [group]: the utterances that they stand for


def in_halves(work: Callable[[int], T]) -> tuple[T, T]:
    """Do halves 0 and 1 side by side."""
    with ThreadPoolExecutor(1, "rules") as helper:
        second = helper.submit(work, 1)
        return work(0), second.result()


def hash_spans(text: Records, starts: Records, lengths: Records) -> Hashes:
    if not len(starts):
        return np.zeros(0, np.uint64)
    firsts = np.cumsum(lengths) - lengths
    offsets = ranges(np.zeros(len(starts), np.int64), lengths)
    powers = np.cumprod(np.full(lengths.max(), _MULTIPLIER))
    symbols = (text[np.repeat(starts, lengths) + offsets] + 2).astype(np.uint64)
    return np.add.reduceat(symbols * powers[offsets], firsts)


def find_phrases(
    text: Records, numbers: Mapping[str, int], lists: Mapping[int, Iterable[str]]
) -> Spans:
    listed = [list(phrases) for phrases in lists.values()]
    labels = np.repeat(np.array(list(lists), np.int64), list(map(len, listed)))
    phrases = list(chain.from_iterable(listed))
    if not phrases:
        return Spans.join([])
    lengths = np.fromiter(map(str.count, phrases, repeat(" ")), np.int64) + 1
    flat = np.fromiter(map(numbers.get, " ".join(phrases).split(" "), repeat(0)), np.int64)
    firsts = np.cumsum(lengths) - lengths
    known = np.minimum.reduceat(flat, firsts) > 0
    flat, labels, lengths = flat[np.repeat(known, lengths)], labels[known], lengths[known]
    firsts = np.cumsum(lengths) - lengths
    hashes = hash_spans(flat, firsts, lengths)
    order = np.argsort(hashes, kind="stable")
    hashes, labels = hashes[order], labels[order]
    # For each word, the lengths of the phrases that begin with it, and of those that end with it.
    begins, ends = np.zeros((2, max(numbers.values(), default=0) + 1), np.int64)
    np.bitwise_or.at(begins, flat[firsts], 1 << lengths % 62)
    np.bitwise_or.at(ends, flat[firsts + lengths - 1], 1 << lengths % 62)
    places = np.flatnonzero(begins[text])
    possible, found = begins[text[places]], []
    for length in np.unique(lengths).tolist():
        starts = places[(possible >> length % 62 & 1 > 0) & (places + length <= len(text))]
        starts = starts[ends[text[starts + length - 1]] >> length % 62 & 1 > 0]
        said = hash_spans(text, starts, np.full(len(starts), length))
        low = np.searchsorted(hashes, said)
        hits = np.searchsorted(hashes, said, "right") - low
        starts = np.repeat(starts, hits)
        found.append(Spans(starts, np.full(len(starts), length), labels[ranges(low, hits)]))
    return Spans.join(found)
