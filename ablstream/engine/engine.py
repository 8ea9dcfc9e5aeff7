"""Sentences in, snapshots out."""

from contextlib import closing

from ablstream.engine.editing import Editing
from ablstream.engine.erasing import Erasing
from ablstream.engine.reading import Reading
from ablstream.engine.teaching import Teaching
from ablstream.engine.trending import Trending
from ablstream.engine.values import SlotValues
from ablstream.grammar.snapshot import Snapshot


class Engine(Reading, Editing, Teaching, SlotValues, Trending, Erasing):
    """A learner on a state folder, or in memory if the settings name none. Threads may share it.

    >>> with Engine() as engine:
    ...     engine.learn(["fly to rome", "fly to oslo", "fly to new york"] * 10).accepted
    ...     engine.publish().parse("Fly to Oslo!").accepted
    30
    True
    """

    def prepare(self) -> None:
        """Learn again after a restart, so that the first edit or answer does not have to."""
        self._publisher.prepare()

    def rest(self) -> None:
        """For a timer that finds nothing pending. What learning has put off falls due in time."""
        self._publisher.rest()

    def finish(self) -> Snapshot:
        """Publish and close. Learning can then have the trees' memory."""
        self._stream.wait_until_ready()
        with self._erasing:
            self._stream.wait_until_ready()  # another thread may have finished meanwhile
            newest = self.snapshots.newest()
            if not (newest and newest.sentences):  # a first file may be in any order: no trends
                with self.store.transaction():
                    self.store.put("baseline", self.store.counters.sentences)
            if self.store.erasures.pending:  # that needs the trees
                with closing(self):
                    return self.publish()
            with self._stream.upkeep, self._publisher.publishing, closing(self):
                self._stream.is_ending = True
                self._publisher.rest(for_good=True)
                return self._publisher.publish()
