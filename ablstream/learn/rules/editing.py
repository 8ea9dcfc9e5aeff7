"""Carry edits into learned rules at once. The next learning aligns the utterances with them."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from typing import Any

from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import Example, Rule, write_choice
from ablstream.learn.edits import holding
from ablstream.learn.rules.wording import Worded, with_text


@dataclass(frozen=True, eq=False)
class Draft:
    """What was learned of one intent."""

    rules: list[Worded]  # the most used first
    examples: dict[Example, bool]  # with whether each was taught
    traffic: float  # that the uses of its rules are out of

    @cached_property
    def vocabulary(self) -> set[str]:
        """Its words and slots, as choices write them."""
        choices = (c for rule, *_ in self.rules for part in rule.parts for c in part.choices)
        slots = (f"{{{key}}}" for example in self.examples for *_, key in example.slots)
        return set(" ".join(chain(choices, slots, (e.phrase for e in self.examples))).split())

    @cached_property
    def slots(self) -> set[str]:
        return {word[1:-1] for word in self.vocabulary if word.startswith("{")}

    def fields(self, traffic: float) -> dict[str, Any]:
        """Of the intent, which has so much traffic by now."""
        rules, growth = [rule for rule, *_ in self.rules], traffic / max(self.traffic, 1)
        if traffic != self.traffic:
            rules = [
                replace(rule, uses=int(rule.uses * growth), listed=int(rule.listed * growth))
                for rule in rules
            ]
        taught = sum(self.examples.values())
        return {"rules": tuple(rules), "annotated": tuple(self.examples), "taught": taught}


@dataclass(frozen=True, eq=False)
class Learned:
    grammar: Grammar  # with the edits of its time
    blocks: frozenset[str]
    drafts: list[Draft]  # [intent]
    traffic: list[float]  # [intent]

    def leads_to(self, grammar: Grammar, blocks: Collection[str]) -> bool:
        """False if an edit was undone or a class is gone, as the rules cannot follow that."""
        was, now = self.grammar.classes, grammar.classes
        stay = (key in now and (now[key].name or not entry.name) for key, entry in was.items())
        return self.blocks.issubset(blocks) and all(stay)

    def edited(self, grammar: Grammar, blocks: Collection[str]) -> Grammar:
        """`grammar` with the learned rules, as its names, pins and blocks change them."""
        was, edit = self.grammar, _Edit(self.grammar, grammar, {*blocks} - self.blocks)
        slots = {key: replace(c, members=edit.unblocked(c.members)) for key, c in was.slots.items()}
        openings, closings = map(edit.unblocked, (was.openings, was.closings))
        grammar, intents = replace(grammar, slots=slots, openings=openings, closings=closings), {}
        for n, (label, intent) in enumerate(grammar.intents.items()):
            draft = edit.draft(self.drafts[n], grammar)
            intents[label] = replace(intent, **draft.fields(self.traffic[n]))
        return replace(grammar, intents=intents)


class _Edit:
    def __init__(self, old: Grammar, new: Grammar, blocks: set[str]) -> None:
        changed = {key: c for key, c in new.classes.items() if old.classes.get(key) != c}
        # The members of a named class are its slot, wherever they were wording.
        self._named = named = {m: key for key, c in changed.items() if c.name for m in c.members}
        longest_first = map(re.escape, sorted(self._named, key=len, reverse=True))
        self._member = member = re.compile(rf"(?<!\S)(?:{'|'.join(longest_first) or '(?!)'})(?!\S)")
        self._classes = new.classes
        self._blocks = blocks | {write_choice(block.split(" ")) for block in blocks}
        self._choice = cache(lambda text: member.sub(lambda m: f"{{{named[m[0]]}}}", text))
        self.touched = {phrase.split(" ")[0] for phrase in (*self._named, *self._blocks)}
        self.touched.update(f"{{{key}}}" for key in changed)

    def unblocked(self, phrases: dict[str, int]) -> dict[str, int]:
        blocked = holding(phrases, self._blocks)
        return {phrase: uses for phrase, uses in phrases.items() if phrase not in blocked}

    def draft(self, draft: Draft, grammar: Grammar) -> Draft:
        if self.touched.isdisjoint(draft.vocabulary):
            return draft
        rules = [edited for worded in draft.rules for edited in self._rule(worded)]
        blocked = holding((example.phrase for example in draft.examples), self._blocks)
        examples = {
            self._example(e): t for e, t in draft.examples.items() if e.phrase not in blocked
        }
        return Draft(with_text(grammar, rules), examples, draft.traffic)

    def _rule(self, worded: Worded) -> Iterator[Worded]:
        """Nothing, if it cannot do without a blocked phrase."""
        (rule, ways, samples), old = worded, [(0, -1, "")]
        old += [
            (uses, n, c) for n, part in enumerate(rule.parts) for c, uses in part.choices.items()
        ]
        steps = list(zip(rule.steps[::3], rule.steps[1::3], rule.steps[2::3], strict=True))
        barred = holding((choice for *_, choice in old), self._blocks)
        # A blocked phrase may also begin in one choice and end in the next. The rarer goes.
        pairs = [(old[a], old[b]) for a, b, _ in steps if barred.isdisjoint((old[a][2], old[b][2]))]
        barred.update(min(a, b)[2] for a, b in pairs if holding([f"{a[2]} {b[2]}"], self._blocks))
        parts, numbers, share = [], {(-1, ""): 0}, 1.0
        for n, part in enumerate(rule.parts):
            choices = Counter[str]()
            for choice, uses in part.choices.items():
                choices[self._choice(choice)] += uses * (choice not in barred)
            share *= (choices.total() + part.skipped) / (sum(part.choices.values()) + part.skipped)
            if kept := dict((+choices).most_common()):
                parts.append(replace(part, choices=kept))
                numbers |= {(n, choice): k for k, choice in enumerate(kept, len(numbers))}
            elif part.guard or not part.optional:
                return
        new = [-1 if c in barred else numbers[n, self._choice(c)] for _, n, c in old]
        taken = [(new[a], new[b], uses) for a, b, uses in steps if -1 not in (new[a], new[b])]
        ways = [way for way in ways if barred.isdisjoint(way)]
        ways = [way for way in ways if not holding([" ".join(filter(None, way))], self._blocks)]
        if ways:
            uses, listed = round(rule.uses * share), round(rule.listed * share)
            edited = Rule("", uses, tuple(parts), listed, tuple(chain.from_iterable(taken)))
            yield edited, [tuple(map(self._choice, way)) for way in ways], samples

    def _example(self, example: Example) -> Example:
        slots = set(example.slots)
        for found in self._member.finditer(example.phrase):
            start, end = (example.phrase.count(" ", 0, at) for at in found.span())
            under = {slot for slot in slots if slot[0] <= end and slot[1] > start}
            if all(slot[:2] == (start, end + 1) and slot[2] in self._classes for slot in under):
                slots = slots - under | {(start, end + 1, self._named[found[0]])}
        return Example(example.phrase, tuple(sorted(slots)))
