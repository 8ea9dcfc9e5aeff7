"""Give a grammar's intents their rules and examples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ablstream.arrays import Int32s
from ablstream.grammar.model import Grammar
from ablstream.grammar.slots.tagger import Tagger
from ablstream.learn.rules.alignment import align
from ablstream.learn.rules.corpus import Corpus, in_halves
from ablstream.learn.rules.description import choose_examples, describe_rules
from ablstream.learn.rules.editing import Draft, Learned
from ablstream.learn.rules.fillers import find_fillers
from ablstream.learn.rules.matching import match_rules, without_strays
from ablstream.learn.rules.table import tabulate
from ablstream.learn.rules.tokens import Answers, Tokens, list_values
from ablstream.learn.utterances import Utterances


class RuleLearner:
    """Keep it between edits: it aligns again only after answers, or when an edit is undone."""

    def __init__(self, utterances: Utterances) -> None:
        self._utterances = utterances
        self._last: tuple[object, Learned] | None = None

    def add_rules(
        self,
        grammar: Grammar,
        intent_of: Int32s,
        tagger: Tagger | None = None,
        answers: Answers = (),
        blocks: Sequence[str] = (),
    ) -> Grammar:
        """`intent_of` indexes `grammar.intents`, for each of the utterances."""
        names = [intent.name for intent in grammar.intents.values()]
        pooled = [name and names.index(name) for name in names]
        inputs = tuple(answers), list(grammar.intents), pooled, intent_of.tobytes()
        if not (self._last and self._last[0] == inputs and self._last[1].leads_to(grammar, blocks)):
            sample, cut = self._utterances, self._utterances.phrases
            corpus, tagged = Corpus.gather(sample, intent_of, names, answers, blocks), None
            if tagger:
                found = tagger.tag(corpus.sample, cut, intent_of, sample.public_words)
                tagged = found, tagger.names
            tokens = Tokens.read(corpus, grammar, cut, tagged, answers)
            self._last = inputs, _learn(tokens, grammar, blocks)
        return self._last[1].edited(grammar, blocks)


def _learn(tokens: Tokens, grammar: Grammar, blocks: Sequence[str]) -> Learned:
    corpus, spans, keys = tokens.corpus, tokens.spans, tokens.keys
    fillers = in_halves(lambda half: find_fillers(tokens, closing=bool(half)))
    used = {n: tokens.lists[n] for n in np.unique(spans.labels).tolist()}
    lists = {n: [*entry.members, *entry.patterns] for n, entry in used.items()}
    values = tokens.codes.find(lists | dict(enumerate(map(list, fillers), len(keys)))).sorted()
    aligned = align(tokens)
    named = np.array([*(bool(intent.name) for intent in grammar.intents.values()), False])
    table = without_strays(tokens, values, tabulate(tokens, aligned), named)
    rules = describe_rules(tokens, aligned, table, match_rules(tokens, values, table, None))

    samples, examples = defaultdict[int, dict[str, list[str]]](dict), choose_examples(tokens)
    labels = spans.labels + corpus.intents[corpus.raw.sentence_of[spans.starts]] * len(keys)
    unnamed = spans._replace(labels=labels).take(spans.labels < len(grammar.classes))
    for label, found in list_values(corpus, unnamed).items():
        samples[label // len(keys)][keys[label % len(keys)]] = list(found)
    drafts = [Draft(rules[n], examples[n], samples[n]) for n in range(len(grammar.intents))]
    # The pattern of a code is public only if a rule has it.
    said = set().union(*(draft.vocabulary for draft in drafts))
    own = list(zip(keys, tokens.lists, strict=True))[len(grammar.classes) : -1]
    slots = {key: entry for key, entry in own if entry.name or f"{{{key}}}" in said}
    grammar = replace(grammar, slots=slots, openings=fillers[0], closings=fillers[1])
    return Learned(grammar, frozenset(blocks), drafts)
