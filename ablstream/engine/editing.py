"""The engine's calls for editing the grammar."""

from ablstream.engine import edit_checks
from ablstream.engine.core import Core
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import Edits


class Editing(Core):
    @property
    def edits(self) -> Edits:
        return self._publisher.edits

    def name(self, class_id: str, name: str) -> Snapshot:
        """Like every edit, this publishes."""
        return self._edit(
            lambda edits, newest: edit_checks.with_name(edits, newest, class_id, name)
        )

    def unname(self, class_id: str) -> Snapshot:
        return self._edit(lambda edits, newest: edit_checks.without_name(edits, newest, class_id))

    def pin(self, phrase: str, class_id: str) -> Snapshot:
        words = self._read(phrase)
        return self._edit(
            lambda edits, newest: edit_checks.with_pin(edits, newest, words, class_id)
        )

    def unpin(self, phrase: str) -> Snapshot:
        return self._edit(lambda edits, _: edit_checks.without_pin(edits, self._read(phrase)))

    def block(self, phrase: str) -> Snapshot:
        return self._edit(lambda edits, _: edit_checks.with_block(edits, self._read(phrase)))

    def unblock(self, phrase: str) -> Snapshot:
        return self._edit(lambda edits, _: edit_checks.without_block(edits, self._read(phrase)))

    def _read(self, phrase: str) -> str:
        return edit_checks.read_phrase(phrase, self.tokenizer)

    def _edit(self, change: edit_checks.Change) -> Snapshot:
        self._wait_until_ready()
        return self._publisher.edit(change)
