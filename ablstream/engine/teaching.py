"""The engine's calls for teaching."""

from collections.abc import Iterable
from typing import Any

from ablstream.engine.core import Core
from ablstream.engine.names import Kind, renamed
from ablstream.engine.values import with_taught
from ablstream.errors import EditError, InputError
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.answers import Row, written_out
from ablstream.teach.checks import spell, with_slot_texts
from ablstream.teach.files import Labelled
from ablstream.teach.guesses import guess
from ablstream.teach.labels import Report, check_limits, read_labels, warn
from ablstream.teach.scores import score, try_snapshot
from ablstream.text.spelling import fold

MAX_SUGGESTIONS = 1_000
_RECENT = 100  # the newest answers that `accuracy` counts: older ones tested a poorer model


class Teaching(Core):
    def teach(
        self,
        answers: Labelled,
        public: bool = False,
        *,
        report: Report = warn,
        **reading: str | None,
    ) -> Snapshot:
        """Take all of the answers or none, and publish. One replaces any for the same words.

        Answers are as private as any utterance. `public` is for wording that the owner wrote.
        `text_field`, `intent_field` and `encoding` say how files are read.
        """
        self._learn_first_text()
        labels = read_labels(answers, self.tokenizer, public, True, report, **reading)
        taught = _by_words(labels.rows)
        guesses = self._guess_before_teaching(taught)
        with self._publisher.composing():
            rows = _by_words(self._publisher.rows)
            for words, row in taught.items():
                earlier = rows.get(words)
                if earlier is None:
                    rows[words] = row | guesses.get(words, {})
                elif earlier["text"] == row["text"]:  # the guess counts this text's characters
                    rows[words] = row | {key: earlier[key] for key in earlier.keys() & {"guess"}}
                else:
                    rows[words] = row
            check_limits(rows.values())
            edits = with_taught(self._publisher.edits, labels.values, self.tokenizer, report)
            return self._publisher.change(edits, list(rows.values()))

    def answers(self) -> list[Row]:
        """Oldest first, in the form that `teach` takes. They are private."""
        return list(map(with_slot_texts, written_out(self._publisher.rows)))

    def withdraw(self, texts: str | Iterable[str]) -> Snapshot:
        """Take back the answers for these utterances, and publish."""
        self._wait_until_ready()
        texts = [texts] if isinstance(texts, str) else texts
        unwanted = {fold(" ".join(self.tokenizer.split(text))): text for text in texts}
        with self._publisher.composing():
            rows = _by_words(self._publisher.rows)
            for words, text in unwanted.items():
                if rows.pop(words, None) is None:
                    raise EditError(f"There is no answer for {text!r}.")
            return self._publisher.change(answers=list(rows.values()))

    def rename(self, old: str, new: str, kind: Kind | None = None) -> Snapshot:
        """Change an intent's or a slot's name everywhere, and publish. Equal names are one.

        `kind` is needed if both an intent and a slot have the old name.
        """
        self._wait_until_ready()
        with self._publisher.composing() as (composer, _):
            edits, rows = self._publisher.edits, self._publisher.rows
            edits, rows, moved = renamed(edits, rows, old.strip(), new.strip(), kind)
            with composer.model.intent_ids.renaming(moved):
                return self._publisher.change(edits, rows)

    def suggest(self, count: int = 10) -> list[dict[str, Any]]:
        """The stored utterances most worth labelling, with the present guess. They are private."""
        if not 1 <= count <= MAX_SUGGESTIONS:
            raise InputError(f"Ask for 1 to {MAX_SUGGESTIONS:,} suggestions.")
        self._learn_first_text()
        if not self._retained:
            return []
        texts = [spell(words, self.tokenizer) for words in self._publisher.suggest(count)]
        return guess(self.snapshots.newest() or self.publish(), texts)

    def accuracy(self) -> dict[str, Any]:
        """Scores of the guesses for the newest answers, each made before its answer was taken.

        `too_rare` counts the private answers that rules and exports do not hold whole.
        """
        rows = self._publisher.rows
        pairs = [(row, row["guess"]) for row in rows if "guess" in row][-_RECENT:]
        return {"answers": len(rows), "too_rare": self._count_too_rare(rows), **score(pairs)}

    def test(
        self,
        labelled: Labelled,
        version: int | None = None,
        *,
        report: Report = warn,
        **reading: str | None,
    ) -> dict[str, Any]:
        """Scores of the served snapshot on labelled utterances, which it does not learn from."""
        snapshot = self.snapshots.load(version)
        rows = read_labels(labelled, self.tokenizer, False, False, report, **reading).rows
        pairs = try_snapshot(snapshot, rows)
        return {"snapshot": snapshot.version, **score(pairs)}

    def _count_too_rare(self, rows: list[Row]) -> int:
        newest, named = self.snapshots.newest(), [row for row in rows if "intent" in row]
        shown = sum(intent.taught for intent in newest.grammar.intents.values()) if newest else 0
        # A public answer is missing only if it is blocked.
        return max(0, min(len(named) - shown, sum("public" not in row for row in named)))

    def _learn_first_text(self) -> None:
        """A model of no sentences has nothing to ask about, and cannot take answers."""
        self._wait_until_ready()
        if (newest := self.snapshots.newest()) and not newest.sentences:
            self.publish()

    def _guess_before_teaching(self, taught: dict[str, Row]) -> dict[str, Row]:
        """A model that was never taught has no names, and its guesses would say nothing."""
        if not self._publisher.rows or (snapshot := self.snapshots.newest()) is None:
            return {}
        recent = list(taught)[-_RECENT:]
        guesses = {}
        for words, (_, found) in zip(
            recent, try_snapshot(snapshot, [taught[words] for words in recent]), strict=True
        ):
            slots = [
                {key: slot[key] for key in ("start", "end", "name")} for slot in found["slots"]
            ]
            guesses[words] = {
                "guess": {"intent": found["intent"], "acted": found["acted"], "slots": slots}
            }
        return guesses


def _by_words(rows: Iterable[Row]) -> dict[str, Row]:
    return {fold(row["words"]): row for row in rows}
