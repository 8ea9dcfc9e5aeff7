"""Give a grammar's intents their rules and examples, and derive its templates from them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from ablstream.arrays import Bools, Int32s, Int64s, group_starts, tally
from ablstream.grammar.model import Grammar, Template
from ablstream.grammar.render import render_parts
from ablstream.grammar.rules import Example, Part, Rule, Slot
from ablstream.grammar.tagger import Tagger
from ablstream.learn.answers import Answer
from ablstream.learn.rules.alignment import LONGEST_UTTERANCE, Alignment, Phrases, rank_within
from ablstream.learn.rules.corpus import Corpus, Spans, find_phrases, hash_spans
from ablstream.learn.rules.fillers import Fillers
from ablstream.learn.rules.matching import Matches, match_rules
from ablstream.learn.rules.table import RuleTable
from ablstream.learn.rules.tokens import Tokens, spans_of
from ablstream.learn.rules.wording import usual_wording
from ablstream.learn.utterances import Utterances

_MOST_STRAYS = 0.2  # of what a rule's wildcards match may belong to other intents
_MOST_WHOLE = 8  # public utterances of an intent that are rules by themselves
_MOST_EXAMPLES = 40  # public ones, of an intent
_MOST_TEMPLATES = 3000


class RuleLearner:
    """Keep it between edits: what they cannot change is worked out once."""

    def __init__(self, utterances: Utterances) -> None:
        self._utterances = utterances
        self._answers: Sequence[Answer] = ()
        self._corpus = Corpus.gather(utterances, ())

    def add_rules(
        self,
        grammar: Grammar,
        intent_of: Int32s,
        tagger: Tagger | None = None,
        answers: Sequence[Answer] = (),
        blocks: Sequence[str] = (),
    ) -> Grammar:
        """`intent_of` indexes `grammar.intents`, for each of the utterances."""
        if answers != self._answers:
            self._answers, self._corpus = answers, Corpus.gather(self._utterances, answers)
        corpus = self._corpus
        # Intents that share a name are one topic, known by the place of the first of them.
        firsts: dict[str | int | None, int] = {}
        names = [intent.name or n for n, intent in enumerate(grammar.intents.values())]
        topic_of = np.array([*(firsts.setdefault(name, n) for n, name in enumerate(names)), -1])
        intents = np.append(intent_of, [firsts.get(a.intent, -1) for a in answers]).astype(np.int64)
        topics = topic_of[intents]

        segments = spans_of(corpus, self._utterances.phrases)
        slots = None
        if tagger:
            slots = tagger.tag(corpus.sample, self._utterances.phrases, intent_of), tagger.names
        tokens = Tokens.read(corpus, topics, grammar, segments, slots, answers, blocks)
        sampled = intents[: len(intent_of)]
        fillers = (
            Fillers.find(corpus, tokens, sampled, False),
            Fillers.find(corpus, tokens, sampled, True),
        )
        grammar = replace(
            grammar, slots=tokens.taught, openings=fillers[0].phrases, closings=fillers[1].phrases
        )
        table, live, matches = _learn(corpus, tokens, topics, grammar, fillers)

        rules = _rules(corpus, tokens, grammar, intents, topics, table, live, matches)
        examples = _examples(corpus, tokens, intents)
        described = {
            label: replace(
                intent,
                rules=tuple(sorted(rules[n], key=lambda rule: (-rule.uses, rule.text))),
                annotated=tuple(example for _, example in examples[n]),
                taught=sum(taught for taught, _ in examples[n]),
            )
            for n, (label, intent) in enumerate(grammar.intents.items())
        }
        templates = _templates(corpus, tokens, grammar, segments, matches)
        return replace(grammar, intents=described, templates=templates)


def _learn(
    corpus: Corpus,
    tokens: Tokens,
    topics: Int64s,
    grammar: Grammar,
    fillers: tuple[Fillers, Fillers],
) -> tuple[RuleTable, Bools, Matches]:
    """The candidate rules, which of them are kept, and what those match."""
    lists = dict(enumerate([*grammar.classes.values(), *grammar.slots.values()], tokens.words))
    is_open = np.array([False] * tokens.words + [c.open for c in lists.values()] + [True])
    phrases = Phrases.find(corpus, tokens, topics)
    aligned = Alignment.learn(corpus, tokens, topics, phrases)
    table = RuleTable.of(corpus, tokens, topics, phrases, aligned, fillers, is_open)

    used = {token: lists[token] for token in np.unique(tokens.spans.labels).tolist()}
    found = [corpus.occurrences({token: c.members for token, c in used.items()})]
    if patterns := {token: c.patterns for token, c in used.items() if c.patterns}:
        names, shapes = corpus.shapes.words, corpus.shapes.text
        found.append(find_phrases(shapes, {name: n for n, name in enumerate(names)}, patterns))
    values = Spans.join(found)
    values = values.take(np.argsort(values.starts, kind="stable"))

    def match(live: Bools) -> tuple[Bools, Matches]:
        """With the rules that enough utterances of their own intent have as their best."""
        matches = match_rules(corpus, tokens, topics, table, live, values, is_open, fillers)
        own = np.flatnonzero(np.append(table.topics, -2)[matches.best] == topics)
        return corpus.vouched(own, matches.best[own], len(live)), matches

    live, matches = match(np.ones(len(table.topics), bool))
    careless = matches.wild[:, 1] > _MOST_STRAYS * matches.wild.sum(axis=1)
    table = table.closing(tokens, careless | (matches.wild[:, 0] == 0))
    fits = np.append(np.where(live, table.topics, -2), -2)[matches.listed] == topics
    missed = ~fits & corpus.public & ~tokens.hidden & (topics >= 0)
    missed = np.flatnonzero(missed & (corpus.sentences.lengths <= LONGEST_UTTERANCE))
    missed = _commonest(corpus, missed, topics, _MOST_WHOLE)
    table = table.with_whole(corpus, tokens, topics, missed)
    return table, *match(np.append(live, np.ones(len(table.topics) - len(live), bool)))


def _commonest(corpus: Corpus, sentences: Int64s, groups: Int64s, most: int) -> Int64s:
    """Those that were taught, then so many others of each group, commonest first."""
    text = corpus.sentences
    spelling = hash_spans(text.text, text.starts[sentences], text.lengths[sentences] + 1)
    taught = sentences >= len(corpus.sample)
    ranks = rank_within(2 * groups[sentences] + taught, -corpus.traffic[sentences], spelling)
    order = np.lexsort((ranks, ~taught))
    return sentences[order[(taught | (ranks < most))[order]]]


def _rules(
    corpus: Corpus,
    tokens: Tokens,
    grammar: Grammar,
    intents: Int64s,
    topics: Int64s,
    table: RuleTable,
    live: Bools,
    matches: Matches,
) -> defaultdict[int, list[Rule]]:
    """By intent. Of those that share a name, the one that uses a rule most holds it."""
    uses, listed = (
        tally(best + 1, corpus.traffic, len(live) + 1)[1:].round().astype(int).tolist()
        for best in matches[:2]
    )
    own = np.append(table.topics, -2)[matches.best] == topics
    pairs, counts = np.unique(matches.best[own] << 32 | intents[own], return_counts=True)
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
            text = render_parts(grammar, usual_wording(parts, taken), samples)
            rules[intent].append(Rule(text, uses[rule], parts, listed[rule], taken))
    return rules


def _examples(
    corpus: Corpus, tokens: Tokens, intents: Int64s
) -> defaultdict[int, list[tuple[bool, Example]]]:
    """By intent, each with whether it was taught."""
    chosen = np.flatnonzero(corpus.public & ~tokens.hidden & (intents >= 0))
    chosen = _commonest(corpus, chosen, intents, _MOST_EXAMPLES)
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


def _templates(
    corpus: Corpus, tokens: Tokens, grammar: Grammar, segments: Spans, matches: Matches
) -> list[Template]:
    """The sequences of classes in which enough utterances say a rule, with their usual wording."""
    size = len(corpus.sample)
    offsets = np.searchsorted(segments.starts, corpus.sample.starts)
    chosen = np.flatnonzero((matches.best[:size] >= 0) & ~tokens.hidden[:size])
    found = corpus.common(
        hash_spans(segments.labels, offsets[chosen], np.diff(offsets)[chosen]), chosen
    )
    template_of = np.full(size, -1)
    template_of[chosen] = found.groups
    speakers = corpus.sentence_of[segments.starts]
    public = corpus.public_lengths[segments.starts] >= segments.lengths
    rows = np.flatnonzero((template_of[speakers] >= 0) & public)
    cells = template_of[speakers[rows]] * LONGEST_UTTERANCE + rows - offsets[speakers[rows]]
    hashes = hash_spans(corpus.sentences.text, segments.starts[rows], segments.lengths[rows])
    said = corpus.common(hashes + cells.view(np.uint64), speakers[rows])
    usual = said.rows[rank_within(cells[said.rows], -said.uses) == 0]
    starts, lengths, _ = segments.take(rows[usual])
    phrases = map(corpus.phrase, starts.tolist(), lengths.tolist())
    wording = dict(zip(cells[usual].tolist(), phrases, strict=True))
    templates = []
    for number in np.argsort(-found.uses, kind="stable")[:_MOST_TEMPLATES].tolist():
        sentence = chosen[found.rows[number]]
        labels = [
            f"x{n}" for n in segments.labels[offsets[sentence] : offsets[sentence + 1]].tolist()
        ]
        if all(label in grammar.classes for label in labels):
            usuals = (wording.get(number * LONGEST_UTTERANCE + n, "") for n in range(len(labels)))
            listed = tuple(
                (phrase,) if phrase in entry.members and not entry.slot else ()
                for phrase, entry in zip(usuals, map(grammar.values_of, labels), strict=True)
            )
            templates.append(Template(tuple(labels), int(found.uses[number]), listed))
    return templates
