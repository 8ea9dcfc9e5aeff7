"""What people have decided about the grammar. It outranks what is learned."""

import secrets
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from itertools import chain
from typing import Any, Self

from ablstream.grammar.classes.segmenter_format import edit_statistics
from ablstream.grammar.model import Grammar, PhraseClass
from ablstream.grammar.values.model import NO_VALUES, Values
from ablstream.text.mentions import in_parts, with_compounds
from ablstream.text.spelling import fold
from ablstream.text.tokenizer import holds


@dataclass(frozen=True)
class Edits:
    """Phrases are normalised words joined by single spaces."""

    names: dict[str, str] = field(default_factory=dict)  # class or intent id -> name
    examples: dict[str, list[str]] = field(default_factory=dict)  # named intent's id -> utterances
    pins: dict[str, str] = field(default_factory=dict)  # phrase -> class id
    blocks: tuple[str, ...] = ()
    removals: dict[str, list[str]] = field(default_factory=dict)  # phrase -> ids of classes
    strays: str = ""  # the id of the class of wording that takes removed phrases
    last_id: int = 0  # the number in the last class id that an edit took
    # Blocks whose text was forgotten: keyed hash -> number of words.
    hashed_blocks: dict[str, int] = field(default_factory=dict)
    hash_key: str = ""
    values: Values = NO_VALUES  # stored apart, as they may be large
    # Only while text is being erased, and never stored: whether a phrase mentions it.
    erased: Callable[[str], bool] | None = field(default=None, compare=False)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), blocks=tuple(stored.get("blocks", ())))

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("erased", "values")}

    @property
    def kept_classes(self) -> set[str]:
        """The classes that someone relies on, which must outlive any relearning."""
        return {label for label in self.names if label[0] == "x"}.union(self.pins.values())

    @property
    def intent_names(self) -> dict[int, str]:
        """By the numbers in their ids."""
        return {int(label[1:]): name for label, name in self.names.items() if label[0] == "i"}

    def with_examples(self, kept: Callable[[str], bool]) -> Self:
        examples = {label: list(filter(kept, texts)) for label, texts in self.examples.items()}
        return replace(self, examples=examples)

    def blocked_among(self, phrases: Iterable[str]) -> set[str]:
        """The phrases that contain a blocked one."""
        return holding(phrases, self.blocks)

    def hash_of(self, phrase: str) -> str:
        return blake2b(
            fold(phrase).encode(), key=self.hash_key.encode(), digest_size=16
        ).hexdigest()

    def respelled(self, respell: Callable[[str], str]) -> Self:
        """With each phrase as the stream now spells it, which may be another case variant."""
        return replace(
            self,
            examples={label: list(map(respell, texts)) for label, texts in self.examples.items()},
            pins={respell(phrase): label for phrase, label in self.pins.items()},
            blocks=tuple(sorted(set(map(respell, self.blocks)))),
            removals={respell(phrase): labels for phrase, labels in self.removals.items()},
        )

    def forgetting(self, erased: Callable[[str], bool]) -> Self:
        """Without the text of the phrases that are `erased`. Blocks among them stay in force."""
        keyed = replace(self, hash_key=self.hash_key or secrets.token_hex(16))
        hashed = {keyed.hash_of(b): b.count(" ") + 1 for b in self.blocks if erased(b)}
        return replace(
            (keyed if hashed else self).with_examples(lambda text: not erased(text)),
            pins={phrase: label for phrase, label in self.pins.items() if not erased(phrase)},
            blocks=tuple(block for block in self.blocks if not erased(block)),
            removals={phrase: ids for phrase, ids in self.removals.items() if not erased(phrase)},
            hashed_blocks=self.hashed_blocks | hashed,
            values=self.values.without(erased),
            erased=erased,
        )

    def recognising(self, texts: Collection[str]) -> Self:
        """With the hashed blocks that these texts hold as plain ones too. Never store it."""
        lengths = set(self.hashed_blocks.values())
        found: set[str] = set()
        parted = (in_parts(text) for text in texts if not text.replace(" ", "").isalpha())
        for words in (text.split(" ") for text in chain(texts, parted)) if lengths else ():
            spans = (" ".join(words[i : i + n]) for n in lengths for i in range(len(words) - n + 1))
            found.update(span for span in spans if self.hash_of(span) in self.hashed_blocks)
        return replace(self, blocks=tuple(sorted(found.union(self.blocks)))) if found else self

    def hidden_among(self, phrases: Collection[str]) -> set[str]:
        """Those that a block takes, even a hashed one, in any case variant or in a compound."""
        if not (self.blocks or self.hashed_blocks):
            return set()
        folded = list(map(fold, phrases))
        blocks = list(map(fold, self.recognising(folded).blocks))
        hidden = holding(folded, with_compounds(blocks, " ".join(folded).split()))
        return {phrase for phrase in phrases if fold(phrase) in hidden}

    def unblocked_values(self) -> Values | None:
        """As a snapshot holds them."""
        hidden = self.hidden_among(list(self.values.texts()))
        values = self.values.without(hidden.__contains__) if hidden else self.values
        return values if values.slots else None

    def apply(self, grammar: Grammar) -> Grammar:
        """The learned grammar as edited. It reads no evidence, and takes milliseconds."""
        classes = self._edit_classes(grammar.classes)
        members = (phrase for entry in classes.values() for phrase in entry.members)
        pinned = holding(members, self.pins.keys() - self.blocked_among(self.pins))
        return replace(
            grammar,
            classes=classes,
            reading=edit_statistics(grammar.reading, self.blocked_among, pinned),
        )

    def _edit_classes(self, learned: dict[str, PhraseClass]) -> dict[str, PhraseClass]:
        """A class that is left unable to read anything goes, unless someone relies on it."""
        kept = self.kept_classes
        empty = {label: PhraseClass({}, False, label in kept) for label in [*kept, self.strays]}
        classes = learned | {label: empty[label] for label in sorted(empty.keys() - learned)}
        homes = {phrase: label for label, entry in learned.items() for phrase in entry.members}
        moves = {p: self.strays for p, ids in self.removals.items() if homes.get(p) in ids}
        moves |= self.pins
        blocked = self.blocked_among([*homes, *moves])

        changed: dict[str, dict[str, int]] = {}

        def members_of(label: str) -> dict[str, int]:
            if label not in changed:
                changed[label] = dict(classes[label].members)
            return changed[label]

        for phrase in blocked.union(moves):
            uses = members_of(homes[phrase]).pop(phrase) if phrase in homes else 1
            if phrase not in blocked:
                members_of(moves[phrase])[phrase] = uses
        for label, members in changed.items():
            commonest_first = sorted(members.items(), key=lambda member: (-member[1], member[0]))
            classes[label] = replace(classes[label], members=dict(commonest_first))
        for label in kept & self.names.keys():
            classes[label] = replace(classes[label], name=self.names[label], slot=True)
        return {label: c for label, c in classes.items() if c.members or c.open or label in kept}


def holding(phrases: Iterable[str], parts: Iterable[str]) -> set[str]:
    """The phrases that contain one of the parts as whole words."""
    starting: dict[str, list[str]] = {}
    for part in parts:
        starting.setdefault(part.split(" ", 1)[0], []).append(part)
    firsts = starting.keys()
    suspects = (p for p in phrases if not firsts.isdisjoint(p.split(" "))) if firsts else ()
    return {
        phrase
        for phrase in suspects
        if any(holds(phrase, part) for word in phrase.split(" ") for part in starting.get(word, ()))
    }
