"""What the commands that read a snapshot print. Without a `version`, it is the served one."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ablstream.engine.snapshot_history import SnapshotHistory
from ablstream.errors import NoSnapshotError
from ablstream.grammar.diff import diff_snapshots, uncovered_of
from ablstream.grammar.intents.merged import merged_intents
from ablstream.grammar.rules.rule import Rule
from ablstream.grammar.snapshot import Snapshot
from ablstream.text.batch import Batch, several

_OF_AN_INTENT = ("ids", "name", "title", "uses", "share", "missed", "keywords", "examples")


class Reading:
    """These calls need only the snapshots: no trees and no learner."""

    snapshots: SnapshotHistory

    def versions(self) -> list[int]:
        """The versions that are kept, oldest first."""
        return [info.version for info in self.snapshots.list()]

    def snapshot(self, version: int | None = None) -> Snapshot:
        return self.snapshots.load(version)

    def intents(self, version: int | None = None) -> list[dict[str, Any]]:
        """By traffic. Intents that share a name are one."""
        return [
            {key: getattr(each, key) for key in _OF_AN_INTENT} | {"rules": _as_read(each.rules)}
            for each in merged_intents(self.snapshot(version).grammar)
        ]

    def topics(self, count: int | None = None, version: int | None = None) -> list[dict[str, Any]]:
        """The top level of the tree of intents, or `count` groups of them, commonest first."""
        return self.snapshot(version).topics(count)

    def uncovered(self, version: int | None = None) -> dict[str, Any]:
        """About how many utterances are unfamiliar, their topics, and the commonest of them."""
        return uncovered_of(self.snapshot(version))

    def diff(self, old: int | None = None, new: int | None = None) -> dict[str, Any]:
        """Without `old`, against the version that is kept before `new`."""
        after = self.snapshot(new)
        before = self.snapshot(self.version_before(after.version) if old is None else old)
        return diff_snapshots(before, after).to_dict()

    def version_before(self, version: int) -> int:
        if not (earlier := [kept for kept in self.versions() if kept < version]):
            raise NoSnapshotError(f"No snapshot before version {version} is kept.")
        return earlier[-1]

    def generate(
        self, count: int = 10, seed: int = 0, version: int | None = None, graph: bool = False
    ) -> list[str]:
        """Utterances drawn from the rules, or from the `graph`: more varied and less fluent."""
        from ablstream.export.content.utterances import draw_utterances

        return draw_utterances(self.snapshot(version), count, seed, graph)

    def export(self, format: str, version: int | None = None, **options: Any) -> bytes:
        from ablstream.export import export_snapshot

        return export_snapshot(self.snapshot(version), format, **options).content

    def parse(
        self, texts: Iterable[str], format: str = "json", version: int | None = None, **turn: Any
    ) -> bytes:
        """`turn` may have `intents`, `expect` and `now`: see `Parser.given`."""
        from ablstream.export.parse_output import parse_whole

        parser = self.snapshot(version).parser.given(**turn)
        return parse_whole(parser, [Batch(list(several(texts)))], format)


def _as_read(rules: tuple[Rule, ...]) -> list[dict[str, Any]]:
    """Rules that differ only in their rare wordings read the same, and are shown as one."""
    uses: Counter[str] = Counter()
    for rule in rules:
        uses[rule.text] += rule.uses
    return [{"text": text, "uses": count} for text, count in uses.most_common()]
