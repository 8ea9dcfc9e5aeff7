"""Carry edits into learned rules at once. The next learning aligns the utterances with them."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain, count

from ablstream.grammar.model import Grammar, Intent, PhraseClass
from ablstream.grammar.rules.rule import Example, Part, Rule, Slot, read_choice, write_choice
from ablstream.learn.edits import holding
from ablstream.learn.rules.wording import rule_text


@dataclass(frozen=True, eq=False)
class Learned:
    grammar: Grammar  # with the edits of its time
    blocks: frozenset[str]
    samples: list[dict[str, list[str]]]  # [intent]: its commonest values of each class
    phrases: Callable[[int], tuple[Example, ...]]  # of an intent

    def leads_to(self, grammar: Grammar, blocks: Collection[str]) -> bool:
        """False if an edit was undone, as the rules have lost what it hid or joined."""
        was, now = self.grammar, grammar
        names = Counter(intent.name for intent in was.intents.values() if intent.name)
        return (
            self.blocks.issubset(blocks)
            and all(
                k in now.classes and now.classes[k].name for k, c in was.classes.items() if c.name
            )
            and all(
                names[i.name or ""] < 2 or now.intents[k].name == i.name
                for k, i in was.intents.items()
            )
        )

    def edited(self, grammar: Grammar, blocks: Collection[str]) -> Grammar:
        """`grammar` with the learned rules, as its names, pins and blocks change them."""
        learned, edit = self.grammar, _Edit(self.grammar, grammar, {*blocks} - self.blocks)
        grammar = replace(
            grammar,
            slots={key: edit.values(entry) for key, entry in learned.slots.items()},
            openings=edit.unblocked(learned.openings),
            closings=edit.unblocked(learned.closings),
        )
        intents = {}
        for number, (label, intent) in enumerate(grammar.intents.items()):
            own = learned.intents[label]
            if edit.touched and not edit.touched.isdisjoint(self._vocabularies[number]):
                own = edit.intent(grammar, own, self.samples[number])
            phrases = edit.examples(self.phrases(number)) if intent.name else ()
            intents[label] = replace(
                intent, rules=own.rules, annotated=own.annotated, taught=own.taught, phrases=phrases
            )
        return replace(grammar, intents=intents)

    @cached_property
    def _vocabularies(self) -> list[set[str]]:
        """[intent]: its words, and its slots' keys."""
        return [
            {key for example in intent.annotated for *_, key in example.slots}.union(
                _words(" ".join({c for r in intent.rules for p in r.parts for c in p.choices})),
                " ".join(example.phrase for example in intent.annotated).split(" "),
            )
            for intent in self.grammar.intents.values()
        ]


class _Edit:
    def __init__(self, old: Grammar, new: Grammar, blocks: set[str]) -> None:
        self._classes, self._blocks = new.classes, blocks
        self._gone = old.classes.keys() - new.classes.keys()
        changed = {key: c for key, c in new.classes.items() if old.classes.get(key) != c}
        # The members of a named class are its slot, wherever they were wording.
        self._named = {
            tuple(member.split(" ")): key
            for key, entry in changed.items()
            if entry.name
            for member in entry.members
        }
        self._longest = max(map(len, self._named), default=0)
        self.touched = self._gone.union(changed, (words[0] for words in self._named))
        self.touched.update(block.split(" ")[0] for block in blocks)
        self.choice = cache(self._choice)

    def unblocked(self, phrases: dict[str, int]) -> dict[str, int]:
        blocked = holding(phrases, self._blocks)
        return {phrase: uses for phrase, uses in phrases.items() if phrase not in blocked}

    def values(self, entry: PhraseClass) -> PhraseClass:
        return replace(entry, members=self.unblocked(entry.members))

    def _choices(self, choices: dict[str, int]) -> dict[str, int]:
        edited = Counter[str]()
        for choice, uses in choices.items():
            edited[self.choice(choice)] += uses
        return {choice: uses for choice, uses in edited.most_common() if choice}

    def examples(self, examples: tuple[Example, ...]) -> tuple[Example, ...]:
        if not self.touched:
            return examples
        blocked = holding((example.phrase for example in examples), self._blocks)
        return tuple(self._example(e) for e in examples if e.phrase not in blocked)

    def intent(self, grammar: Grammar, intent: Intent, samples: dict[str, list[str]]) -> Intent:
        rules = (self._rule(grammar, rule, samples) for rule in intent.rules)
        return replace(
            intent,
            rules=tuple(filter(None, rules)),
            annotated=self.examples(intent.annotated),
            taught=len(self.examples(intent.annotated[: intent.taught])),
        )

    def _rule(self, grammar: Grammar, rule: Rule, samples: dict[str, list[str]]) -> Rule | None:
        old = [(n, choice) for n, part in enumerate(rule.parts) for choice in part.choices]
        if self.touched.isdisjoint(_words(" ".join(choice for _, choice in old))):
            return rule
        old.insert(0, (-1, ""))
        steps = list(zip(rule.steps[::3], rule.steps[1::3], rule.steps[2::3], strict=True))
        # A blocked phrase may also begin in one choice and end in the next. The rarer goes.
        pairs = {f"{old[a][1]} {old[b][1]}": (old[a], old[b]) for a, b, _ in steps if a and b}
        split = (pairs[pair] for pair in holding(pairs, self._blocks))
        barred = {
            min(pair, key=lambda place: rule.parts[place[0]].choices[place[1]])
            for pair in split
            if all(self.choice(choice) for _, choice in pair)
        }
        parts, places, share = [], {(-1, ""): 0}, 1.0
        for n, part in enumerate(rule.parts):
            choices = self._choices(
                {c: uses for c, uses in part.choices.items() if (n, c) not in barred}
            )
            share *= (sum(choices.values()) + part.skipped) / (
                sum(part.choices.values()) + part.skipped
            )
            if not choices and (part.guard or not part.optional):
                return None
            places.update(zip(((n, choice) for choice in choices), count(len(places))))
            parts += [Part(choices, part.skipped, part.guard)] * bool(choices)
        numbers = [
            0,
            *(
                places.get((n, self.choice(c))) if (n, c) not in barred else None
                for n, c in old[1:]
            ),
        ]
        merged = Counter[tuple[int, int]]()
        for source, target, uses in steps:
            if (a := numbers[source]) is not None and (b := numbers[target]) is not None:
                merged[a, b] += uses
        taken = tuple(chain.from_iterable((*pair, uses) for pair, uses in merged.items()))
        text = rule_text(grammar, tuple(parts), taken, samples)
        if holding([text], self._blocks):
            return None
        return Rule(text, round(rule.uses * share), tuple(parts), round(rule.listed * share), taken)

    def _choice(self, choice: str) -> str:
        """Empty if it must go."""
        if self.touched.isdisjoint(words := _words(choice)):
            return choice
        items = read_choice(choice)
        if holding([" ".join(words)], self._blocks) or not set(map(Slot, self._gone)).isdisjoint(
            items
        ):
            return ""
        for start, end, key in reversed(self._members(items)):
            items[start:end] = [Slot(key)]
        return write_choice(items)

    def _example(self, example: Example) -> Example:
        if not (self._named or self._gone):
            return example
        items: list[str | Slot] = list(example.phrase.split(" "))
        slots = [slot for slot in example.slots if slot[2] not in self._gone]
        for start, end, key in list(slots):
            if key in self._classes and tuple(items[start:end]) in self._named:
                slots.remove((start, end, key))
            else:
                items[start:end] = [Slot(key)] * (end - start)
        return Example(example.phrase, tuple(sorted([*slots, *self._members(items)])))

    def _members(self, items: Sequence[str | Slot]) -> list[tuple[int, int, str]]:
        """Where members of named classes stand: the longest, from the left."""
        found, start = [], 0
        while start < len(items):
            end = min(start + self._longest, len(items)) if items[start] in self.touched else start
            while end > start and tuple(items[start:end]) not in self._named:
                end -= 1
            if end > start:
                found.append((start, end, self._named[tuple(map(str, items[start:end]))]))
            start = max(end, start + 1)
        return found


def _words(choice: str) -> list[str]:
    """With each slot as its key."""
    return [item.key if isinstance(item, Slot) else item for item in read_choice(choice)]
