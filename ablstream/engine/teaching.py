"""The engine's calls for teaching."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from ablstream.engine.core import Core
from ablstream.engine.names import Kind, renamed
from ablstream.engine.questions import MAX_SUGGESTIONS
from ablstream.engine.values import with_taught
from ablstream.errors import EditError, InputError
from ablstream.grammar.intents.merged import merged_intents
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.answers import Row, written_out
from ablstream.learn.assistant.questions import Choice
from ablstream.learn.intents.learner import Discovery
from ablstream.teach.checks import spell, with_slot_texts
from ablstream.teach.files import Labelled
from ablstream.teach.guesses import guess
from ablstream.teach.labels import Labels, check_limits, read_labels
from ablstream.teach.reader import Report, warn
from ablstream.teach.scores import RECENT, score, try_snapshot
from ablstream.text.batch import one_or_several
from ablstream.text.spelling import fold


class Teaching(Core):
    def teach(
        self,
        answers: Labelled | Labels,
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
        if not isinstance(answers, Labels):
            answers = read_labels(answers, self.tokenizer, public, True, report, **reading)
        taught = _by_words(answers.rows)
        guesses = self._guess_before_teaching(taught)
        with self._publisher.composing() as (_, newest):
            rows = _by_words(self._publisher.rows)
            for words, row in taught.items():
                earlier = rows.get(words)
                if earlier and written_out([earlier]) == written_out([row]):
                    continue
                row["version"] = newest.version + 1
                if earlier is None:
                    rows[words] = row | guesses.get(words, {})
                elif earlier["text"] == row["text"]:  # the guess counts this text's characters
                    rows[words] = row | {key: earlier[key] for key in earlier.keys() & {"guess"}}
                else:
                    rows[words] = row
            check_limits(rows.values())
            edits = with_taught(self._publisher.edits, answers.values, self.tokenizer, report)
            return self._publisher.change(edits, list(rows.values()))

    def answers(self, since: int | None = None) -> list[Row]:
        """Oldest first, in the form that `teach` takes. They are private.

        With `since`, only those that were given or changed after that version.
        """
        return list(map(with_slot_texts, written_out(self._publisher.rows, since)))

    def withdraw(self, texts: str | Iterable[str]) -> Snapshot:
        """Take back the answers for these utterances, and publish."""
        texts = one_or_several(texts)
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
        with self._publisher.composing() as (composer, _):
            edits, rows = self._publisher.edits, self._publisher.rows
            edits, rows, moved = renamed(edits, rows, old.strip(), new.strip(), kind)
            with composer.model.intent_ids.renaming(moved):
                return self._publisher.change(edits, rows)

    def suggest(
        self, count: int = 10, intent: str | None = None, random: bool = False
    ) -> list[dict[str, Any]]:
        """The stored utterances most worth labelling, with the present guess. They are private.

        `intent` keeps to one, by its name or id, or to a topic. With `random` they are drawn by
        traffic instead, and answers to a draw from all intents are what `estimate` trusts most.
        """
        if not 1 <= count <= MAX_SUGGESTIONS:
            raise InputError(f"Ask for 1 to {MAX_SUGGESTIONS:,} suggestions.")
        self._learn_first_text()
        if not self._retained:
            return []
        publisher = self._publisher
        with publisher.composing() as (composer, newest):
            aim = _aimed_at(newest, composer.model.discovery, intent) if intent else None
            choice = Choice(count, self._questions.skipped, aim, random)
            chosen = composer.suggest(publisher.edits, publisher.answers, choice)
            if not intent:
                self._questions.note(map(" ".join, chosen), "drawn" if random else "asked")
        return guess(newest, [spell(words, self.tokenizer) for words in chosen])

    def skip(self, texts: str | Iterable[str]) -> None:
        """Suggest these utterances no more."""
        with self._spelling(texts) as utterances:
            self._questions.note(utterances, "skipped")

    def unskip(self, texts: str | Iterable[str]) -> None:
        """Let these utterances be suggested again."""
        with self._spelling(texts) as utterances:
            self._questions.drop(set(utterances).__contains__)

    def skipped(self) -> list[str]:
        """Those that have no answer, oldest first. They are private."""
        answered = _by_words(self._publisher.rows)
        skipped = (words for words in self._questions.skipped if fold(words) not in answered)
        return [spell(words.split(" "), self.tokenizer) for words in skipped]

    def estimate(self, trend: bool = False) -> dict[str, Any]:
        """How the newest snapshot's actions will turn out on ordinary traffic, in percent.

        With `trend`, also how they would with only the earlier answers.
        """
        from ablstream.teach.estimate import estimate  # its part of SciPy is slow to import

        self._learn_first_text()
        publisher = self._publisher
        with publisher.composing() as (composer, newest):
            lessons, rows = composer.lessons(publisher.edits, publisher.answers), publisher.rows
        return {"snapshot": newest.version, **estimate(lessons, composer.model, rows, trend)}

    def accuracy(self) -> dict[str, Any]:
        """Scores of the guesses for the newest answers, each made before its answer was taken.

        `too_rare` counts the private answers that rules and exports do not hold whole.
        """
        rows = self._publisher.rows
        pairs = [(row, row["guess"]) for row in rows if "guess" in row][-RECENT:]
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

    @contextmanager
    def _spelling(self, texts: str | Iterable[str]) -> Iterator[list[str]]:
        """Their words as the stream has them. Nothing is published or erased meanwhile."""
        texts = one_or_several(texts)
        with self._publisher.composing() as (composer, _):
            yield [composer.model.spellings.respell(self._read_phrase(text)) for text in texts]

    def _count_too_rare(self, rows: list[Row]) -> int:
        newest, named = self.snapshots.newest(), [row for row in rows if "intent" in row]
        shown = sum(intent.taught for intent in newest.grammar.intents.values()) if newest else 0
        # A public answer is missing only if it is blocked.
        return max(0, min(len(named) - shown, sum("public" not in row for row in named)))

    def _learn_first_text(self) -> None:
        """A model of no sentences has nothing to ask about, and cannot take answers."""
        self._stream.wait_until_ready()
        if (newest := self.snapshots.newest()) and not newest.sentences:
            self.publish()

    def _guess_before_teaching(self, taught: dict[str, Row]) -> dict[str, Row]:
        """A model that was never taught has no names, and its guesses would say nothing."""
        snapshot = self.snapshots.newest()
        if not (snapshot and (snapshot.assistant or self._publisher.rows)):
            return {}
        recent = list(taught)[-RECENT:]
        fates = {fold(words): fate for words, fate in self._questions.fates.items()}
        found, guesses = guess(snapshot, [taught[words]["text"] for words in recent]), {}
        for words, own in zip(recent, found, strict=True):
            slots = [{key: slot[key] for key in ("start", "end", "name")} for slot in own["slots"]]
            kept = {key: own[key] for key in ("intent", "acted", "confidence")} | {"slots": slots}
            # People correct what is wrong, so only answers to questions show how often that is.
            if fates.get(words) in ("asked", "drawn"):
                kept["drawn"] = fates[words] == "drawn"
            guesses[words] = {"guess": kept}
        return guesses


def _aimed_at(snapshot: Snapshot, discovery: Discovery, wanted: str) -> list[str]:
    """The ids of the intents with that name or id, or of that topic's."""
    if topic := snapshot.grammar.topics.get(wanted):
        return list(topic.intents)
    for intent in merged_intents(snapshot.grammar):
        if wanted in (intent.name, *intent.ids):
            return list(intent.ids)
    if len(discovery.members(wanted)):  # the first answers may give all of it a name
        return [wanted]
    raise InputError(f"Snapshot {snapshot.version} has no intent or topic called {wanted!r}.")


def _by_words(rows: Iterable[Row]) -> dict[str, Row]:
    return {fold(row["words"]): row for row in rows}
