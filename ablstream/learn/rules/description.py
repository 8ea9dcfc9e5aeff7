"""From arrays to what a snapshot holds of each intent: rules and examples."""

from collections import defaultdict
from itertools import groupby

import numpy as np

from ablstream.arrays import group_starts, rank_within, tally
from ablstream.grammar.rules.rule import Example, Part, Rule
from ablstream.learn.rules import tuning
from ablstream.learn.rules.alignment import PLACES, Alignment
from ablstream.learn.rules.corpus import spell
from ablstream.learn.rules.matching import Matches
from ablstream.learn.rules.table import RuleTable
from ablstream.learn.rules.tokens import Tokens
from ablstream.learn.rules.wording import Worded, find_ways
from ablstream.text.sentence_hash import hash_spans


def describe_rules(
    tokens: Tokens, aligned: Alignment, table: RuleTable, matches: Matches
) -> defaultdict[int, list[Worded]]:
    """By intent: the rules that enough of its utterances have as their best, with no text yet."""
    own, size = np.flatnonzero(matches.rules >= 0), len(table.intents)
    found = tokens.corpus.common(matches.rules[own], own)
    traffic = tokens.corpus.traffic[own]
    uses, listed = (
        tally(matches.rules[own], weights, size).round().astype(int).tolist()
        for weights in (traffic, traffic * matches.listed[own])
    )
    starts, lengths, cells = table.choices
    table = table._replace(kept=table.kept & np.isin(cells // PLACES, found.keys))
    texts = tokens.choices(starts, lengths * table.kept)
    ways = find_ways(tokens, aligned, table, texts)

    # A rule's choices count from 1, without the empty ones.
    numbered = np.flatnonzero(table.kept & (lengths > 0))
    numbers = np.append(np.full(len(cells), -1), 0)
    numbers[numbered] = 1 + rank_within(cells[numbered] // PLACES)
    steps = table.steps[(numbers[table.steps[:, :2]] >= 0).all(axis=1)]
    owners = cells[steps[:, :2].max(axis=1, initial=0)] // PLACES
    steps = np.column_stack([numbers[steps[:, :2]], steps[:, 2]])[np.argsort(owners, kind="stable")]
    bounds = group_starts(owners, size).tolist()

    parts, counts, guards = defaultdict(list), table.uses.tolist(), table.guards.ravel().tolist()
    for cell, rows in groupby(np.flatnonzero(table.kept).tolist(), cells.tolist().__getitem__):
        choices = {texts[row]: counts[row] for row in rows}
        skipped = choices.pop("", 0)
        if choices:
            parts[cell // PLACES].append(Part(choices, skipped, guards[cell]))
    spans, keys, drafts = tokens.spans, tokens.keys, defaultdict(list)
    labels = spans.labels + matches.rules[tokens.corpus.holders(spans)] * len(keys)
    values = tokens.corpus.values_of(spans._replace(labels=labels).take(labels >= 0))
    samples = defaultdict[int, dict[str, list[str]]](dict)
    for label, commonest in values.items():
        samples[label // len(keys)][keys[label % len(keys)]] = list(commonest)
    for n in sorted(ways):
        taken = tuple(steps[bounds[n] : bounds[n + 1]].ravel().tolist())
        rule = Rule("", uses[n], tuple(parts[n]), listed[n], taken)
        drafts[int(table.intents[n])].append((rule, ways[n], samples[n]))
    return drafts


def choose_examples(tokens: Tokens) -> defaultdict[int, dict[Example, bool]]:
    """By intent: public utterances and whether each was taught. Those lead, then the commonest."""
    corpus, sentences = tokens.corpus, tokens.corpus.sentences
    chosen = np.flatnonzero(corpus.public & (corpus.intents >= 0))
    spelling = hash_spans(sentences.text, sentences.starts[chosen], sentences.lengths[chosen])
    taught = chosen >= len(corpus.sample)
    ranks = rank_within(2 * corpus.intents[chosen] + taught, -corpus.traffic[chosen], spelling)
    order = np.lexsort((ranks, ~taught))
    chosen = chosen[order[(taught | (ranks < tuning.MOST_EXAMPLES))[order]]]
    starts, lengths = sentences.starts[chosen], sentences.lengths[chosen]
    phrases = spell(sentences.words, sentences.text, starts, lengths)
    held = np.searchsorted(tokens.spans.starts, [starts, starts + lengths]).T.tolist()
    spans, seen = np.column_stack(tokens.spans), set()
    examples: defaultdict[int, dict[Example, bool]] = defaultdict(dict)
    for n, start, phrase, rows in zip(chosen.tolist(), starts.tolist(), phrases, held, strict=True):
        if phrase not in seen:
            seen.add(phrase)
            slots = tuple(
                (first - start, first - start + length, tokens.keys[label])
                for first, length, label in spans[slice(*rows)].tolist()
            )
            examples[int(corpus.intents[n])][Example(phrase, slots)] = n >= len(corpus.sample)
    return examples
