"""The engine's calls for erasing text."""

import logging
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import inf
from threading import RLock, Timer
from typing import Any

import msgpack
import numpy as np

from ablstream.arrays import Bools
from ablstream.config import Settings
from ablstream.engine.core import Core
from ablstream.engine.memory import release_memory
from ablstream.engine.names import is_in_name, names_holding, without_guesses
from ablstream.errors import EditError, StateError
from ablstream.grammar.snapshot import Snapshot
from ablstream.grammar.values.model import Values
from ablstream.learn.edits import Edits
from ablstream.store.erasures import Erasure
from ablstream.text.batch import Batch, Receipt
from ablstream.text.erased import Erased
from ablstream.text.mentions import Mention
from ablstream.text.speakers import hash_speakers
from ablstream.text.spelling import fold
from ablstream.trees.history import History

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5.0


class Erasing(Core):
    """An erasure is noted on disk first. One that fails is finished when the state is next opened,
    added to or published, and is also tried again every few seconds.
    """

    def __init__(self, settings: Settings | None = None, restore: bool = True) -> None:
        # Taken before all other locks. Publishing waits for an erasure, so `finish` must not
        # let one begin while it holds what the erasure needs.
        self._erasing = RLock()
        self._retry_at = 0.0  # by `time.monotonic`
        super().__init__(settings, restore)

    def forget(self, phrase: str) -> Erased:
        """Erase the sentences that hold the phrase, and the snapshots so far. Returns how many."""
        self._stream.wait_until_ready()
        phrase = self._read_phrase(phrase)
        self.remote.check_erasable(Mention(phrase))
        return self._request({"phrase": phrase})

    def forget_speaker(self, speaker: str) -> Erased:
        """Erase what one speaker said, and the snapshots so far. Returns how many sentences."""
        self._stream.wait_until_ready()
        if not isinstance(speaker, str) or not speaker:
            raise EditError("Give the speaker's name or id, as a string, as the log has it.")
        self.remote.check_speakers_erasable()
        return self._request({"speaker": int(hash_speakers([speaker], self._speaker_key)[0])})

    def restore(self) -> None:
        super().restore()
        self._retry()

    def commit(self, batch: Batch, key: str | None = None) -> Receipt:
        self._retry()
        return super().commit(batch, key)

    def publish(self) -> Snapshot:
        self._retry()
        return super().publish()

    def _request(self, erasure: Erasure) -> Erased:
        with self._erasing:
            self._stream.wait_until_ready()  # `finish` may have come first
            try:
                return self._carry_out(erasure)
            except Exception as error:
                if erasure in self.store.erasures.pending:
                    self._retry_later(0)
                    if isinstance(error, StateError):
                        error.args = (f"{error} Erasing will be finished as soon as it can be.",)
                raise

    def _retry(self) -> None:
        if (started := time.monotonic()) < self._retry_at or not self.ready:
            return
        self._retry_at = inf
        try:
            with self._erasing:
                for erasure in self.store.erasures.pending if self.ready else ():
                    self._carry_out(erasure)
        except Exception as error:  # the call that came upon it has work of its own to do
            log.error("Erasing is still unfinished: %s", error)
            self._retry_later(_RETRY_SECONDS + 10 * (time.monotonic() - started))

    def _retry_later(self, seconds: float) -> None:
        self._retry_at = time.monotonic() + seconds
        timer = Timer(seconds + _RETRY_SECONDS, self._retry)
        timer.daemon = True
        timer.start()

    def _carry_out(self, erasure: Erasure) -> Erased:
        self.catch_up()
        self._publisher.is_erasing = True
        try:
            with self._stream.upkeep, self._publisher.publishing:
                with self.store.explained():
                    self.store.erasures.add(erasure)
                erased = self._erase(erasure) if erasure else Erased()
                self.store.scrub()
                with self.store.explained():
                    self.store.erasures.remove(erasure)
                release_memory()
                return erased
        finally:
            self._publisher.is_erasing = False

    def _erase(self, erasure: Erasure) -> Erased:
        """Sentences, edits, answers, snapshots and the learner's memory change together."""
        store, publisher = self.store, self._publisher
        mention = Mention(erasure["phrase"]) if "phrase" in erasure else None
        mentions: Callable[[str], bool] = mention.quickly if mention else lambda _: False
        only_theirs: set[str] = set()  # an answer for one of these would still quote the speaker

        def unwanted(history: History) -> Bools:
            if mention:
                return mention.among(history.sentences)[history.said]
            theirs = history.said_by(erasure["speaker"])
            alone = np.setdiff1d(history.said[theirs], history.said[~theirs])
            only_theirs.update(fold(" ".join(words)) for words in history.sentences.take(alone))
            return theirs

        rebuilt = self._stream.rebuild_without(unwanted)
        before, taught = publisher.edits, publisher.rows
        edits = before.forgetting(mentions)
        answers = [a for a in taught if not mentions(a["words"])]
        answers = [a for a in answers if fold(a["words"]) not in only_theirs]
        edits = edits.with_examples(lambda text: fold(text) not in only_theirs)
        self._questions.drop(lambda words: mentions(words) or fold(words) in only_theirs)
        answers = without_guesses(mention, answers) if mention else answers
        versions = [info.version for info in self.snapshots.list()]
        # What a snapshot knows of an answer is hashed, and cannot be looked for.
        is_lost = rebuilt or len(answers) < len(taught) or edits.examples != before.examples
        tainted = [v for v in versions if is_lost or (mention and self._knows(v, mention))]
        erased = Erased(
            rebuilt.dropped if rebuilt else 0,
            names_holding(mention, edits, answers) if mention else (),
            answers=len(taught) - len(answers),
            typical_utterances=_count_typical(before) - _count_typical(edits),
            pins=len(before.pins) - len(edits.pins),
            removals=len(before.removals) - len(edits.removals),
            values=len(list(before.values.texts())) - len(list(edits.values.texts())),
            snapshots=len(tainted),
        )
        if not (tainted or is_lost or edits != before or answers != taught):
            return erased
        if rebuilt:  # named classes remember members, which only the erased sentences may have had
            withdrawn = partial(self._stream.has_withdrawn, rebuilt)
            edits = replace(edits, erased=lambda phrase: mentions(phrase) or withdrawn(phrase))
        draft = publisher.draft(edits, answers, rebuilt)
        with self._stream.replacing(rebuilt) if rebuilt else store.transaction():
            for version in tainted:
                store.drop_snapshot(version)
            if store.get("held") in tainted:
                store.put("held", None)
            changes = draft.changes
            if rebuilt:  # that is one more change, and the draft knows of no sentences since
                changes = changes + 1 if self._stream.indexed == rebuilt.through else 0
            publisher.write(draft._replace(changes=changes))
        publisher.announce(draft)
        return erased

    def _knows(self, version: int, mention: Mention) -> bool:
        """A snapshot may have the phrase from an old edit, or from sentences that are not here."""
        stored = msgpack.unpackb(self.store.snapshot(version), strict_map_key=False)
        texts = [*_texts_in(stored), *Values.from_dict(stored.get("values") or {}).texts()]
        if (self.store.counters.forgotten or self.store.parts) and mention.could_be_made_of(texts):
            return True
        return any(is_in_name(mention, text) for text in texts)


def _count_typical(edits: Edits) -> int:
    return sum(map(len, edits.examples.values()))


def _texts_in(data: Any) -> Iterator[str]:
    """Values, and the keys of tables of numbers. Other keys belong to the format."""
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict) and all(type(value) in (int, float) for value in data.values()):
        yield from (key for key in data if isinstance(key, str))
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts_in(item)
