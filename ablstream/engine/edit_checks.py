"""Check people's edits, and add them to those already made."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from ablstream.errors import EditError
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import Edits, holding
from ablstream.teach.checks import check_name
from ablstream.text.admission import admit_phrase
from ablstream.text.mentions import with_compounds
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer

Change = Callable[[Edits, Snapshot | None], Edits]  # given the newest snapshot
Value = TypeVar("Value")

LONGEST_PIN = 32


def read_phrase(text: str, tokenizer: Tokenizer) -> str:
    """The phrase as the grammar writes it."""
    words = admit_phrase(text, tokenizer, EditError)
    for placeholder in PLACEHOLDERS:
        if words.count(placeholder) > text.count(placeholder):
            raise EditError(
                f"Part of the phrase is masked: only {placeholder} was ever stored. "
                f"Write {placeholder} in its place to mean every such detail."
            )
    return " ".join(words)


def with_name(
    edits: Edits,
    snapshot: Snapshot | None,
    wanted: str,
    name: str,
    taught: dict[str, int],
    typical: Callable[[str], list[str]],
) -> Edits:
    """`taught` has the id numbers of the intents that only answers made, by name."""
    # One name may take over an intent that was next on the person's list.
    is_hidden = wanted not in _published(snapshot).grammar.intents and typical(wanted)
    label = wanted if is_hidden else _find(snapshot, wanted, intents=True)
    name = check_name(name, "class" if label[0] == "x" else "intent", EditError)
    old = next((old for old, number in taught.items() if label == f"i{number}"), None)
    if old == name:
        return edits
    if old:
        raise EditError(f"{label} exists only through its answers. Change those to rename it.")
    if label[0] == "i" and label not in edits.examples:
        edits = replace(edits, examples=edits.examples | {label: typical(label)})
    return replace(edits, names=edits.names | {label: name})


def without_name(edits: Edits, snapshot: Snapshot | None, wanted: str) -> Edits:
    label = wanted if wanted in edits.names else _find(snapshot, wanted, intents=True)
    if label not in edits.names:
        raise EditError(f"Nobody has named {label}.")
    return replace(
        edits, names=_without(edits.names, label), examples=_without(edits.examples, label)
    )


def with_pin(edits: Edits, snapshot: Snapshot | None, phrase: str, class_id: str) -> Edits:
    return _pinned(edits, [phrase], _find(snapshot, class_id))


def without_pin(edits: Edits, phrase: str) -> Edits:
    if phrase not in edits.pins:
        raise EditError("That phrase is not pinned.")
    return replace(edits, pins=_without(edits.pins, phrase))


def with_class(
    edits: Edits, snapshot: Snapshot | None, name: str, phrases: list[str], free_id: int
) -> Edits:
    """`free_id` is a number from which on the learner has given out no id."""
    name, classes = check_name(name, "class", EditError), _published(snapshot).grammar.classes
    if not phrases:
        raise EditError("A new class needs at least one phrase.")
    if taken := [label for label, entry in classes.items() if entry.name == name]:
        raise EditError(f"{taken[0]} is already called {name!r}. Pin the phrases to it instead.")
    edits, label = _take_id(edits, free_id)
    return _pinned(replace(edits, names=edits.names | {label: name}), phrases, label)


def with_removal(
    edits: Edits, snapshot: Snapshot | None, phrase: str, class_id: str, free_id: int
) -> Edits:
    label = _find(snapshot, class_id, phrase=phrase)
    if label in edits.removals.get(phrase, ()) and edits.pins.get(phrase) != label:
        return edits
    if phrase not in _published(snapshot).grammar.classes[label].members:
        raise EditError(f"That phrase is not a member of {class_id}.")
    if not edits.strays:
        edits, strays = _take_id(edits, free_id)
        edits = replace(edits, strays=strays)
    removals = edits.removals | {phrase: sorted({*edits.removals.get(phrase, ()), label})}
    return replace(edits, pins=_without(edits.pins, phrase), removals=removals)


def without_removal(edits: Edits, phrase: str, class_id: str) -> Edits:
    left = edits.removals.get(phrase, [])
    others = [label for label in left if class_id not in (label, edits.names.get(label))]
    if others == left:
        raise EditError(f"That phrase was not removed from {class_id}.")
    removals = edits.removals | {phrase: others} if others else _without(edits.removals, phrase)
    return replace(edits, removals=removals)


def with_block(edits: Edits, phrase: str) -> Edits:
    """Pins that hold the phrase are kept, and come back if it is unblocked."""
    if edits.hash_of(phrase) in edits.hashed_blocks:
        return edits
    return replace(edits, blocks=tuple(sorted({*edits.blocks, phrase})))


def without_block(edits: Edits, phrase: str) -> Edits:
    if phrase not in edits.recognising([phrase]).blocks:
        raise EditError("That phrase is not blocked.")
    return replace(
        edits,
        blocks=tuple(block for block in edits.blocks if block != phrase),
        hashed_blocks=_without(edits.hashed_blocks, edits.hash_of(phrase)),
    )


def _pinned(edits: Edits, phrases: list[str], label: str) -> Edits:
    if any(phrase.count(" ") >= LONGEST_PIN for phrase in phrases):
        raise EditError(f"A pinned phrase has at most {LONGEST_PIN} words.")
    blocks = with_compounds(edits.recognising(phrases).blocks, " ".join(phrases).split(" "))
    if blocked := holding(phrases, blocks):
        raise EditError(f"{min(blocked)!r} holds a phrase that is blocked. Unblock that first.")
    return replace(edits, pins=edits.pins | dict.fromkeys(phrases, label))


def _take_id(edits: Edits, free_id: int) -> tuple[Edits, str]:
    number = max(free_id, edits.last_id + 1)
    return replace(edits, last_id=number), f"x{number}"


def _without(table: dict[str, Value], unwanted: str) -> dict[str, Value]:
    return {key: value for key, value in table.items() if key != unwanted}


def _published(snapshot: Snapshot | None) -> Snapshot:
    if snapshot is None:
        raise EditError("There are no classes yet: no snapshot has been published.")
    return snapshot


def _find(snapshot: Snapshot | None, wanted: str, intents: bool = False, phrase: str = "") -> str:
    """By its id, or by a name that only it has, or that only it has among holders of `phrase`."""
    snapshot = _published(snapshot)
    classes = snapshot.grammar.classes
    entries = [*classes.items(), *(snapshot.grammar.intents.items() if intents else ())]
    found = [label for label, entry in entries if wanted in (label, entry.name)]
    found = [label for label in found if phrase and phrase in classes[label].members] or found
    if len(found) != 1:
        what = "class or intent" if intents else "class"
        which = f"more than one {what} ({', '.join(found)})" if found else f"no {what}"
        raise EditError(f"Snapshot {snapshot.version} has {which} called {wanted!r}.")
    return found[0]
