"""What people have decided about the grammar. It outranks what is learned."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from ablstream.grammar.model import PhraseClass
from ablstream.text.tokenizer import holds


@dataclass(frozen=True)
class Edits:
    """Phrases are normalised words joined by single spaces."""

    names: dict[str, str] = field(default_factory=dict)  # class id -> name
    pins: dict[str, str] = field(default_factory=dict)  # phrase -> class id
    blocks: tuple[str, ...] = ()

    @property
    def kept_classes(self) -> set[str]:
        """The classes that someone relies on, which must outlive any relearning."""
        return {*self.names, *self.pins.values()}

    def blocked_among(self, phrases: Iterable[str]) -> set[str]:
        """The phrases that contain a blocked one."""
        firsts = {block.split(" ", 1)[0] for block in self.blocks}
        suspects = (p for p in phrases if not firsts.isdisjoint(p.split(" "))) if firsts else ()
        return {p for p in suspects if any(holds(p, block) for block in self.blocks)}

    def apply(self, classes: dict[str, PhraseClass]) -> dict[str, PhraseClass]:
        """The classes as edited. One that is left unable to read anything goes, unless kept."""
        uses = {phrase: n for entry in classes.values() for phrase, n in entry.members.items()}
        blocked = self.blocked_among([*uses, *self.pins])
        gone, kept = blocked.union(self.pins), self.kept_classes
        missing = {label: PhraseClass({}, False, True) for label in sorted(kept - set(classes))}
        edited = {}
        for label, entry in (classes | missing).items():
            members = {phrase: n for phrase, n in entry.members.items() if phrase not in gone}
            if label in kept:
                pinned = (p for p, home in self.pins.items() if home == label and p not in blocked)
                members |= {phrase: uses.get(phrase, 1) for phrase in pinned}
                members = dict(sorted(members.items(), key=lambda member: -member[1]))
            if members or entry.open or label in kept:
                edited[label] = replace(entry, members=members, name=self.names.get(label))
        return edited
