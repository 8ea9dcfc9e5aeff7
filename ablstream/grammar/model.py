"""The grammar as plain data: phrase classes, intents with their rules, and topics."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta

from ablstream.grammar.rules.rule import Example, Phrase, Rule, Uses

UNCLASSED = "x0"  # the label of a phrase when there is no class yet; never a class's id
OUT_OF_SCOPE = "out_of_scope"  # the intent of answers that teach what to refuse

ClassId = Annotated[str, Meta(pattern=r"^x[1-9][0-9]{0,7}\Z")]
IntentId = Annotated[str, Meta(pattern=r"^i[1-9][0-9]*\Z")]
TopicId = Annotated[str, Meta(pattern=r"^t[1-9][0-9]*\Z")]


@dataclass(frozen=True)
class PhraseClass:
    """Phrases that substitute for each other. A member is its words joined by single spaces."""

    members: dict[Phrase, Uses]  # estimated uses in the stream, commonest first
    open: bool  # also reads a run of words that are in no member of any class
    slot: bool  # holds values (cities, dates) rather than wording ("show me", "list")
    unknown: Uses = 0  # estimated uses by phrases too rare to publish
    name: str | None = None  # given by a person
    patterns: tuple[str, ...] = ()  # of numbers and codes too private to list; 9 is any digit


@dataclass(frozen=True)
class Intent:
    """Utterances that ask for the same thing."""

    name: str | None  # given or taught by a person; intents that share a name are one
    uses: Uses  # estimated utterances in the stream
    share: float  # of the stream's traffic
    keywords: tuple[str, ...]
    examples: tuple[str, ...] = ()  # whole utterances that are public
    rules: tuple[Rule, ...] = ()  # commonest first
    missed: Uses = 0  # of its `uses`, those that are unfamiliar, by their score
    annotated: tuple[Example, ...] = ()  # its taught and public utterances, with their slots
    taught: Uses = 0  # how many of those, from the first on, were taught
    title: str = ""  # a public phrase that is typical of it, or else its name


@dataclass(frozen=True)
class Topic:
    """Intents that are about the same thing."""

    title: str
    intents: tuple[str, ...]  # commonest first


@dataclass(frozen=True)
class Hypothesis:
    """A phrase that may be a unit of the grammar."""

    phrase: str
    count: int
    strength: float


@dataclass(frozen=True)
class Grammar:
    """Classes are keyed by ids such as "x17", which stay the same from snapshot to snapshot."""

    classes: dict[ClassId, PhraseClass]
    # Plain data with which `Segmenter` reads phrases that are not members. It can do without.
    reading: dict[str, Any] = field(default_factory=dict)
    # By ids such as "i12", commonest first.
    intents: dict[IntentId, Intent] = field(default_factory=dict)
    slots: dict[str, PhraseClass] = field(default_factory=dict)  # the values of taught slots
    # What may come before and after any rule, such as "could you" and "please", with its uses.
    openings: dict[Phrase, Uses] = field(default_factory=dict)
    closings: dict[Phrase, Uses] = field(default_factory=dict)
    # By ids such as "t3": the topic of all intents, and then the two parts of each split in turn.
    topics: dict[TopicId, Topic] = field(default_factory=dict)
    top_level: int = 1  # how many topics there are unless a count is asked for
    hypotheses: list[Hypothesis] = field(default_factory=list)  # strongest first

    def values_of(self, key: str) -> PhraseClass:
        """The taught slot or the class that a rule writes as `{key}`."""
        return self.slots.get(key) or self.classes[key]


def entity_of(slot: str) -> str:
    """A slot's name without its role: `city` for `city.origin`."""
    return slot.partition(".")[0]
