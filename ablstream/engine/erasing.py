"""The engine's calls for erasing text."""

from ablstream.engine import edit_checks
from ablstream.engine.core import Core


class Erasing(Core):
    def forget(self, phrase: str) -> int:
        """Erase the sentences that hold the phrase, and the snapshots so far. Returns how many."""
        self._wait_until_ready()
        phrase = edit_checks.read_phrase(phrase, self.tokenizer)
        self._stream.catch_up(self.store.batch_range()[1])
        self._publisher.erasures.append(phrase)
        try:
            with self._stream.upkeep:
                return self._forget(phrase)
        finally:
            self._publisher.erasures.remove(phrase)

    def _forget(self, phrase: str) -> int:
        """Sentences, edits, snapshots and the learner's memory all change in one transaction."""
        store, words = self.store, phrase.split(" ")
        self.remote.check_erasable(words)
        rebuilt = self._stream.rebuild(erased=words)
        edits = edit_checks.without_mention(self._publisher.edits, phrase)
        # An old snapshot may know the phrase from sentences that have since been evicted.
        tainted = [
            info.version
            for info in self.snapshots.list()
            if rebuilt.dropped or all(w.encode() in store.snapshot(info.version) for w in words)
        ]
        draft = self._publisher.draft(rebuilt.ranking.index.evidence, edits)
        with self._stream.replacing(rebuilt):
            for version in tainted:
                store.drop_snapshot(version)
            if store.get("held") in tainted:
                store.put("held", None)
            store.put("edits", vars(edits))
            # Unless more has come in meanwhile, the draft is up to date.
            current = self._stream.indexed == rebuilt.through
            self._publisher.write(draft._replace(changes=draft.changes + 1 if current else 0))
        self._publisher.announce(draft)
        store.scrub()
        return rebuilt.dropped
