"""From arrays to what a snapshot holds of each intent: rules, examples and phrases."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from ablstream.arrays import Bools, Int64s, group_starts, ranges, tally
from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.rule import Example, Part, Rule, Slot
from ablstream.learn.rules.alignment import rank_within
from ablstream.learn.rules.anchors import Phrases
from ablstream.learn.rules.corpus import RARE, Corpus, hash_spans
from ablstream.learn.rules.matching import Matches
from ablstream.learn.rules.table import RuleTable
from ablstream.learn.rules.tokens import Tokens
from ablstream.learn.rules.wording import rule_text

_MOST_EXAMPLES = 40  # public ones, of an intent
_MOST_PHRASES = 300
_LONGEST_PHRASE = 12  # words


def commonest(corpus: Corpus, sentences: Int64s, groups: Int64s, most: int) -> Int64s:
    """Those that were taught, then so many others of each group, commonest first."""
    text = corpus.sentences
    spelling = hash_spans(text.text, text.starts[sentences], text.lengths[sentences] + 1)
    taught = sentences >= len(corpus.sample)
    ranks = rank_within(2 * groups[sentences] + taught, -corpus.traffic[sentences], spelling)
    order = np.lexsort((ranks, ~taught))
    return sentences[order[(taught | (ranks < most))[order]]]


def describe_rules(
    tokens: Tokens, grammar: Grammar, table: RuleTable, live: Bools, matches: Matches
) -> defaultdict[int, list[Rule]]:
    """By intent. Of those that share a name, the one that uses a rule most holds it."""
    corpus = tokens.corpus
    own, own_listed = (np.append(table.topics, -2)[best] == corpus.topics for best in matches[:2])
    uses, listed = (
        tally(best[chosen], corpus.traffic[chosen], len(live)).round().astype(int).tolist()
        for best, chosen in ((matches.best, own), (matches.listed, own_listed))
    )
    pairs, counts = np.unique(matches.best[own] << 32 | corpus.intents[own], return_counts=True)
    holders = pairs[rank_within(pairs >> 32, -counts) == 0]
    choices = group_starts(table.rules, len(live)).tolist()
    steps = group_starts(table.steps[:, 0], len(live)).tolist()
    local = table.steps[:, 1:].copy()
    local[:, :2] = (local[:, :2] - np.array(choices)[table.steps[:, :1]] + 1).clip(0)
    columns = table.places, table.starts, table.lengths, table.uses
    rows = list(zip(*(column.tolist() for column in columns), strict=True))
    skipped, guards = table.skipped.tolist(), table.guards.tolist()

    def parts_of(rule: int) -> Iterator[Part]:
        for place, group in groupby(rows[choices[rule] : choices[rule + 1]], itemgetter(0)):
            said = {tokens.choice(start, length): count for _, start, length, count in group}
            yield Part(said, skipped[rule][place], guards[rule][place])

    rules = defaultdict(list)
    for rule, intent in zip((holders >> 32).tolist(), (holders & 2**32 - 1).tolist(), strict=True):
        if live[rule]:
            parts = tuple(parts_of(rule))
            taken = tuple(local[steps[rule] : steps[rule + 1]].ravel().tolist())
            samples = tokens.samples[int(table.topics[rule])]
            text = rule_text(grammar, parts, taken, samples)
            rules[intent].append(Rule(text, uses[rule], parts, listed[rule], taken))
    return rules


def choose_examples(tokens: Tokens) -> defaultdict[int, list[tuple[bool, Example]]]:
    """By intent: the public utterances, each with whether it was taught."""
    corpus, intents = tokens.corpus, tokens.corpus.intents
    chosen = np.flatnonzero(corpus.public & ~tokens.hidden & (intents >= 0))
    chosen = commonest(corpus, chosen, intents, _MOST_EXAMPLES)
    bounds = np.column_stack([corpus.sentences.starts[chosen + n] for n in (0, 1)])
    held = np.searchsorted(tokens.spans.starts, bounds).tolist()
    spans = np.column_stack(tokens.spans)
    examples, seen = defaultdict(list), set()
    for sentence, (start, end), rows in zip(chosen.tolist(), bounds.tolist(), held, strict=True):
        if (phrase := corpus.phrase(start, end - start - 1)) not in seen:
            seen.add(phrase)
            slots = tuple(
                (first - start, first - start + length, slot.key)
                for first, length, token in spans[slice(*rows)].tolist()
                if isinstance(slot := tokens.items[token], Slot)
            )
            taught = sentence >= len(corpus.sample)
            examples[int(intents[sentence])].append((taught, Example(phrase, slots)))
    return examples


def choose_phrases(tokens: Tokens, topic: int) -> tuple[Example, ...]:
    """A topic's longest public runs of words, with the named slots in them."""
    corpus = tokens.corpus
    named = np.array([False] * tokens.words + [bool(c.name) for c in tokens.lists.values()])
    own, starts = np.flatnonzero(corpus.topics == topic), corpus.sentences.starts
    places = ranges(starts[own], starts[own + 1] - starts[own])
    spans, text = tokens.spans, tokens.public[places].astype(np.int64)
    if len(spans.starts):  # a word in a slot is a symbol of its own, so that both are vouched for
        last = (np.searchsorted(spans.starts, places, "right") - 1).clip(0)
        offsets, labels = places - spans.starts[last], spans.labels[last]
        inside = (offsets >= 0) & (offsets < spans.lengths[last]) & named[labels] & (text > RARE)
        text[inside] += (labels[inside] - tokens.words + 1) * tokens.words
    phrases = Phrases.find(corpus, text, corpus.sentence_of[places], _LONGEST_PHRASE)
    chosen = phrases.longest()
    chosen = chosen[np.argsort(-phrases.uses[chosen], kind="stable")[:_MOST_PHRASES]]
    examples = []
    for start, length in zip(phrases.starts[chosen], phrases.lengths[chosen], strict=True):
        slots, end = [], 0
        for label, run in groupby((text[start : start + length] // tokens.words).tolist()):
            first, end = end, end + len(list(run))
            if label and isinstance(slot := tokens.items[tokens.words + label - 1], Slot):
                slots.append((first, end, slot.key))
        examples.append(Example(corpus.phrase(places[start], length), tuple(slots)))
    return tuple(examples)
