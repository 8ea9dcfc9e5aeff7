"""Give a grammar's intents their rules and examples."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ablstream.arrays import Bools, Int32s, ranges, tally
from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import Slot
from ablstream.grammar.slots.tagger import Tagger
from ablstream.learn.answers import Answer
from ablstream.learn.rules.alignment import Alignment
from ablstream.learn.rules.anchors import FAINT, LONGEST_UTTERANCE, Phrases
from ablstream.learn.rules.corpus import Corpus, in_halves
from ablstream.learn.rules.description import choose_examples, choose_phrases, describe_rules
from ablstream.learn.rules.editing import Learned
from ablstream.learn.rules.fillers import Edges, Fillers
from ablstream.learn.rules.matching import Matches, match_rules
from ablstream.learn.rules.table import RuleTable
from ablstream.learn.rules.tokens import Tokens, spans_of
from ablstream.learn.utterances import Utterances

_MOST_STRAYS = 0.15  # of what a rule's wildcards match may belong to other intents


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
        answers: Sequence[Answer] = (),
        blocks: Sequence[str] = (),
    ) -> Grammar:
        """`intent_of` indexes `grammar.intents`, for each of the utterances."""
        inputs = tuple(answers), list(grammar.intents), intent_of.tobytes()
        if not (self._last and self._last[0] == inputs and self._last[1].leads_to(grammar, blocks)):
            self._last = inputs, self._learn(grammar, intent_of, tagger, answers, blocks)
        return self._last[1].edited(grammar, blocks)

    def _learn(
        self,
        grammar: Grammar,
        intent_of: Int32s,
        tagger: Tagger | None,
        answers: Sequence[Answer],
        blocks: Sequence[str],
    ) -> Learned:
        names = [intent.name for intent in grammar.intents.values()]
        corpus = Corpus.gather(self._utterances, intent_of, names, answers)
        segments = spans_of(corpus, self._utterances.phrases)
        slots = None
        if tagger:
            cut, public = self._utterances.phrases, self._utterances.public_words
            slots = tagger.tag(corpus.sample, cut, intent_of, public), tagger.names
        tokens = Tokens.read(corpus, grammar, segments, slots, answers, blocks)
        fillers = in_halves(lambda half: Fillers.find(tokens, closing=bool(half)))
        grammar = replace(
            grammar, slots=tokens.slots, openings=fillers[0].phrases, closings=fillers[1].phrases
        )
        table, live, matches = _find_rules(tokens, fillers)

        rules = describe_rules(tokens, grammar, table, live, matches)
        examples = choose_examples(tokens)
        described = {
            label: replace(
                intent,
                rules=tuple(sorted(rules[n], key=lambda rule: (-rule.uses, rule.text))),
                annotated=tuple(example for _, example in examples[n]),
                taught=sum(taught for taught, _ in examples[n]),
            )
            for n, (label, intent) in enumerate(grammar.intents.items())
        }
        said = ranges(table.starts, table.lengths * live[table.rules])
        read = map(tokens.items.__getitem__, np.unique(tokens.text[said]).tolist())
        used = {item.key for item in read if isinstance(item, Slot)}
        own = {key: entry for key, entry in grammar.slots.items() if entry.name or key in used}
        return Learned(
            replace(grammar, intents=described, slots=own),
            frozenset(blocks),
            [tokens.samples[topic] for topic in corpus.topic_of.tolist()],
            cache(partial(choose_phrases, tokens)),
        )


def _find_rules(tokens: Tokens, fillers: Edges) -> tuple[RuleTable, Bools, Matches]:
    """The candidate rules, which of them are kept, and what those match."""
    corpus, topics = tokens.corpus, tokens.corpus.topics
    phrases = Phrases.find(corpus, tokens.text, tokens.sentence_of)
    table = RuleTable.of(tokens, phrases, Alignment.learn(tokens, phrases), fillers).trodden()

    def match(live: Bools, earlier: Matches | None) -> tuple[Bools, Matches]:
        """With the rules that enough utterances of their own intent have as their best."""
        matches = match_rules(tokens, table, live, fillers, earlier)
        own = np.flatnonzero(np.append(table.topics, -2)[matches.best] == topics)
        return corpus.vouched(own, matches.best[own], len(live)), matches

    live, matches = match(np.ones(len(table.topics), bool), None)
    careless = matches.wild[:, 1] > _MOST_STRAYS * matches.wild.sum(axis=1)
    table = table.closing(tokens, careless | (matches.wild[:, 0] == 0))
    fits = np.append(np.where(live, table.topics, -2), -2)[matches.listed] == topics
    missed = ~fits & corpus.public & ~tokens.hidden & (topics >= 0)
    totals = tally(topics + 1, corpus.traffic, 1)[topics + 1]
    missed[: len(corpus.sample)] &= (corpus.traffic >= FAINT * totals)[: len(corpus.sample)]
    missed = np.flatnonzero(missed & (corpus.sentences.lengths <= LONGEST_UTTERANCE))
    table = table.with_whole(tokens, missed)
    return table, *match(np.append(live, np.ones(len(table.topics) - len(live), bool)), matches)
