"""The engine's calls for editing the grammar."""

from collections.abc import Iterable
from typing import TypedDict

from ablstream.engine import edit_checks
from ablstream.engine.core import Core
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import Edits, holding
from ablstream.learn.warm_start import WarmStart
from ablstream.text.mentions import with_compounds

Member = TypedDict("Member", {"phrase": str, "class": str, "name": str | None})


class Editing(Core):
    """Each edit publishes. A class is given by its id, or by a name that only it has."""

    @property
    def edits(self) -> Edits:
        return self._publisher.edits

    def name(self, class_id: str, name: str) -> Snapshot:
        """Name a class, which makes it a slot, or an intent, by its typical utterances."""

        def change(edits: Edits, newest: Snapshot | None) -> Edits:
            taught = self.store.get("intent_ids", {}).get("of_name", {})
            typical = self._publisher.typical
            return edit_checks.with_name(edits, newest, class_id, name, taught, typical)

        return self._edit(change)

    def unname(self, class_id: str) -> Snapshot:
        return self._edit(lambda edits, newest: edit_checks.without_name(edits, newest, class_id))

    def pin(self, phrase: str, class_id: str) -> Snapshot:
        words = self._read(phrase)
        return self._edit(
            lambda edits, newest: edit_checks.with_pin(edits, newest, words, class_id)
        )

    def unpin(self, phrase: str) -> Snapshot:
        return self._edit(lambda edits, _: edit_checks.without_pin(edits, self._read(phrase)))

    def remove(self, phrase: str, class_id: str) -> Snapshot:
        """Take one member out of one class. Longer members that hold it stay."""
        words = self._read(phrase)
        return self._edit(
            lambda edits, newest: edit_checks.with_removal(
                edits, newest, words, class_id, self._free_id()
            )
        )

    def unremove(self, phrase: str, class_id: str) -> Snapshot:
        words = self._read(phrase)
        return self._edit(lambda edits, _: edit_checks.without_removal(edits, words, class_id))

    def new_class(self, name: str, phrases: Iterable[str]) -> Snapshot:
        """Start a named class, with these phrases pinned to it."""
        if isinstance(phrases, str):
            raise TypeError("new_class takes a list of phrases, not one string")
        members = list(map(self._read, phrases))
        return self._edit(
            lambda edits, newest: edit_checks.with_class(
                edits, newest, name, members, self._free_id()
            )
        )

    def block(self, phrase: str) -> Snapshot:
        return self._edit(lambda edits, _: edit_checks.with_block(edits, self._read(phrase)))

    def unblock(self, phrase: str) -> Snapshot:
        return self._edit(lambda edits, _: edit_checks.without_block(edits, self._read(phrase)))

    def members(self, phrase: str, exact: bool = False) -> list[Member]:
        """The newest snapshot's members that hold the phrase, which is what a block would take.

        With `exact`, only the phrase itself: a pin would take it from that class.
        """
        words, newest = self._read(phrase), self.snapshots.newest()
        forms = with_compounds([words], newest.parser.segmenter.known_words if newest else ())
        return [
            {"phrase": member, "class": label, "name": entry.name}
            for label, entry in (newest.grammar.classes.items() if newest else ())
            for member in sorted(holding(entry.members, forms))
            if member == words or not exact
        ]

    def held(self) -> int | None:
        """The version that is served in place of the newest, which then hides any edit."""
        return self.snapshots.held

    def _free_id(self) -> int:
        return WarmStart.from_dict(self.store.get("memory")).free_id(self.edits.last_id)

    def _read(self, phrase: str) -> str:
        """As the newest snapshot spells it."""
        return self._respell(edit_checks.read_phrase(phrase, self.tokenizer))

    def _respell(self, phrase: str) -> str:
        newest = self.snapshots.newest()
        return newest.parser.tokenizer.respell(phrase) if newest else phrase

    def _edit(self, change: edit_checks.Change) -> Snapshot:
        self._wait_until_ready()
        return self._publisher.edit(
            lambda edits, newest: change(edits.respelled(self._respell), newest)
        )
