"""What changed between two snapshots. Counts always move, so only presence is compared."""

from dataclasses import asdict, dataclass
from typing import Any, Generic, TypeVar

from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.render import render_template
from ablstream.grammar.snapshot import Snapshot

T = TypeVar("T")


@dataclass(frozen=True)
class Changes(Generic[T]):
    new: T
    lost: T


@dataclass(frozen=True)
class ChangedTemplate:
    classes: tuple[str, ...]
    text: str
    uses: int


@dataclass(frozen=True)
class Diff:
    """Members and templates are listed commonest first."""

    versions: tuple[int, int]
    coverage: tuple[float, float]
    classes: Changes[dict[str, list[str]]]  # id -> all its members
    members: dict[str, Changes[list[str]]]  # of the classes that both snapshots have
    renamed: dict[str, tuple[str | None, str | None]]
    templates: Changes[list[ChangedTemplate]]

    def __bool__(self) -> bool:
        classes, templates = self.classes, self.templates
        return any(
            (classes.new, classes.lost, self.members, self.renamed, templates.new, templates.lost)
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def diff_snapshots(old: Snapshot, new: Snapshot) -> Diff:
    """Classes are matched by id, which means the same class only within one state."""
    before, after = old.grammar.classes, new.grammar.classes
    shared = [(label, before[label], after[label]) for label in after if label in before]
    return Diff(
        versions=(old.version, new.version),
        coverage=(old.coverage, new.coverage),
        classes=Changes(_classes_only_in(after, before), _classes_only_in(before, after)),
        members={
            label: Changes(_members_only_in(now, was), _members_only_in(was, now))
            for label, was, now in shared
            if was.members.keys() != now.members.keys()
        },
        renamed={label: (was.name, now.name) for label, was, now in shared if was.name != now.name},
        templates=Changes(
            _templates_only_in(new.grammar, old.grammar),
            _templates_only_in(old.grammar, new.grammar),
        ),
    )


def uncovered_of(snapshot: Snapshot) -> dict[str, Any]:
    """The commonest utterances of its stream that a snapshot does not accept."""
    utterances = [{"text": text, "count": count} for text, count in snapshot.uncovered]
    return {"version": snapshot.version, "coverage": snapshot.coverage, "uncovered": utterances}


def _classes_only_in(
    one: dict[str, PhraseClass], other: dict[str, PhraseClass]
) -> dict[str, list[str]]:
    return {label: list(found.members) for label, found in one.items() if label not in other}


def _members_only_in(one: PhraseClass, other: PhraseClass) -> list[str]:
    return [member for member in one.members if member not in other.members]


def _templates_only_in(one: Grammar, other: Grammar) -> list[ChangedTemplate]:
    known = {template.classes for template in other.templates}
    return [
        ChangedTemplate(template.classes, render_template(one, template), template.uses)
        for template in one.templates
        if template.classes not in known
    ]
