"""The engine's calls for editing the grammar. Each checks its edit, and adds it to those made."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypedDict, TypeVar

from ablstream.engine.core import Core
from ablstream.errors import EditError
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import Edits, holding
from ablstream.learn.warm_start import WarmStart
from ablstream.teach.checks import check_name
from ablstream.text.batch import several
from ablstream.text.mentions import with_compounds

Member = TypedDict("Member", {"phrase": str, "class": str, "name": str | None})
Value = TypeVar("Value")

LONGEST_PIN = 32


class Editing(Core):
    """Each edit publishes. A class is given by its id, or by a name that only it has."""

    @property
    def edits(self) -> Edits:
        return self._publisher.edits

    def name(self, class_id: str, name: str, version: int | None = None) -> Snapshot:
        """Name a class, which makes it a slot, or an intent or topic, by its typical utterances.

        `version` is the snapshot in which the intent or topic was read, as new text moves them.
        """
        with self._editing() as (edits, newest):
            read = (
                newest if version is None or class_id[:1] == "x" else self.snapshots.load(version)
            )
            if class_id[:1] == "t" and class_id[1:].isdecimal():  # a name may have taken it over
                kept = (self.snapshots.load(info.version) for info in self.snapshots.list()[::-1])
                read = next((s for s in chain([read], kept) if class_id in s.grammar.topics), read)
            typical = partial(self._publisher.typical, snapshot=read)
            if class_id in read.grammar.topics:
                labels = _to_name(read, class_id)
            # One name may take over an intent that was next on the person's list.
            elif class_id not in read.grammar.intents and typical(class_id):
                labels = [class_id]
            else:
                labels = [_find(read, class_id, intents=True)]
            name = check_name(name, "class" if labels[0][0] == "x" else "intent", EditError)
            taught = self.store.get("intent_ids", {}).get("of_name", {})
            old = next((old for old, number in taught.items() if f"i{number}" in labels), None)
            if old == name:
                return newest
            if old:
                raise EditError(f"{class_id} exists only through its answers. Use `rename`.")
            new = [label for label in labels if label[0] == "i" and label not in edits.examples]
            examples = edits.examples | {label: typical(label) for label in new}
            names = edits.names | dict.fromkeys(labels, name)
            return self._publisher.change(replace(edits, names=names, examples=examples))

    def unname(self, class_id: str) -> Snapshot:
        """Take a name away, or those of a topic's intents."""
        with self._editing() as (edits, newest):
            if topic := newest.grammar.topics.get(class_id):
                labels = topic.intents
            elif class_id in edits.names:
                labels = (class_id,)
            else:
                labels = (_find(newest, class_id, intents=True),)
            if edits.names.keys().isdisjoint(labels):
                raise EditError(f"Nobody has named {class_id}.")
            names, examples = _without(edits.names, *labels), _without(edits.examples, *labels)
            return self._publisher.change(replace(edits, names=names, examples=examples))

    def pin(self, phrase: str, class_id: str) -> Snapshot:
        """Keep a phrase in a class, however rare it is."""
        with self._editing() as (edits, newest):
            words, label = self._spelled(phrase), _find(newest, class_id)
            return self._publisher.change(_pinned(edits, [words], label))

    def unpin(self, phrase: str) -> Snapshot:
        """Leave a phrase to the learner again."""
        with self._editing() as (edits, _):
            if (words := self._spelled(phrase)) not in edits.pins:
                raise EditError("That phrase is not pinned.")
            return self._publisher.change(replace(edits, pins=_without(edits.pins, words)))

    def remove(self, phrase: str, class_id: str) -> Snapshot:
        """Take one member out of one class. Longer members that hold it stay."""
        with self._editing() as (edits, newest):
            label = _find(newest, class_id, phrase=(words := self._spelled(phrase)))
            left = edits.removals.get(words, ())
            if label in left and edits.pins.get(words) != label:
                return newest
            if words not in newest.grammar.classes[label].members:
                raise EditError(f"That phrase is not a member of {class_id}.")
            if not edits.strays:
                edits, strays = self._take_id(edits)
                edits = replace(edits, strays=strays)
            pins, removals = _without(edits.pins, words), {words: sorted({*left, label})}
            edits = replace(edits, pins=pins, removals=edits.removals | removals)
            return self._publisher.change(edits)

    def unremove(self, phrase: str, class_id: str) -> Snapshot:
        """Let a removed member back."""
        with self._editing() as (edits, _):
            left = edits.removals.get(words := self._spelled(phrase), [])
            rest = [label for label in left if class_id not in (label, edits.names.get(label))]
            if rest == left:
                raise EditError(f"That phrase was not removed from {class_id}.")
            removals = edits.removals | {words: rest} if rest else _without(edits.removals, words)
            return self._publisher.change(replace(edits, removals=removals))

    def new_class(self, name: str, phrases: Iterable[str]) -> Snapshot:
        """Start a named class, with these phrases pinned to it."""
        with self._editing() as (edits, newest):
            name, classes = check_name(name, "class", EditError), newest.grammar.classes
            if not (members := list(map(self._spelled, several(phrases)))):
                raise EditError("A new class needs at least one phrase.")
            if taken := [label for label, entry in classes.items() if entry.name == name]:
                raise EditError(
                    f"{taken[0]} is already called {name!r}. Pin the phrases to it instead."
                )
            edits, label = self._take_id(edits)
            edits = replace(edits, names=edits.names | {label: name})
            return self._publisher.change(_pinned(edits, members, label))

    def block(self, phrase: str) -> Snapshot:
        """Keep a phrase out of the grammar. Pins that hold it come back if it is unblocked."""
        with self._editing() as (edits, newest):
            if edits.hash_of(words := self._spelled(phrase)) in edits.hashed_blocks:
                return newest
            blocks = tuple(sorted({*edits.blocks, words}))
            return self._publisher.change(replace(edits, blocks=blocks))

    def unblock(self, phrase: str) -> Snapshot:
        """Let a blocked phrase back in."""
        with self._editing() as (edits, _):
            words = self._spelled(phrase)
            if words not in edits.blocks and edits.hash_of(words) not in edits.hashed_blocks:
                raise EditError("That phrase is not blocked.")
            blocks = tuple(block for block in edits.blocks if block != words)
            hashed = _without(edits.hashed_blocks, edits.hash_of(words))
            return self._publisher.change(replace(edits, blocks=blocks, hashed_blocks=hashed))

    def members(self, phrase: str, exact: bool = False) -> list[Member]:
        """The newest snapshot's members that hold the phrase, which is what a block would take.

        With `exact`, only the phrase itself: a pin would take it from that class.
        """
        words, newest = self._spelled(phrase), self.snapshots.newest()
        forms = with_compounds([words], newest.parser.segmenter.known_words if newest else ())
        return [
            {"phrase": member, "class": label, "name": entry.name}
            for label, entry in (newest.grammar.classes.items() if newest else ())
            for member in sorted(holding(entry.members, forms))
            if member == words or not exact
        ]

    @contextmanager
    def _editing(self) -> Iterator[tuple[Edits, Snapshot]]:
        """The edits so far and the newest snapshot, which nobody else changes meanwhile."""
        with self._publisher.composing() as (_, newest):
            yield self.edits.respelled(newest.parser.tokenizer.respell), newest

    def _spelled(self, phrase: str) -> str:
        """As the newest snapshot spells it."""
        words, newest = self._read_phrase(phrase), self.snapshots.newest()
        return newest.parser.tokenizer.respell(words) if newest else words

    def _take_id(self, edits: Edits) -> tuple[Edits, str]:
        free_id = WarmStart.from_dict(self.store.get("memory")).free_id(edits.last_id)
        number = max(free_id, edits.last_id + 1)
        return replace(edits, last_id=number), f"x{number}"


def _pinned(edits: Edits, phrases: list[str], label: str) -> Edits:
    if any(phrase.count(" ") >= LONGEST_PIN for phrase in phrases):
        raise EditError(f"A pinned phrase has at most {LONGEST_PIN} words.")
    if blocked := edits.hidden_among(phrases):
        raise EditError(f"{min(blocked)!r} holds a phrase that is blocked. Unblock that first.")
    return replace(edits, pins=edits.pins | dict.fromkeys(phrases, label))


def _without(table: dict[str, Value], *unwanted: str) -> dict[str, Value]:
    return {key: value for key, value in table.items() if key not in unwanted}


def _to_name(snapshot: Snapshot, topic: str) -> list[str]:
    """Its intents that have no name, or else all of them, if they have the same."""
    intents = snapshot.grammar.intents
    names = {label: intents[label].name for label in snapshot.grammar.topics[topic].intents}
    if None not in names.values() and len(set(names.values())) > 1:
        raise EditError(f"The intents of {topic} have names already. Use `rename`.")
    return [label for label, name in names.items() if not name] or list(names)


def _find(snapshot: Snapshot, wanted: str, intents: bool = False, phrase: str = "") -> str:
    """By its id, or by a name that only it has, or that only it has among holders of `phrase`."""
    classes = snapshot.grammar.classes
    entries = [*classes.items(), *(snapshot.grammar.intents.items() if intents else ())]
    found = [label for label, entry in entries if wanted in (label, entry.name)]
    found = [label for label in found if phrase and phrase in classes[label].members] or found
    if len(found) != 1:
        what = "class, intent or topic" if intents else "class"
        which = f"more than one {what} ({', '.join(found)})" if found else f"no {what}"
        raise EditError(f"Snapshot {snapshot.version} has {which} called {wanted!r}.")
    return found[0]
