"""A rule's usual wording: the line that people read, of which every way was said."""

from collections import defaultdict
from dataclasses import replace
from itertools import product

import numpy as np

from ablstream.arrays import rank_within, tally
from ablstream.grammar.model import Grammar
from ablstream.grammar.rules.render import render_parts
from ablstream.grammar.rules.rule import ANY_WORDS, Part, Rule, write_choice
from ablstream.learn.rules import tuning
from ablstream.learn.rules.alignment import PLACES, Alignment
from ablstream.learn.rules.table import ANYTHING, NOTHING, RuleTable, unequal_gaps
from ablstream.learn.rules.tokens import Tokens
from ablstream.text.sentence_hash import hash_spans

_ANY = write_choice([ANY_WORDS])

Ways = list[tuple[str, ...]]  # what each says in each place. The best is first, then the commonest
Worded = tuple[Rule, Ways, dict[str, list[str]]]  # with its commonest values of each class


def with_text(grammar: Grammar, rules: list[Worded]) -> list[Worded]:
    """The most used first."""
    written = (
        (replace(rule, text=render_parts(grammar, usual_wording(ways), samples)), ways, samples)
        for rule, ways, samples in rules
    )
    return sorted(written, key=lambda each: (-each[0].uses, each[0].text))


def find_ways(
    tokens: Tokens, aligned: Alignment, table: RuleTable, texts: list[str]
) -> dict[int, Ways]:
    """By rule: the public outlines of whole utterances. `texts` are the choices'.

    An utterance has one for its anchor alone, one with its next most used part too, and so on.
    All else in it is any words, so a long utterance shows the part that recurs.
    """
    lengths = np.append(table.choices.lengths * table.kept, 0)
    said = table.said[:, 1::2]
    usage = tally(table.choices.labels, table.uses * lengths[:-1].clip(max=1), table.guards.size)
    usage[table.anchors] = np.inf
    ranks = np.argsort(-usage.reshape(-1, PLACES)[:, 1::2], kind="stable").argsort()
    ranks = np.where(lengths[said] > 0, ranks[aligned.rules], PLACES).astype(np.int8)
    members, last = np.nonzero(ranks < PLACES)
    shown, sentences = ranks[members] <= ranks[members, last, None], aligned.sentences[members]
    begins, ends = (np.where(shown, bounds[members], -1) for bounds in aligned[-2:])
    gaps = unequal_gaps(tokens, sentences, begins, ends)
    ways = np.empty((len(members), PLACES), np.int32)
    ways[:, 1::2] = np.where(shown, said[members], NOTHING)
    ways[:, ::2] = np.where(gaps, ANYTHING, NOTHING)
    flat = ways.ravel() - ANYTHING  # the hash is for numbers that are not negative
    hashes = hash_spans(flat, np.arange(len(ways)) * PLACES, np.full(len(ways), PLACES))
    found = tokens.corpus.common(hashes, sentences)
    ways, rules = ways[found.rows], aligned.rules[members[found.rows]]
    rarity, hidden = tokens.rarity(*table.choices[:2]), gaps[found.rows].sum(axis=1)
    telling, usual = (
        np.log1p(found.uses) * np.append(worths, 0)[ways[:, 1::2]].sum(axis=1) / (1 + hidden)
        for worths in (rarity, rarity * np.sqrt(table.uses))
    )
    # A rare choice is worth showing in place of any words, but not in place of a common choice.
    is_whole = np.isin(rules, rules[(rank_within(rules, -telling) == 0) & (hidden == 0)])
    scores = np.where(is_whole, usual * (hidden == 0), telling)
    best = rank_within(rules, -scores, *ways.T) == 0
    floors = tuning.OFTEN * tally(rules[best], found.uses[best], 0)[rules]
    order = np.lexsort((*ways.T, -found.uses, ~best))
    order = order[(found.uses >= floors)[order]]
    spelled = np.array([*texts, _ANY, ""], object)[ways[order]].tolist()
    by_rule: defaultdict[int, Ways] = defaultdict(list)
    for rule, way in zip(rules[order].tolist(), spelled, strict=True):
        by_rule[rule].append(tuple(way))
    return by_rule


def usual_wording(ways: Ways) -> list[Part]:
    """The best way, with each variant that was said in all its combinations with the others."""
    columns, said, room = [{choice: 1} for choice in ways[0]], set(ways), tuning.VARIANTS
    for way in ways:
        new = [place for place, choice in enumerate(way) if choice not in columns[place]]
        if len(new) == 1 and (at := new[0]) % 2:
            size = len(way[at].split(" ")) + way[at].count("{")
            wider = product(*columns[:at], [way[at]], *columns[at + 1 :])
            # Any words can hide some of a part, and between them nothing is a variant.
            sides = "".join(way[:at]).endswith(_ANY), "".join(way[at + 1 :]).startswith(_ANY)
            nested = any(way[at] in other or other in way[at] for other in columns[at])
            hidden = all(sides) or (any(sides) and nested)
            if size <= room and not hidden and all(map(said.__contains__, wider)):
                columns[at][way[at]], room = 1, room - size
    skipped = [column.pop("", 0) for column in columns]
    return [Part(*part) for part in zip(columns, skipped, strict=True) if part[0]]
