"""What rules are learned from: the sample and the taught utterances, with their intents."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, repeat
from typing import NamedTuple, Self, TypeVar

import numpy as np

from ablstream.arrays import Bools, Float64s, Int32s, Int64s, Records, grouped, ranges, tally
from ablstream.learn.answer_privacy import pool_answers
from ablstream.learn.answers import Answer
from ablstream.learn.utterances import Utterances
from ablstream.text.privacy import vouch
from ablstream.text.sentence_hash import hash_spans
from ablstream.text.sentences import BOUNDARY, HIDDEN, Sentences

RARE = 1  # stands for any word that cannot be published. Like the boundary, it is in no phrase

T = TypeVar("T")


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

    sample: Sentences
    raw: Sentences  # `sentences` with their private words, of which only digits may be read
    sentences: Sentences
    numbers: dict[str, int]  # of the words that may be published
    intents: Int64s  # [sentence]: the place in the grammar of the first with its name, or -1
    named: Bools  # [sentence]: whether that intent has a name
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
        blocks: Iterable[str],
    ) -> Self:
        """`names` are the intents'. An utterance that holds a blocked phrase has no intent."""
        firsts: dict[str | int | None, int] = {}
        first_of = [firsts.setdefault(name or n, n) for n, name in enumerate(names)]
        taught = np.array([firsts.get(answer.intent, -1) for answer in answers], np.int64)
        intents = np.append(np.array([*first_of, -1])[intent_of], taught)
        raw, public, lengths = pool_answers(answers, utterances)
        # Every word that is not public becomes one and the same, so that nothing can depend on it.
        used = np.flatnonzero(np.bincount(raw.text[lengths > 0])).tolist()
        words = ["", HIDDEN, *sorted(raw.words[word] for word in used)]
        numbers = {word: number for number, word in enumerate(words)}
        renumbered = np.zeros(len(raw.words), np.int32)
        renumbered[used] = [numbers[raw.words[word]] for word in used]
        text = np.where(lengths > 0, renumbered[raw.text], raw.text != BOUNDARY)
        blocked = find_phrases(text, numbers, {0: blocks})
        intents[raw.sentence_of[blocked.starts]] = -1
        text[ranges(blocked.starts, blocked.lengths)] = RARE
        traffic = np.append(utterances.traffic, np.zeros(len(answers)))
        sentences = replace(raw, words=words, text=text)
        named, sample = np.array([*map(bool, names), False])[intents], utterances.sentences
        return cls(sample, raw, sentences, numbers, intents, named, traffic, public, lengths)

    def common(self, keys: Records, sentences: Records) -> Common:
        """Group equal keys, each seen in a sentence, and keep the groups that may be published."""
        distinct, groups = grouped(keys.view(np.uint64))
        kept = vouch(self.sentences, sentences, groups, len(distinct))
        groups = np.where(kept, np.cumsum(kept) - 1, -1)[groups]
        rows, size = np.flatnonzero(groups >= 0), int(kept.sum())
        firsts = np.empty(size, np.int64)
        firsts[groups[rows]] = rows
        traffic = tally(groups[rows], self.traffic[sentences[rows]], size)
        uses = traffic.round().clip(1).astype(np.int64)
        return Common(keys[firsts], groups, firsts, tally(groups[rows], None, size), uses)

    def phrase(self, start: int, length: int) -> str:
        words = self.sentences.text[start : start + length].tolist()
        return " ".join(map(self.sentences.words.__getitem__, words))


def in_halves(work: Callable[[int], T]) -> tuple[T, T]:
    """Do halves 0 and 1 side by side."""
    with ThreadPoolExecutor(1, "rules") as helper:
        second = helper.submit(work, 1)
        return work(0), second.result()


def find_phrases(
    text: Int32s, numbers: Mapping[str, int], lists: Mapping[int, Iterable[str]]
) -> Spans:
    """Where each list's phrases stand in the text, labelled by the list."""
    listed = [list(phrases) for phrases in lists.values()]
    labels = np.repeat(np.array(list(lists), np.int64), list(map(len, listed)))
    phrases = list(chain.from_iterable(listed))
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
