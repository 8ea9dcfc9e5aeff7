"""What a source hands to the engine, and what it gets back."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence, Sized
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any, Literal, NamedTuple, TypeVar

from ablstream.errors import InputError
from ablstream.limits import MAX_RECORD_BYTES

T = TypeVar("T")
Reason = Literal["invalid_utf8", "too_large", "too_many_words", "malformed", "missing_field"]


class Rejection(NamedTuple):
    """A refused record. `detail` explains it and never quotes it."""

    record: int
    reason: Reason
    detail: str


class ChatStart(str):
    """The first text of a conversation. Being a text, it keeps its place as batches are joined."""

    turns: list[tuple[int, str, str]]  # how far after this text each is, who spoke, and what
    owner: str  # the ids of the conversation and its user, as far as the log has them
    is_answered: bool  # the bot has the last word


@dataclass(frozen=True)
class Batch:
    """Records in order, each one decoded text or the reason why it could not be decoded.

    A rejected record keeps its place in `texts` as "", and `Rejection.record` is that place.
    Other texts without a word are skipped. `positions` are stored in the same transaction as the
    sentences: values are anything msgpack can hold, and None deletes a key.
    """

    texts: list[str]
    rejections: list[Rejection] = field(default_factory=list)
    positions: dict[str, Any] = field(default_factory=dict)
    origin: str = "records"  # for messages, such as a file's name
    first_record: int = 1  # for messages: the number of texts[0] in `origin`
    speakers: list[str] | None = None  # one for each text if any is known, and "" for the others
    bulk: int = 1  # it is split and indexed in parts so many times the usual size

    def extend(self, more: "Batch") -> None:
        start = len(self.texts)
        self.positions.update(more.positions)
        self.rejections.extend(r._replace(record=start + r.record) for r in more.rejections)
        self.texts.extend(more.texts)
        if more.speakers and self.speakers is None:
            object.__setattr__(self, "speakers", [""] * start)
        if self.speakers is not None:
            self.speakers.extend(more.speakers or [""] * len(more.texts))

    def cut(self, sizes: Iterable[int]) -> list["Batch"]:
        """Parts of so many texts, with their rejections."""
        starts = [0, *accumulate(sizes)]
        parts = [Batch(self.texts[start:end]) for start, end in pairwise(starts)]
        for each in self.rejections:
            part = bisect_right(starts, each.record) - 1
            parts[part].rejections.append(each._replace(record=each.record - starts[part]))
        return parts


def joined(batches: Iterable[Batch]) -> list[Batch]:
    """Each run of one origin's batches whose records follow on from each other, as one."""
    runs: list[Batch] = []
    for batch in batches:
        if not runs or runs[-1].first_record + len(runs[-1].texts) != batch.first_record:
            runs.append(Batch([], origin=batch.origin, first_record=batch.first_record))
        runs[-1].extend(batch)
    return runs


@dataclass(frozen=True)
class Receipt:
    """What became of a batch, which is now on disk."""

    accepted: int
    skipped: int
    rejections: list[Rejection]

    @classmethod
    def joined(cls, receipts: Iterable["Receipt"]) -> "Receipt":
        """Of batches that follow each other, as if they were one."""
        accepted = skipped = 0
        rejections: list[Rejection] = []
        for receipt in receipts:
            before = accepted + skipped + len(rejections)
            rejections += [r._replace(record=before + r.record) for r in receipt.rejections]
            accepted, skipped = accepted + receipt.accepted, skipped + receipt.skipped
        return cls(accepted, skipped, rejections)


def are_sound(texts: Sequence[Any]) -> bool:
    """Whether all are strings that UTF-8 can hold, and surely within the limit in it."""
    try:
        "".join(texts).encode()
    except (TypeError, UnicodeEncodeError):
        return False
    return 4 * max(map(len, texts), default=0) <= MAX_RECORD_BYTES


def one_or_several(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def several(texts: Iterable[T]) -> Iterable[T]:
    """One string would be read as a list of its letters."""
    if isinstance(texts, str):
        raise TypeError("expected a list, not one string")
    return texts


def speaker_names(texts: Iterable[str], speakers: Iterable[str | None]) -> Iterator[str]:
    """A name for each text. Lists of different lengths are refused before the first name."""
    speakers = several(speakers)
    if isinstance(texts, Sized) and isinstance(speakers, Sized) and len(texts) != len(speakers):
        raise InputError(f"{len(texts):,} texts have {len(speakers):,} speakers.")
    yield from ("" if name is None else str(name) for name in speakers)
    raise InputError("There are fewer speakers than utterances.")
