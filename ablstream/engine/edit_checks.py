"""Check people's edits, and apply them to those already made."""

import re
from collections.abc import Callable
from dataclasses import replace

from ablstream.errors import EditError
from ablstream.grammar.snapshot import Snapshot
from ablstream.learn.edits import Edits
from ablstream.text.admission import admit_phrase
from ablstream.text.tokenizer import PLACEHOLDERS, Tokenizer, holds

Change = Callable[[Edits, Snapshot | None], Edits]  # given the newest snapshot

LONGEST_NAME = 64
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


def with_name(edits: Edits, snapshot: Snapshot | None, class_id: str, name: str) -> Edits:
    class_id = _find_class(snapshot, class_id)
    if not 0 < len(name.strip()) <= LONGEST_NAME or not name.isprintable():
        raise EditError(f"A name is 1 to {LONGEST_NAME} printable characters.")
    if re.fullmatch(r"[xy]\d+", name.strip()):
        raise EditError("A name cannot look like a class id.")
    return replace(edits, names=edits.names | {class_id: name.strip()})


def without_name(edits: Edits, snapshot: Snapshot | None, class_id: str) -> Edits:
    if class_id not in edits.names:
        raise EditError(f"Class {_find_class(snapshot, class_id)} has no name.")
    return replace(edits, names={k: v for k, v in edits.names.items() if k != class_id})


def with_pin(edits: Edits, snapshot: Snapshot | None, phrase: str, class_id: str) -> Edits:
    if phrase.count(" ") >= LONGEST_PIN:
        raise EditError(f"A pinned phrase has at most {LONGEST_PIN} words.")
    if edits.blocked_among([phrase]):
        raise EditError("The phrase holds one that is blocked. Unblock that first.")
    return replace(edits, pins=edits.pins | {phrase: _find_class(snapshot, class_id)})


def without_pin(edits: Edits, phrase: str) -> Edits:
    if phrase not in edits.pins:
        raise EditError("That phrase is not pinned.")
    return replace(edits, pins={k: v for k, v in edits.pins.items() if k != phrase})


def with_block(edits: Edits, phrase: str) -> Edits:
    pins = without_mention(edits, phrase).pins
    return replace(edits, pins=pins, blocks=tuple(sorted({*edits.blocks, phrase})))


def without_block(edits: Edits, phrase: str) -> Edits:
    if phrase not in edits.blocks:
        raise EditError("That phrase is not blocked.")
    return replace(edits, blocks=tuple(block for block in edits.blocks if block != phrase))


def without_mention(edits: Edits, phrase: str) -> Edits:
    return replace(
        edits,
        pins={pin: label for pin, label in edits.pins.items() if not holds(pin, phrase)},
        blocks=tuple(block for block in edits.blocks if not holds(block, phrase)),
    )


def _find_class(snapshot: Snapshot | None, wanted: str) -> str:
    """By its id, or by a name that only it has."""
    if snapshot is None:
        raise EditError("There are no classes yet: no snapshot has been published.")
    classes = snapshot.grammar.classes
    found = [label for label, entry in classes.items() if wanted in (label, entry.name)]
    if len(found) != 1:
        which = f"more than one class ({', '.join(found)})" if found else "no class"
        raise EditError(f"Snapshot {snapshot.version} has {which} called {wanted!r}.")
    return found[0]
