"""Sentences that show a template as people say it."""

import math
import random
from itertools import product

from ablstream.export.paths import Labels
from ablstream.export.spacing import Spacing
from ablstream.export.word_lists import WordLists
from ablstream.grammar.model import Grammar

_DRAWS = 4  # for each example wanted, as some come out the same


class Examples:
    """An example is a member for each class of its template. The lexicon must be as typed."""

    def __init__(self, grammar: Grammar, lexicon: WordLists, spacing: Spacing) -> None:
        self._lexicon, self._spacing = lexicon, spacing
        self._wordings = {template.classes: template.wording for template in grammar.templates}

    def commonest(self, template: Labels) -> tuple[str, ...]:
        return tuple(next(iter(members)) for members in self._choices(template))

    def several(self, template: Labels, count: int) -> list[tuple[str, ...]]:
        """All examples if there are at most `count`; otherwise a sample by use."""
        choices = self._choices(template)
        if math.prod(map(len, choices)) <= count:
            return list(product(*choices))
        rng = random.Random(" ".join(template))
        columns = [rng.choices(list(c), list(c.values()), k=_DRAWS * count) for c in choices]
        return list(dict.fromkeys(zip(*columns, strict=True)))[:count]

    def _choices(self, template: Labels) -> list[dict[str, int]]:
        wording = self._wordings.get(template) or [()] * len(template)
        choices = []
        for label, usual in zip(template, wording, strict=True):
            members = self._lexicon.entries[label].members
            typed = [self._spacing.join(phrase.split(" ")) for phrase in usual]
            choices.append({text: members[text] for text in typed if text in members} or members)
        return choices
